package sources

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
)

// Reader reads the files of one working tree. It lists each folder once, and is safe for use by several goroutines.
type Reader struct {
	Root string // the config's folder
	// LeaveOut tells the files that are confrun's own.
	LeaveOut func(path string, info fs.FileInfo) bool
	// Hashes gives the folder in which the hashes of unchanged files are kept, or "". It may be nil.
	Hashes func() string

	findTop   sync.Once
	top       string
	listings  sync.Map // by folder
	mentioned sync.Map // by file
}

// ReaderOfExport reads a folder that Export wrote, in which git cannot say where the top is.
func ReaderOfExport(top, root string, leaveOut func(string, fs.FileInfo) bool) *Reader {
	return &Reader{Root: root, LeaveOut: leaveOut, top: top}
}

// Top gives the top of the repository, or Root where there is none that tracks it.
func (r *Reader) Top() string {
	r.findTop.Do(func() {
		if r.top != "" {
			return
		}
		r.top = r.Root
		if up, _ := git.Output(context.Background(), r.Root, "rev-parse", "--show-cdup"); up != "" && !git.Ignores(context.Background(), r.Root) {
			r.top = filepath.Join(r.Root, up)
		}
	})
	return r.top
}

// afresh gives a Reader that has listed nothing yet.
func (r *Reader) afresh() *Reader {
	return &Reader{Root: r.Root, LeaveOut: r.LeaveOut, top: r.Top()}
}

func (r *Reader) list(dir string) ([]string, error) {
	listing, _ := r.listings.LoadOrStore(dir, sync.OnceValues(func() ([]string, error) { return list(context.Background(), dir) }))
	return listing.(func() ([]string, error))()
}

// under gives the listed files beneath a folder, or for a listed file its own name. They are named from the
// folder in which they were listed, and all start with prefix.
func (r *Reader) under(name string) (names []string, prefix string, err error) {
	absolute := files.Resolve(r.Root, name)
	within, inside := files.Within(r.Top(), absolute)
	if !inside {
		if info, absent := os.Stat(absolute); absent != nil {
			return nil, "", nil //nolint:nilerr // it holds no file
		} else if !info.IsDir() {
			return []string{""}, "", nil
		}
		names, err = r.list(absolute)
		return names, "", err
	}
	if names, err = r.list(r.Top()); within == "." {
		return names, "", err
	}
	if at, isFile := slices.BinarySearch(names, within); isFile {
		return names[at : at+1], within, err
	}
	from, _ := slices.BinarySearch(names, within+"/")
	to, _ := slices.BinarySearch(names, within+"0") // the byte after "/"
	return names[from:to], within + "/", err
}

// Lists reports whether git does not ignore the file, or some file beneath the folder, within the repository.
func (r *Reader) Lists(name string) bool {
	if _, inside := files.Within(r.Top(), files.Resolve(r.Root, name)); !inside {
		return false
	}
	names, _, _ := r.under(name)
	return len(names) > 0
}

// each calls visit for every listed file at or beneath a path, with its name from there.
func (r *Reader) each(name string, visit func(rest string)) error {
	names, prefix, err := r.under(name)
	for _, listed := range names {
		visit(strings.TrimPrefix(listed, prefix))
	}
	return err
}

// nameOf gives a file its one name from Root, though a path that leads up and down again could spell it otherwise.
func (r *Reader) nameOf(folder, rest string) string {
	name := path.Join(folder, rest)
	if strings.HasPrefix(name, "..") {
		name, _ = files.Within(r.Root, filepath.Join(r.Root, name))
	}
	return name
}
