package store

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

const (
	outputsFile     = "outputs"
	manifestsFolder = "manifests"
	manifestsKept   = 14 * 24 * time.Hour
)

// Outputs lists the files outside the store that confrun has written here.
func (s *Store) Outputs() []string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, outputsFile))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// NoteOutput adds a file to Outputs.
func (s *Store) NoteOutput(path string) error {
	if slices.Contains(s.Outputs(), path) {
		return nil
	}
	if err := s.Create(); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(s.Dir, outputsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(path + "\n")
	return errors.Join(err, file.Close())
}

// Manifest gives the files of a tree that was run here, or nil. It serves only to name what changed.
func (s *Store) Manifest(tree string) map[string]string {
	var manifest map[string]string
	data, _ := os.ReadFile(filepath.Join(s.Dir, manifestsFolder, tree+".json"))
	if json.Unmarshal(data, &manifest) != nil {
		return nil
	}
	return manifest
}

// SaveManifest stores a tree's files if they are new, and then drops old manifests.
func (s *Store) SaveManifest(tree string, manifest func() map[string]string) error {
	dir := filepath.Join(s.Dir, manifestsFolder)
	path := filepath.Join(dir, tree+".json")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	others, _ := os.ReadDir(dir)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > manifestsKept {
			_ = os.Remove(filepath.Join(dir, other.Name())) // another run may have been first
		}
	}
	data, err := json.Marshal(manifest())
	if err != nil {
		return err
	}
	return files.Replace(path, data)
}

// Hashes is the folder in which the hashes of unchanged files are kept. It is "" until the store exists.
func (s *Store) Hashes() string {
	if !files.IsRegular(filepath.Join(s.Dir, Marker)) {
		return ""
	}
	return filepath.Join(s.Dir, "cache", "hashes")
}
