package driverkit

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/runners/internal/driver"
)

// Tree is the folder that holds all of a suite's code: its repository, or the copy of one.
type Tree struct {
	Top   string // a real path
	InGit bool
}

// TreeOf finds the suite's tree. A copy has no repository of its own, and is made beside the build's scratch folder.
func TreeOf(s driver.Suite) Tree {
	root, beside := files.Real(s.Root), filepath.Dir(files.Real(s.Scratch))
	top, inGit := files.FindAbove(root, ".git")
	if name, isBeside := files.Within(beside, root); isBeside && name != "." {
		first, _, _ := strings.Cut(name, "/")
		if copied := (Tree{Top: filepath.Join(beside, first)}); !inGit || !copied.Holds(top) {
			return copied
		}
	}
	if inGit {
		return Tree{Top: top, InGit: true}
	}
	tree := Tree{Top: root}
	for !tree.Holds(files.Real(Dir(s))) && tree.Top != filepath.Dir(tree.Top) {
		tree.Top = filepath.Dir(tree.Top)
	}
	return tree
}

// Holds reports whether a real path lies in the tree.
func (t Tree) Holds(path string) bool {
	_, inside := files.Within(t.Top, path)
	return inside
}

// Name gives a path as a message shows it: from the top, if it lies in the tree.
func (t Tree) Name(path string) string {
	if name, inside := files.Within(t.Top, path); inside {
		return name
	}
	return path
}

// Files gives the sorted paths of the files beneath dir that git does not ignore. Outside git it leaves out hidden
// folders, and those that hold caches or installed packages.
func (t Tree) Files(ctx context.Context, dir string) (paths []string) {
	if t.InGit {
		for _, name := range git.Files(ctx, dir, "--cached", "--others", "--exclude-standard") {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil { // git lists a deleted file until it is told
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	} else {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error { // it goes on past what it cannot read
			switch {
			case entry == nil:
			case !entry.IsDir():
				paths = append(paths, path)
			case path != dir && holdsNoSources(path):
				return fs.SkipDir
			}
			return nil
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func holdsNoSources(folder string) bool {
	name := filepath.Base(folder)
	_, untagged := os.Stat(filepath.Join(folder, "CACHEDIR.TAG"))
	return untagged == nil || name[0] == '.' || slices.Contains([]string{"node_modules", "site-packages", "__pycache__"}, name)
}
