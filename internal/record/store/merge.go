package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/confrun/confrun/internal/sys/files"
)

// Merged counts what Merge found.
type Merged struct {
	Stores int
	Added  int
}

// Merge adds the records and logs of every store at or under dir. It is a union: order and repetition
// make no difference, and a finished record replaces only its own unfinished self.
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
		added, err := s.mergeStore(other)
		merged.Stores++
		merged.Added += added
		if err != nil {
			return err
		}
		return filepath.SkipDir
	})
	s.mu.Lock()
	clear(s.units)
	s.mu.Unlock()
	return merged, err
}

func (s *Store) mergeStore(other *Store) (int, error) {
	units, err := os.ReadDir(filepath.Join(other.Dir, attemptsFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	added := 0
	for _, unit := range units {
		if !unit.IsDir() {
			continue
		}
		entries, err := listRecords(filepath.Join(other.Dir, attemptsFolder, unit.Name()))
		if err != nil {
			return added, err
		}
		for _, e := range entries {
			isNew, err := s.mergeRecord(other, unit.Name(), e)
			if err != nil {
				return added, err
			}
			if isNew {
				added++
			}
		}
	}
	return added, nil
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

func (s *Store) mergeRecord(other *Store, unit string, e *entry) (bool, error) {
	from, to := filepath.Join(other.Dir, attemptsFolder, unit), filepath.Join(s.Dir, attemptsFolder, unit)
	theirs, err := progress(from, e)
	if err != nil {
		return false, err
	}
	ours, err := progress(to, e)
	if err != nil || ours >= theirs {
		return false, err
	}
	if err := copyLogs(filepath.Join(other.Dir, logsFolder, unit, e.id), filepath.Join(s.Dir, logsFolder, unit, e.id)); err != nil {
		return false, err
	}
	data, err := readAtMost(filepath.Join(from, e.fileName()), maxRecordBytes)
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(to, 0o755); err != nil {
		return false, err
	}
	return true, files.Replace(filepath.Join(to, e.fileName()), data)
}

// copyLogs takes plain files only: a link in a downloaded folder could point anywhere.
func copyLogs(from, to string) error {
	files, _ := os.ReadDir(from)
	for _, file := range files {
		if !file.Type().IsRegular() {
			continue
		}
		if err := CopyFile(filepath.Join(from, file.Name()), filepath.Join(to, file.Name()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// CopyFile copies a file's content, making the folders that it needs.
func CopyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
