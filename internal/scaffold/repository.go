package scaffold

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFiles    = 200_000
	maxFileRead = 1 << 20
)

// notOwn are the folders that hold other people's code, or what a build wrote.
var notOwn = strings.Fields("node_modules vendor target bin obj build testdata venv site-packages __pycache__")

// repository is the tree that init looks at. Its paths are relative to root, with forward slashes.
type repository struct {
	root  string
	files []string
	has   map[string]bool
	notes []string
}

func survey(ctx context.Context, root string) (*repository, error) {
	if _, err := os.ReadDir(root); err != nil {
		return nil, fmt.Errorf("%w; run init in the repository's folder", err)
	}
	repo := &repository{root: root, has: map[string]bool{}}
	// A folder that cannot be read only makes for a poorer guess.
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case name == ".":
		case len(repo.files) == maxFiles:
			repo.notef("Looked at the first %d files only.", maxFiles)
			return fs.SkipAll
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(notOwn, entry.Name())):
			return fs.SkipDir
		case entry.Type().IsRegular():
			repo.files = append(repo.files, name)
			repo.has[name] = true
		}
		return ctx.Err()
	})
	return repo, err
}

func (r *repository) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// read gives the start of a file, or as much of that as can be read.
func (r *repository) read(name string) string {
	file, err := os.Open(filepath.Join(r.root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileRead))
	return string(text)
}

// holders lists the folders above a file that hold one of the markers, the nearest first.
func (r *repository) holders(file string, markers ...string) []string {
	var dirs []string
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		if slices.ContainsFunc(markers, func(marker string) bool { return r.has[path.Join(dir, marker)] }) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// within gives a path relative to a folder above it.
func within(dir, name string) string {
	if name == dir {
		return "."
	}
	return strings.TrimPrefix(name, dir+"/")
}
