package proc

import (
	"crypto/sha256"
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

// note is a file named by a process's mark. Its owner keeps it locked, and the system drops the lock
// when the owner dies.
type note struct {
	file *os.File
	path string
}

// notes are those of one process, one in each of its registry's places.
type notes []*note

type noteContent struct {
	Version int `json:"version"`
	Handle
}

// place is where notes are kept: in a folder, under names that start with a prefix.
type place struct{ folder, prefix string }

// places gives the registry itself, which moves with its project, and then its share of the user's
// cache, which outlives its deletion.
func places(registry string) []place {
	all := []place{{folder: registry}}
	if cache, err := os.UserCacheDir(); err == nil {
		prefix := fmt.Sprintf("%.12x-", sha256.Sum256([]byte(realPath(registry))))
		all = append(all, place{filepath.Join(cache, "confrun", "processes"), prefix})
	}
	return all
}

// realPath gives a folder one name, however it is reached and whether or not it still exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// newNotes comes before the process starts, so that no process is ever unnoted. A cache that cannot
// be written stops no test.
func newNotes(registry, mark string) (all notes, err error) {
	if registry == "" {
		return nil, nil
	}
	for _, place := range places(registry) {
		if n, err := place.newNote(mark); err == nil {
			all = append(all, n)
		} else if place.folder == registry {
			return nil, err
		}
	}
	return all, nil
}

// newNote gives the file its name only once it is locked, or a Sweep could take it for a dead run's.
func (p place) newNote(mark string) (*note, error) {
	if err := os.MkdirAll(p.folder, 0o755); err != nil {
		return nil, err
	}
	path := filepath.Join(p.folder, p.prefix+mark+noteExtension)
	file, err := os.Create(path + ".new")
	if err != nil {
		return nil, err
	}
	if _, err = tryLock(file); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		notes{{file, file.Name()}}.remove()
		return nil, err
	}
	return &note{file, path}, nil
}

// write may fail unnoticed: the mark in the file's name is enough to find nearly every process.
func (all notes) write(handle Handle) {
	for _, n := range all {
		_ = json.NewEncoder(n.file).Encode(noteContent{noteVersion, handle})
	}
}

func (all notes) remove() {
	for _, n := range all {
		_ = os.Remove(n.path)
	}
	all.release()
}

func (all notes) release() {
	for _, n := range all {
		_ = n.file.Close()
	}
}

// Sweep ends the processes whose owner died without ending them, and counts them, even if the
// registry has been deleted. It never touches those of a live owner, or of another registry.
func Sweep(registry string) (ended int, err error) {
	for _, place := range places(registry) {
		entries, readErr := os.ReadDir(place.folder)
		if place.folder == registry && !errors.Is(readErr, fs.ErrNotExist) {
			err = readErr
		}
		for _, entry := range entries {
			name, ours := strings.CutPrefix(entry.Name(), place.prefix)
			if mark, isNote := strings.CutSuffix(name, noteExtension); ours && isNote {
				count, sweepErr := sweepNote(filepath.Join(place.folder, entry.Name()), mark)
				ended, err = ended+count, errors.Join(err, sweepErr)
			}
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
	n := notes{{file, path}}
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
