package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/internal/record/attempt"
)

// History is the attempts of one unit on one set of sources. The config need no longer have that unit.
type History struct {
	Newest *attempt.Record
	All    func() []*attempt.Record // reads the rest
}

// Histories lists those whose sources start with prefix. Records that cannot be read are left out: they
// cannot show what they ran, and their own unit still counts them as abandoned.
func (s *Store) Histories(prefix string) []History {
	folders, _ := os.ReadDir(filepath.Join(s.Dir, attemptsFolder))
	return slices.Concat(iter.Map(folders, func(folder *fs.DirEntry) (histories []History) {
		_ = s.withFolder((*folder).Name(), func(u *unitRecords) error {
			for sources, entries := range u.grouped() {
				if !strings.HasPrefix(sources, prefix) {
					continue
				}
				for _, e := range slices.Backward(entries) {
					if newest, err := readRecord(u.dir, e); err == nil {
						histories = append(histories, History{newest, sync.OnceValue(func() []*attempt.Record { return readable(u.dir, entries) })})
						break
					}
				}
			}
			return nil
		})
		return histories
	})...)
}

func readable(dir string, entries []*entry) (records []*attempt.Record) {
	for _, e := range entries {
		if r, err := readRecord(dir, e); err == nil {
			records = append(records, r)
		}
	}
	return records
}
