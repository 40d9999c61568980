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

// notes are the open files, by path, that record one process for Sweep. Each is named by the process's mark.
// Their owner keeps them locked, and the system drops the lock when the owner dies.
type notes map[string]*os.File

type noteContent struct {
	Version int `json:"version"`
	Handle
}

// prefixes gives what the paths of a registry's notes start with. The first is the registry itself, which moves
// with its project. The second is in the user's cache, which outlives the registry's deletion.
func prefixes(registry string) []string {
	all := []string{filepath.Clean(registry) + string(filepath.Separator)}
	if cache, err := os.UserCacheDir(); err == nil {
		all = append(all, filepath.Join(cache, "confrun", "processes", fmt.Sprintf("%.12x-", sha256.Sum256([]byte(realPath(registry))))))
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

// newNotes comes before the process starts, so that Sweep can find every process. A cache that cannot
// be written stops no test.
func newNotes(registry, mark string) (notes, error) {
	if registry == "" {
		return nil, nil
	}
	all := notes{}
	for i, prefix := range prefixes(registry) {
		if err := all.add(prefix + mark + noteExtension); err != nil && i == 0 {
			return nil, err
		}
	}
	return all, nil
}

// add gives the file its name only once it is locked, or a Sweep could take it for a dead run's.
func (all notes) add(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if _, err = tryLock(file); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		notes{file.Name(): file}.remove()
		return err
	}
	all[path] = file
	return nil
}

// write may fail unnoticed: the mark in the file's name is enough to find nearly every process.
func (all notes) write(handle Handle) {
	for _, file := range all {
		_ = json.NewEncoder(file).Encode(noteContent{noteVersion, handle})
	}
}

func (all notes) remove() {
	for path := range all {
		_ = os.Remove(path)
	}
	all.release()
}

func (all notes) release() {
	for _, file := range all {
		_ = file.Close()
	}
}

// Sweep ends the processes whose owner died without ending them, and counts them, even if the
// registry has been deleted. It never touches those of a live owner, or of another registry.
func Sweep(registry string) (ended int, err error) {
	for i, prefix := range prefixes(registry) {
		folder, prefix := filepath.Split(prefix)
		entries, readErr := os.ReadDir(folder)
		if i == 0 && !errors.Is(readErr, fs.ErrNotExist) {
			err = readErr
		}
		for _, entry := range entries {
			name, ours := strings.CutPrefix(entry.Name(), prefix)
			if mark, isNote := strings.CutSuffix(name, noteExtension); ours && isNote {
				count, sweepErr := sweepNote(filepath.Join(folder, entry.Name()), mark)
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
	n := notes{path: file}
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
	ended, err := content.Kill()
	if err == nil {
		n.remove()
	}
	return ended, err
}
