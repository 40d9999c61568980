package store

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
)

// Merged counts what Merge found.
type Merged struct {
	Stores int
	Added  int
}

// Merge adds the records and logs of every store at or under dir. It is a union: order and repetition
// make no difference, and a finished record replaces only its own unfinished or damaged self.
func (s *Store) Merge(dir string) (Merged, error) {
	var merged Merged
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return merged, err
	}
	err = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return err
		}
		if _, err := os.Stat(filepath.Join(path, Marker)); err != nil {
			return nil //nolint:nilerr // not a store; one may lie deeper
		}
		other, err := Open(path)
		if err != nil {
			return err
		}
		added, err := s.mergeStore(other, nil)
		merged.Stores++
		merged.Added += added
		if err != nil {
			return err
		}
		return filepath.SkipDir
	})
	return merged, err
}

// Pack adds this store's records, and its logs without their secrets, to a store in dir. It counts the records.
func (s *Store) Pack(dir string, secrets *logs.Redactor) (int, error) {
	packed, err := Open(dir)
	if err != nil {
		return 0, err
	}
	if err := packed.Create(); err != nil {
		return 0, err
	}
	return packed.mergeStore(s, secrets)
}

func (s *Store) mergeStore(other *Store, secrets *logs.Redactor) (added int, err error) {
	units, err := os.ReadDir(filepath.Join(other.Dir, attemptsFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	units = slices.DeleteFunc(units, func(unit fs.DirEntry) bool { return !unit.IsDir() })
	counts, err := iter.MapErr(units, func(unit *fs.DirEntry) (int, error) { return s.mergeUnit(other, (*unit).Name(), secrets) })
	for _, count := range counts {
		added += count
	}
	return added, err
}

func (s *Store) mergeUnit(other *Store, unit string, secrets *logs.Redactor) (added int, err error) {
	entries, err := listRecords(filepath.Join(other.Dir, attemptsFolder, unit))
	if err != nil {
		return 0, err
	}
	err = s.withFolder(unit, func(u *unitRecords) error {
		for _, e := range entries {
			isNew, err := s.mergeRecord(other, unit, e, secrets)
			if err != nil {
				return err
			} else if isNew {
				added++
				u.add(e)
			}
		}
		return nil
	})
	return added, err
}

// add lists a record that was merged, in place of any earlier copy of it.
func (u *unitRecords) add(e *entry) {
	at, found := slices.BinarySearchFunc(u.entries, e, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.sources, b.sources)) })
	if u.bySources = nil; found {
		u.entries[at] = e
	} else {
		u.entries = slices.Insert(u.entries, at, e)
	}
}

// A copy of a record is replaced only by one that got further.
const (
	absent = iota
	damaged
	unfinished
	finished
)

func progress(dir string, e *entry) (int, error) {
	r, err := readRecord(dir, e)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent, nil
	case errors.Is(err, errDamaged):
		return damaged, nil
	case err != nil:
		return absent, err
	case r.Finished.IsZero():
		return unfinished, nil
	}
	return finished, nil
}

func (s *Store) mergeRecord(other *Store, unit string, e *entry, secrets *logs.Redactor) (bool, error) {
	from, to := filepath.Join(other.Dir, attemptsFolder, unit), filepath.Join(s.Dir, attemptsFolder, unit)
	if sameBytes(filepath.Join(to, e.fileName()), filepath.Join(from, e.fileName())) { // much quicker than decoding
		return false, nil
	}
	ours, err := progress(to, e)
	if err != nil || ours == finished {
		return false, err
	}
	if theirs, err := progress(from, e); err != nil || ours >= theirs {
		return false, err
	}
	if err := copyLogs(filepath.Join(other.Dir, logsFolder, unit, e.id), filepath.Join(s.Dir, logsFolder, unit, e.id), secrets); err != nil {
		return false, err
	}
	data, err := files.Head(filepath.Join(from, e.fileName()), maxRecordBytes)
	if err != nil {
		return false, err
	}
	return true, files.ReplaceLightly(filepath.Join(to, e.fileName()), data)
}

func sameBytes(path, otherPath string) bool {
	data, err := files.Head(path, maxRecordBytes)
	if err != nil {
		return false
	}
	other, err := files.Head(otherPath, maxRecordBytes)
	return err == nil && bytes.Equal(data, other)
}

// copyLogs takes plain files only: a link in a downloaded folder could point anywhere.
func copyLogs(from, to string, secrets *logs.Redactor) error {
	entries, _ := os.ReadDir(from)
	for _, file := range entries {
		if !file.Type().IsRegular() {
			continue
		}
		masked := secrets
		if file.Name() == coverageFile { // it holds only names of code and numbers, which a mask would damage
			masked = nil
		}
		if err := files.CopyThrough(filepath.Join(from, file.Name()), filepath.Join(to, file.Name()), 0o644, masked.Copy); err != nil {
			return err
		}
	}
	return nil
}
