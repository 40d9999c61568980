package sources

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// Copy copies into dir the files of the project's repository that git does not ignore, and gives the
// place of the config's folder in the copy. Nothing done in the copy can reach the original.
func Copy(ctx context.Context, p *plan.Plan, dir string) (string, error) {
	top := topOf(p)
	names, err := list(ctx, top)
	if err != nil {
		return "", err
	}
	workspaces, err := goWorkspaces(p, top)
	if err != nil {
		return "", err
	}
	for _, stack := range p.Stacks { // a stack may be made from the copy, and needs its .env even if git ignores that
		for _, name := range compose.SourceFiles(p.Root, stack) {
			if within, inside := files.Within(top, p.Path(name)); inside {
				names = append(names, within)
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(names, workspaces...)))) {
		if err := copyEntry(top, dir, name); err != nil {
			return "", fmt.Errorf("cannot copy the working tree: %w", err)
		}
	}
	within, _ := files.Within(top, p.Root)
	root := filepath.Join(dir, within)
	return root, os.MkdirAll(root, 0o755)
}

// goWorkspaces names the go.work files in force. Git often ignores them, and without its own a copy would
// build a published module instead of the one beside it.
func goWorkspaces(p *plan.Plan, top string) (names []string, err error) {
	if os.Getenv("GOWORK") == "off" {
		return nil, nil
	}
	for _, transport := range p.Transports {
		switch dir, found := files.FindAbove(p.Path(transport.Dir), "go.work"); {
		case found && holds(top, dir):
			within, _ := files.Within(top, dir)
			names = append(names, path.Join(within, "go.work"), path.Join(within, "go.work.sum"))
		case found && runnerinfo.Named(transport.Runner).UsesGoWork:
			return nil, fmt.Errorf("the Go workspace in %s lies outside the repository, so a copy would build other code; move it in, or set GOWORK=off", dir)
		}
	}
	return names, nil
}

// topOf finds the folder that holds the repository, the config and every transport's dir.
func topOf(p *plan.Plan) string {
	top := findRepository(p.Root).top
	for _, transport := range p.Transports {
		for !holds(top, p.Path(transport.Dir)) && top != filepath.Dir(top) {
			top = filepath.Dir(top)
		}
	}
	return top
}

func holds(dir, path string) bool {
	_, inside := files.Within(dir, path)
	return inside
}

func copyEntry(top, dir, name string) error {
	from, to := filepath.Join(top, name), filepath.Join(dir, name)
	if target, err := os.Readlink(from); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(from), target)
		}
		// A link within the tree must lead into the copy, or a write through it would reach the original.
		if holds(top, target) {
			target, _ = filepath.Rel(filepath.Dir(from), target)
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return files.Copy(from, to, info.Mode().Perm())
}
