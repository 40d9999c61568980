// Package findup looks for a name in a folder and in those above it.
package findup

import (
	"os"
	"path/filepath"
)

// Folder gives the nearest folder, from start upwards, that holds name.
func Folder(start, name string) (folder string, found bool) {
	for folder = start; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return folder, true
		}
		if filepath.Dir(folder) == folder {
			return "", false
		}
	}
}
