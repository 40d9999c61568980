package proc

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	noteVersion   = 1
	noteExtension = ".process"
)

// note is a file in the registry, named by a process's mark. Its owner keeps it locked, and the
// system drops the lock when the owner dies. A nil note does nothing.
type note struct {
	file *os.File
	path string
}

type noteContent struct {
	Version int `json:"version"`
	Handle
}

// newNote comes before the process starts, so that no process is ever unnoted. The file gets its
// name only once it is locked, or a Sweep could take it for a dead run's.
func newNote(registry, mark string) (*note, error) {
	if registry == "" {
		return nil, nil
	}
	if err := os.MkdirAll(registry, 0o755); err != nil {
		return nil, err
	}
	path := filepath.Join(registry, mark+noteExtension)
	file, err := os.Create(path + ".new")
	if err != nil {
		return nil, err
	}
	if _, err = tryLock(file); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		(&note{file, file.Name()}).remove()
		return nil, err
	}
	return &note{file, path}, nil
}

// write may fail unnoticed: the mark in the file's name is enough to find nearly every process.
func (n *note) write(handle Handle) {
	if n != nil {
		_ = json.NewEncoder(n.file).Encode(noteContent{noteVersion, handle})
	}
}

func (n *note) remove() {
	if n != nil {
		_ = os.Remove(n.path)
		n.release()
	}
}

func (n *note) release() {
	if n != nil {
		_ = n.file.Close()
	}
}

// Sweep ends the processes whose owner died without ending them, and counts them. It never touches
// those of a live owner.
func Sweep(registry string) (ended int, err error) {
	entries, err := os.ReadDir(registry)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, entry := range entries {
		if mark, isNote := strings.CutSuffix(entry.Name(), noteExtension); isNote {
			count, sweepErr := sweepNote(filepath.Join(registry, entry.Name()), mark)
			ended, err = ended+count, errors.Join(err, sweepErr)
		}
	}
	return ended, err
}

func sweepNote(path, mark string) (int, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	n := &note{file, path}
	defer n.release()
	if free, err := tryLock(file); !free {
		return 0, err
	}
	// The lock is also free once the owner has removed the note, as it does for a disowned process.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	var content noteContent
	if json.NewDecoder(io.LimitReader(file, 1<<16)).Decode(&content) != nil {
		content.Handle = Handle{}
	}
	if content.Version > noteVersion {
		return 0, fmt.Errorf("%s has version %d, and this confrun knows up to %d: upgrade confrun", path, content.Version, noteVersion)
	}
	content.Mark = mark
	ended, err := content.end()
	if err == nil {
		n.remove()
	}
	return ended, err
}
