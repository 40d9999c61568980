// Package store keeps attempt records and their logs in a project's .confrun folder.
package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/confrun/confrun/internal/sys/files"
)

const (
	// Folder is the store's name beside confrun.yaml.
	Folder = ".confrun"
	// Marker is the file by which a store is known under any name, and which holds its version.
	Marker = "confrun-store"

	markerContent = "version 1\n"
)

// Store is one .confrun folder. It is safe for use by several goroutines and several processes.
type Store struct {
	Dir string

	mu    sync.Mutex
	units map[string]*unitRecords
}

// Open gives the store in dir, which need not exist yet.
func Open(dir string) (*Store, error) {
	marker, err := os.ReadFile(filepath.Join(dir, Marker))
	if err == nil && strings.TrimSpace(string(marker)) != strings.TrimSpace(markerContent) {
		return nil, fmt.Errorf("%s was written by a newer confrun, or is damaged; upgrade confrun, or move the folder away", dir)
	}
	return &Store{Dir: dir, units: map[string]*unitRecords{}}, nil
}

// Create makes the folder, which ignores itself in git.
func (s *Store) Create() error {
	for name, content := range map[string]string{".gitignore": "*\n", Marker: markerContent} {
		path := filepath.Join(s.Dir, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if err := files.Replace(path, []byte(content)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Processes is the folder in which started processes are noted.
func (s *Store) Processes() string { return filepath.Join(s.Dir, "processes") }

// Stacks is the folder in which started stacks are noted.
func (s *Store) Stacks() string { return filepath.Join(s.Dir, "stacks") }

// Cache is the folder in which a transport's builds outlive a run.
func (s *Store) Cache(transport string) string {
	return filepath.Join(s.Dir, "cache", Slug(transport))
}

// Slug turns any name into one that is legal as a file's or an artifact's, and is its own even where
// letter case is ignored.
func Slug(name string) string {
	const readable = 60
	safe := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, name)
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", safe[:min(len(safe), readable)], sum[:4])
}
