package sources

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// Copy copies into dir the files of the project's repository that git does not ignore, and gives the
// place of the config's folder in the copy. Nothing done in the copy can reach the original.
func Copy(ctx context.Context, p *plan.Plan, dir string) (string, error) {
	top := topOf(ctx, p)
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
			if info, err := os.Stat(p.Path(name)); err == nil && !info.IsDir() && holds(top, p.Path(name)) {
				within, _ := filepath.Rel(top, p.Path(name))
				names = append(names, filepath.ToSlash(within))
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(names, workspaces...)))) {
		if err := copyEntry(top, dir, name); err != nil {
			return "", fmt.Errorf("cannot copy the working tree: %w", err)
		}
	}
	within, err := filepath.Rel(top, p.Root)
	if err != nil {
		return "", err
	}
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
			within, _ := filepath.Rel(top, dir)
			for _, file := range []string{"go.work", "go.work.sum"} {
				if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
					names = append(names, filepath.ToSlash(filepath.Join(within, file)))
				}
			}
		case found && transport.Runner == "go":
			return nil, fmt.Errorf("the Go workspace in %s lies outside the repository, so a copy would build other code; move it in, or set GOWORK=off", dir)
		}
	}
	return names, nil
}

// topOf finds the folder that holds the repository, the config and every transport's dir.
func topOf(ctx context.Context, p *plan.Plan) string {
	top := p.Root
	if up, err := exec.CommandContext(ctx, "git", "-C", p.Root, "rev-parse", "--show-cdup").Output(); err == nil {
		if exec.CommandContext(ctx, "git", "-C", p.Root, "check-ignore", "-q", p.File).Run() != nil {
			top = filepath.Join(p.Root, strings.TrimSpace(string(up)))
		}
	}
	for _, transport := range p.Transports {
		for !holds(top, p.Path(transport.Dir)) && top != filepath.Dir(top) {
			top = filepath.Dir(top)
		}
	}
	return top
}

func holds(dir, path string) bool {
	within, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(within)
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
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return store.CopyFile(from, to, info.Mode().Perm())
}
