package scaffold

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
)

func (s *scaffolding) observationPath() string {
	return filepath.Join(s.root, store.Folder, "discover", "observation.json")
}

// recall takes the last discovery under --force, if it was of these sources and options.
func (s *scaffolding) recall(ctx context.Context, parts int) bool {
	var seen observation
	data, err := os.ReadFile(s.observationPath())
	if !s.Force || err != nil || json.Unmarshal(data, &seen) != nil || len(seen.Parts) != parts || seen.Sources != s.digest(ctx, seen.Written) {
		return false
	}
	s.seen = seen
	s.repo.Notef("Reused the last discovery, since the sources are the same. Remove %s to run the suite again.", filepath.Dir(s.observationPath()))
	return true
}

// remember may fail unnoticed, which costs only another run.
func (s *scaffolding) remember(ctx context.Context) {
	s.seen.Sources = s.digest(ctx, s.seen.Written)
	if data, err := json.Marshal(s.seen); err == nil {
		_ = files.Replace(s.observationPath(), data)
	}
}

func (s *scaffolding) forget() { _ = os.Remove(s.observationPath()) }

// treeFiles lists the files that git does not ignore.
func (s *scaffolding) treeFiles(ctx context.Context) []string {
	if names := git.Files(ctx, s.root, "--cached", "--others", "--exclude-standard"); len(names) > 0 {
		return slices.Sorted(slices.Values(names))
	}
	return s.repo.Under(".")
}

// ownFiles start the names of the files that confrun adds to a repository after a discovery.
var ownFiles = []string{"conformance-status.", ".github/workflows/conformance.yml", ".github/actions/confrun-setup/"}

// digest sums up the options of a run, and every file but those that confrun or the run itself writes.
func (s *scaffolding) digest(ctx context.Context, written []string) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q", s.Args, s.repo.Paths, brokerNames(s.recipes))
	for _, name := range s.treeFiles(ctx) {
		isWritten := slices.ContainsFunc(written, func(dir string) bool { return isWithin(dir, name) })
		isOwn := slices.ContainsFunc(ownFiles, func(start string) bool { return strings.HasPrefix(name, start) })
		if isWritten || isOwn || slices.Contains(s.earlier, name) {
			continue
		}
		if path := filepath.Join(s.root, name); files.IsRegular(path) {
			if file, err := os.Open(path); err == nil {
				size, _ := io.Copy(sum, file)
				fmt.Fprintf(sum, "%q %d", name, size)
				_ = file.Close()
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// writtenSince lists the files that git neither tracks nor ignores and that were written since a time, or the folders that
// hold only such files. A lock file is written only once, and is a source.
func (s *scaffolding) writtenSince(ctx context.Context, began time.Time) (written []string) {
	isNew := func(name string) bool {
		info, err := os.Lstat(filepath.Join(s.root, name))
		return err == nil && info.ModTime().After(began) && !strings.Contains(path.Base(name), "lock") && path.Base(name) != "go.sum"
	}
	if tracked := lists.Kept(git.Files(ctx, s.root, "--cached"), isNew); len(tracked) > 0 {
		s.repo.Notef("Written during the run, though git tracks them: %s. If the build or the tests do that, `exec` gives no result until git ignores them.", lists.Some(tracked))
	}
	old := slices.DeleteFunc(s.treeFiles(ctx), isNew)
	for _, name := range lists.Kept(git.Files(ctx, s.root, "--others", "--exclude-standard"), isNew) {
		if !slices.ContainsFunc(written, func(dir string) bool { return isWithin(dir, name) }) {
			written = append(written, outermost(name, func(dir string) bool {
				return !slices.ContainsFunc(old, func(other string) bool { return isWithin(dir, other) })
			}))
		}
	}
	return written
}

// outermost gives the highest folder above a file that passes, or else the file.
func outermost(file string, passes func(dir string) bool) string {
	found := file
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if passes(dir) {
			found = dir
		}
	}
	return found
}

func isWithin(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
