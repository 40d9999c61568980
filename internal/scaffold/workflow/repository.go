package workflow

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
)

const maxFileRead = 1 << 20

// repository is the checkout that holds the config. Names start at its top, where GitHub looks for workflows.
type repository struct {
	top       string // outside a checkout, the config's folder
	directory string // the config's folder
	names     []string
}

func openRepository(ctx context.Context, configDir string) *repository {
	repo := &repository{top: configDir, directory: "."}
	absolute, _ := filepath.Abs(configDir)
	if found, inCheckout := files.FindAbove(absolute, ".git"); inCheckout {
		up, _ := filepath.Rel(absolute, found)
		within, _ := filepath.Rel(found, absolute)
		repo.top, repo.directory = filepath.Join(configDir, up), filepath.ToSlash(within)
	}
	// A job sees only what gets committed, so a lock file that git ignores does not count.
	repo.names = git.Files(ctx, repo.top, "--cached", "--others", "--exclude-standard")
	if len(repo.names) == 0 {
		_ = fs.WalkDir(os.DirFS(repo.top), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				repo.names = append(repo.names, name)
			}
			return ctx.Err()
		})
	}
	slices.Sort(repo.names)
	return repo
}

func (r *repository) has(name string) bool {
	_, found := slices.BinarySearch(r.names, name)
	return found
}

// read gives the start of a file, or nothing if it is not one of the repository's.
func (r *repository) read(name string) string {
	if !r.has(name) {
		return ""
	}
	file, err := os.Open(filepath.Join(r.top, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxFileRead))
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// nearest names the first of the files that lies in dir or else nearest above it, or gives "".
func (r *repository) nearest(dir string, bases ...string) string {
	for {
		for _, base := range bases {
			if name := path.Join(dir, base); r.has(name) {
				return name
			}
		}
		if dir == path.Dir(dir) {
			return ""
		}
		dir = path.Dir(dir)
	}
}

// matching lists the files that match one of the patterns: by the whole name if it has a slash, and otherwise by the last part.
func (r *repository) matching(patterns ...string) (found []string) {
	for _, name := range r.names {
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			whole, _ := path.Match(pattern, name)
			last, _ := path.Match(pattern, path.Base(name))
			return whole || last
		}) {
			found = append(found, name)
		}
	}
	return found
}

// defaultBranch is the one that pull requests go to, as far as a clone can tell.
func (r *repository) defaultBranch(ctx context.Context) string {
	if head, err := git.Output(ctx, r.top, "symbolic-ref", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(head, "refs/remotes/origin/")
	}
	for _, usual := range []string{"main", "master"} {
		if refs, _ := git.Output(ctx, r.top, "for-each-ref", "refs/heads/"+usual, "refs/remotes/origin/"+usual); refs != "" {
			return usual
		}
	}
	if current, _ := git.Output(ctx, r.top, "branch", "--show-current"); current != "" {
		return current
	}
	return "main"
}
