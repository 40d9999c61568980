// Package stale tells when a build tool that goes by files' times would keep output of other sources.
package stale

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
)

// Sources are the files of a repository that git does not ignore, as they were at one moment.
type Sources struct {
	States map[string]string // by real path; any write to a file changes its state
	// Moved changes whenever a file or a folder arrives with a time of its own, as by mv, cp -p or tar. The output of
	// any build before that, whoever ran it, may look newer and yet be made of other content.
	Moved string
	// Backdated is set if any file has such a time.
	Backdated bool
}

// slack allows for an editor that saves under another name, and then renames.
const slack = 250 * time.Millisecond

// Read looks at the repository that holds root. Outside git it looks at root, without the usual folders of output.
func Read(ctx context.Context, root string) Sources {
	root = files.Real(root)
	s, moved := Sources{States: map[string]string{}}, map[string]string{}
	for path, tracked := range list(ctx, root) {
		link, err := os.Lstat(path)
		if err != nil {
			continue // deleted, though git still tracks it
		}
		s.States[path] = state(link)
		if target, err := os.Stat(path); err == nil && link.Mode()&fs.ModeSymlink != 0 {
			s.States[path] += state(target)
		}
		touched, _ := files.Touched(link)
		if touched.Sub(link.ModTime()).Abs() > slack || link.Mode()&fs.ModeSymlink != 0 {
			moved[path], s.Backdated = state(link), true
		}
		// The files of a folder that is renamed keep all their times. One that only holds new files replaces nothing.
		for dir := filepath.Dir(path); tracked && moved[dir] == "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			moved[dir] = "gone"
			if info, err := os.Stat(dir); err == nil {
				_, inode := files.Touched(info)
				moved[dir] = fmt.Sprint(inode)
			}
		}
	}
	digest := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(moved)) {
		fmt.Fprintln(digest, path, moved[path])
	}
	s.Moved = hex.EncodeToString(digest.Sum(nil))
	return s
}

// Touched reports whether any of the files has been written since Read.
func (s Sources) Touched() bool {
	for path, before := range s.States {
		if info, err := os.Lstat(path); err != nil || !strings.HasPrefix(before, state(info)) {
			return true
		}
	}
	return false
}

func state(info fs.FileInfo) string {
	touched, inode := files.Touched(info)
	return fmt.Sprintf("%d,%d,%d;", info.Size(), touched.UnixNano(), inode)
}

// list says of each file whether git tracks it.
func list(ctx context.Context, root string) map[string]bool {
	entries := git.Files(ctx, root, "-t", "--cached", "--others", "--exclude-standard", "--", ":/")
	if len(entries) == 0 || git.Ignores(ctx, root) {
		return walk(root)
	}
	paths := map[string]bool{}
	for _, entry := range entries {
		tag, name, _ := strings.Cut(entry, " ")
		path := filepath.Join(root, name)
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			paths[path] = tag != "?"
		} else if _, err := os.Stat(filepath.Join(path, ".git")); err == nil { // a submodule
			maps.Copy(paths, list(ctx, path))
		}
	}
	return paths
}

func walk(root string) map[string]bool {
	paths := map[string]bool{}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error { // what cannot be read is not built from either
		switch {
		case path == root:
		case !entry.IsDir():
			paths[path] = true
		case strings.HasPrefix(entry.Name(), "."), isOutput(entry.Name()) && !strings.Contains(path[len(root):], "/src/main/"):
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

func isOutput(name string) bool {
	return slices.Contains([]string{"target", "build", "bin", "obj", "artifacts", "node_modules"}, name)
}
