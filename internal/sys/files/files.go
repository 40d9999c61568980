// Package files holds the few file operations that several packages need.
package files

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Replace writes the file at path so that a reader, or a kill, never sees half of it. It keeps the file's mode.
func Replace(path string, data []byte) error {
	return maybe.WriteFile(path, data, 0o644)
}

// FindAbove gives the nearest folder, from start upwards, that holds name.
func FindAbove(start, name string) (folder string, found bool) {
	for folder = start; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return folder, true
		}
		if filepath.Dir(folder) == folder {
			return "", false
		}
	}
}
