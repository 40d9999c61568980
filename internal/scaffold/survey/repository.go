// Package survey reads a repository's files for its test projects, and for the brokers that their tests use.
// It runs nothing.
package survey

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/declared"
	"github.com/confrun/confrun/internal/sys/decode"
	"github.com/confrun/confrun/internal/sys/git"
)

const (
	maxFiles    = 200_000
	maxFileRead = 1 << 20
)

// notOwn are the folders that hold other people's code, or data.
var notOwn = strings.Fields("node_modules vendor testdata venv site-packages __pycache__")

// writtenBy gives the build files beside which a folder holds what their build wrote. Elsewhere it may be a package.
var writtenBy = map[string]string{
	"target": "pom.xml Cargo.toml",
	"build":  "*.gradle *.gradle.kts package.json pyproject.toml setup.py setup.cfg",
	"bin":    "*.csproj *.fsproj pyvenv.cfg",
	"obj":    "*.csproj *.fsproj",
}

// Repository is the tree that init looks at. Its paths are relative to its root, with forward slashes.
type Repository struct {
	Projects []*Project
	Notes    []string
	// Unplaced are the tests that were seen, and of which it is unknown what package holds them.
	Unplaced []string

	// Paths, unless it is empty, are the only files and folders in which to look for tests.
	Paths []string

	declared declared.Project
	dropped  []string // the folders of the projects that were passed over
	root     string
	files    []string
	has      map[string]bool
	ignores  func(name string) bool
}

// ciFolders are the hidden folders that are worth a look.
var ciFolders = []string{".github", ".circleci"}

// Open lists the tree's files, apart from the hidden ones, and finds its test projects and what it declares of them.
func Open(ctx context.Context, root string, hidden []string) (*Repository, error) {
	if _, err := os.ReadDir(root); err != nil {
		return nil, fmt.Errorf("%w; run init in the repository's folder", err)
	}
	repo := &Repository{root: root, has: map[string]bool{}}
	// A folder that cannot be read only makes for a poorer guess.
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case name == ".", slices.Contains(hidden, name), slices.Contains(ciFolders, name):
		case len(repo.files) == maxFiles:
			repo.Notef("Looked at the first %d files only.", maxFiles)
			return fs.SkipAll
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(notOwn, entry.Name()) || repo.isOutput(name)):
			return fs.SkipDir
		case entry.Type().IsRegular():
			repo.files = append(repo.files, name)
			repo.has[name] = true
		}
		return ctx.Err()
	})
	repo.declared = declared.Read(repo.files, func(name string) string {
		if !repo.has[name] || strings.Contains(path.Base(name), "env") && git.Ignores(ctx, filepath.Join(root, name)) {
			return "" // such a file holds someone's own secrets
		}
		return repo.Read(name)
	})
	repo.ignores = func(name string) bool { return git.Ignores(ctx, filepath.Join(root, name)) }
	for _, t := range toolchains {
		repo.Projects = append(repo.Projects, t.find(repo)...)
	}
	return repo, err
}

func (r *Repository) isOutput(dir string) bool {
	return slices.ContainsFunc(strings.Fields(writtenBy[path.Base(dir)]), func(glob string) bool { return r.holds(path.Dir(dir), glob) })
}

// holds reports whether a folder has such a file, even one that Open passed over.
func (r *Repository) holds(dir, glob string) bool {
	found, _ := fs.Glob(os.DirFS(filepath.Join(r.root, dir)), glob)
	return len(found) > 0
}

// Notef adds something to tell the user.
func (r *Repository) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Read gives the start of a file, or as much of that as can be read.
func (r *Repository) Read(name string) string {
	file, err := os.Open(filepath.Join(r.root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(decode.Text(file), maxFileRead))
	return string(text)
}

// holders lists the folders above a file that hold one of the markers, the nearest first.
func (r *Repository) holders(file string, markers ...string) []string {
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

// Under lists the files beneath a folder.
func (r *Repository) Under(dir string) []string {
	return slices.DeleteFunc(slices.Clone(r.files), func(file string) bool { return !inside(dir, file) })
}

func inside(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// captured gives what the expression's first group takes from the text, or "".
func captured(expression *regexp.Regexp, text string) string {
	if match := expression.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// allCaptured is captured for every match.
func allCaptured(expression *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range expression.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func (r *Repository) isLink(name string) bool {
	_, err := os.Readlink(filepath.Join(r.root, name))
	return err == nil
}
