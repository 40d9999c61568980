package js

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

// sighting is what a build and its sources held when the build was first seen to be newer than them.
type sighting struct {
	Built   time.Time
	Output  string
	Digests map[string]string // by source
}

// changedSource gives a source that no longer holds what it did, or "".
func (s sighting) changedSource() string {
	for _, source := range slices.Sorted(maps.Keys(s.Digests)) {
		if digest(source) != s.Digests[source] {
			return source
		}
	}
	return ""
}

func (b *build) sightingsFile() string {
	return filepath.Join(b.cache, fmt.Sprintf("build-%x.json", sha256.Sum256([]byte(b.root))))
}

// sightings gives those that are remembered, oldest first.
func (b *build) sightings() (history []sighting) {
	data, _ := os.ReadFile(b.sightingsFile())
	if json.Unmarshal(data, &history) != nil {
		return nil
	}
	return history
}

func (b *build) remember(history []sighting) {
	const kept = 20
	if data, err := json.Marshal(history[max(0, len(history)-kept):]); err == nil && b.cache != "" {
		_ = files.ReplaceLightly(b.sightingsFile(), data) // without it, times decide again
	}
}

// contentDigest covers all of the build, since an edit may show only in its types or its maps.
func (b *build) contentDigest() string {
	sum := sha256.New()
	_ = filepath.WalkDir(b.root, func(path string, entry fs.DirEntry, _ error) error { // it goes on past what it cannot read
		switch {
		case entry == nil:
		case entry.Name() == "node_modules":
			return fs.SkipDir
		case entry.Type().IsRegular():
			fmt.Fprintln(sum, path, digest(path))
		}
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func digest(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}
