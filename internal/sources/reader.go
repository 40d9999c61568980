package sources

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/memo"
)

// reader reads the files of one working tree. It lists each folder once and looks at each file once, and is safe for
// use by several goroutines.
type reader struct {
	root     string // the config's folder
	isOutput func(path string, info fs.FileInfo) bool
	hashes   *hashCache

	findRepository sync.Once
	found          *repository
	listings       memo.Map[string, *listing]
}

// listing is the files beneath a folder that git does not ignore.
type listing struct {
	names []string // from the folder, sorted
	files []file   // one for each name
}

func (r *reader) repository() *repository {
	r.findRepository.Do(func() {
		if r.found == nil {
			r.found = findRepository(r.root)
		}
	})
	return r.found
}

// afresh gives a reader that has listed nothing yet.
func (r *reader) afresh() *reader {
	return &reader{root: r.root, isOutput: r.isOutput, hashes: new(hashCache), found: r.repository()}
}

func (r *reader) listingOf(dir string) (*listing, error) {
	return r.listings.Get(dir, func() (*listing, error) {
		lister := list
		if repository := r.repository(); repository.hasOnlyIgnoreFiles && dir == repository.top && files.IsRegular(filepath.Join(dir, ".gitignore")) {
			lister = listByIgnoreFiles
		}
		names, err := lister(context.Background(), dir)
		l := &listing{names: names, files: make([]file, len(names))}
		for i, name := range names {
			l.files[i].path = filepath.Join(dir, name)
			if l.files[i].name = name; dir != r.root {
				l.files[i].name, _ = files.Within(r.root, l.files[i].path)
			}
		}
		return l, err
	})
}

// each visits the listed files that the rule covers.
func (r *reader) each(one *rule, visit func(*file)) error {
	absolute, dir := files.Resolve(r.root, one.path), r.repository().top
	within, inside := files.Within(dir, absolute)
	if !inside || one.evenIfIgnored {
		info, err := os.Stat(absolute)
		switch {
		case err != nil:
			return nil //nolint:nilerr // it holds no file
		case !info.IsDir():
			name, _ := files.Within(r.root, absolute)
			alone, _ := r.listings.Get(absolute, func() (*listing, error) { return &listing{files: []file{{path: absolute, name: name}}}, nil })
			visit(&alone.files[0])
			return nil
		}
		dir, within = absolute, "."
	}
	l, err := r.listingOf(dir)
	from, to, prefix := l.span(within)
	for i := from; i < to; i++ {
		if one.covers(strings.TrimPrefix(l.names[i], prefix)) {
			visit(&l.files[i])
		}
	}
	return err
}

// span gives the range of the names beneath a folder, or that of a file's own name, and what they all start with.
func (l *listing) span(name string) (from, to int, prefix string) {
	if name == "." {
		return 0, len(l.names), ""
	}
	if at, isFile := slices.BinarySearch(l.names, name); isFile {
		return at, at + 1, name
	}
	from, _ = slices.BinarySearch(l.names, name+"/")
	to, _ = slices.BinarySearch(l.names, name+"0") // the byte after "/"
	return from, to, name + "/"
}

// lists reports whether git does not ignore the file, or some file beneath the folder, within the repository.
func (r *reader) lists(name string) bool {
	top := r.repository().top
	within, inside := files.Within(top, files.Resolve(r.root, name))
	if !inside {
		return false
	}
	l, _ := r.listingOf(top) // reading a tree reports an error
	from, to, _ := l.span(within)
	return to > from
}
