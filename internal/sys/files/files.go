// Package files holds the few file operations that several packages need.
package files

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"
)

// Replace writes the file at path so that a reader, or a kill, never sees half of it. It keeps the file's
// mode, and makes the folders that it needs.
func Replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o644)
}

// ReplaceLightly is Replace without the wait for the disk, for a file that can be made again after a power cut.
func ReplaceLightly(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), "."+rand.Text())
	err := os.WriteFile(draft, data, 0o644)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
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

// Copy copies a file's content, making the folders that it needs.
func Copy(from, to string, mode fs.FileMode) error {
	return CopyThrough(from, to, mode, func(dst io.Writer, src io.Reader) error {
		_, err := io.Copy(dst, src)
		return err
	})
}

// CopyThrough is Copy with a function that does the writing.
func CopyThrough(from, to string, mode fs.FileMode, write func(dst io.Writer, src io.Reader) error) error {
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
	return errors.Join(write(target, source), target.Close())
}

// Head gives the first bytes of a file, up to a limit.
func Head(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Within gives a path from dir, with forward slashes, and reports whether it lies in dir.
func Within(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// Nearby gives a path as the user would type it in the working directory.
func Nearby(path string) string {
	dir, _ := os.Getwd()
	if relative, err := filepath.Rel(Real(dir), path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}

// IsRegular reports whether path is a plain file, or a link to one.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Resolve joins a path to a folder, unless the path is absolute.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, filepath.FromSlash(path))
}

// Real resolves the links in as much of a path as exists.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(Real(filepath.Dir(path)), filepath.Base(path))
}

// Route gives each link that the system follows on the way to path, and then the real path.
func Route(path string) []string { return append(linksTo(path), Real(path)) }

func linksTo(path string) (links []string) {
	for way := path; way != filepath.Dir(way); way = filepath.Dir(way) {
		if target, err := os.Readlink(way); err == nil {
			folder := Real(filepath.Dir(way))
			links = append(links, filepath.Join(folder, filepath.Base(way)))
			if _, err := os.Stat(way); err == nil { // so it is no loop
				links = append(links, linksTo(Resolve(folder, target))...)
			}
		}
	}
	return links
}

// TouchedSince reports whether any of the files or folders has changed since a moment that is past.
func TouchedSince(moment time.Time, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if err != nil {
			return false
		}
		touched, _ := Touched(info)
		return touched.After(moment) && touched.Before(time.Now()) // a clock that is ahead tells nothing
	})
}
