package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	scratchFolder = "scratch"
	scratchPrefix = "confrun-scratch-"
)

// Scratch is a temporary folder. It lies outside the project, where no build tool takes it for a part
// of the user's workspace, and is noted in the store so that it is removed even after a kill.
type Scratch struct {
	Dir  string
	Near string // a second folder, not yet made, on the store's own file system
	note *flock.Flock
}

// NewScratch makes a run's scratch folder.
func (s *Store) NewScratch(run string) (*Scratch, error) {
	notes := filepath.Join(s.Dir, scratchFolder)
	if err := os.MkdirAll(notes, 0o755); err != nil {
		return nil, err
	}
	dir := filepath.Join(os.TempDir(), scratchPrefix+run)
	err := makeWithRoom(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the temporary folder %s: %w; free some space there, or set TMPDIR to another folder", os.TempDir(), err)
	}
	scratch := scratchAt(dir, filepath.Join(notes, filepath.Base(dir)))
	// The note is empty until it is locked, and a sweep leaves empty notes alone.
	if err = scratch.note.Lock(); err == nil {
		err = os.WriteFile(scratch.note.Path(), []byte(dir), 0o644)
	}
	if err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	return scratch, nil
}

// makeWithRoom also tries a write, since a full disk may still take a folder, and each tool would then fail in words of its own.
func makeWithRoom(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return errors.Unwrap(err)
	}
	trial := filepath.Join(dir, "trial")
	if err := os.WriteFile(trial, make([]byte, 64<<10), 0o600); err != nil {
		_ = os.RemoveAll(dir)
		return errors.Unwrap(err)
	}
	return os.Remove(trial)
}

func scratchAt(dir, note string) *Scratch {
	return &Scratch{Dir: dir, Near: note + ".d", note: flock.New(note)}
}

// Remove deletes the folders.
func (s *Scratch) Remove() error {
	return errors.Join(os.RemoveAll(s.Dir), os.RemoveAll(s.Near), os.RemoveAll(s.note.Path()), s.note.Unlock())
}

// runIsLive reports whether a run still holds its scratch folder.
func (s *Store) runIsLive(run string) bool {
	note := flock.New(filepath.Join(s.Dir, scratchFolder, scratchPrefix+filepath.Base(run)), flock.SetFlag(os.O_RDONLY))
	defer note.Close()
	free, err := note.TryRLock()
	return err == nil && !free
}

// SweepScratch removes the scratch folders of confruns that are gone.
func (s *Store) SweepScratch() error {
	notes, _ := os.ReadDir(filepath.Join(s.Dir, scratchFolder))
	var errs []error
	for _, note := range notes {
		path := filepath.Join(s.Dir, scratchFolder, note.Name())
		dir, _ := os.ReadFile(path)
		if !strings.HasPrefix(note.Name(), scratchPrefix) || filepath.Base(string(dir)) != note.Name() {
			continue
		}
		left := scratchAt(string(dir), path)
		if free, _ := left.note.TryLock(); free {
			errs = append(errs, left.Remove())
		}
	}
	return errors.Join(errs...)
}
