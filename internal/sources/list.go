package sources

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/git"
)

// list names the files under dir that git does not ignore, sorted, with forward slashes. Outside a
// repository, and in a folder that is ignored as a whole, that is every file. A tracked file may be gone.
func list(ctx context.Context, dir string) ([]string, error) {
	listed := git.Files(ctx, dir, "-t", "--stage", "--cached", "--others", "--exclude-standard")
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if len(listed) == 0 {
		return walk(dir)
	}
	names := make([]string, 0, len(listed))
	for _, entry := range listed {
		// An entry is "? name", or for a tracked file "H mode object stage\tname".
		name, untracked := strings.CutPrefix(entry, "? ")
		if !untracked {
			_, name, _ = strings.Cut(entry, "\t")
		}
		if isRepository := strings.HasSuffix(name, "/") || !untracked && strings.HasPrefix(entry[2:], "160000"); !isRepository {
			names = append(names, name)
		} else if _, absent := os.Stat(filepath.Join(dir, name)); absent == nil && path.Clean(name) != "." {
			inner, err := list(ctx, filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			for _, file := range inner {
				names = append(names, path.Join(name, file))
			}
		}
	}
	slices.Sort(names)
	return withoutStores(slices.Compact(names)), nil
}

// listByIgnoreFiles has git read the .gitignore files of a folder that is in no repository, or that one ignores as a whole.
func listByIgnoreFiles(ctx context.Context, dir string) ([]string, error) {
	empty, err := os.MkdirTemp("", "confrun-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	if _, err := git.Output(ctx, empty, "init", "--quiet", "--template=", "--bare"); err != nil {
		return walk(dir)
	}
	ignored, err := git.OutputWith(ctx, dir, []string{"GIT_DIR=" + empty, "GIT_WORK_TREE=" + dir}, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	return walk(dir, strings.Split(ignored, "\x00")...)
}

// walk leaves out the ignored names, of which a folder's ends with a slash.
func walk(dir string, ignored ...string) ([]string, error) {
	var names []string
	isIgnored := map[string]bool{}
	for _, name := range ignored {
		isIgnored[name] = true
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && (d.Name() == ".git" || d.Name() == store.Folder || isIgnored[name+"/"]):
			return fs.SkipDir
		case !d.IsDir() && !isIgnored[name]:
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return withoutStores(names), err
}

// withoutStores leaves out stores under any name, such as those downloaded for a merge.
func withoutStores(names []string) []string {
	var stores []string
	for _, name := range names {
		if folder, file := path.Split(name); file == store.Marker && folder != "" {
			stores = append(stores, folder)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(name, store.Folder+"/") || strings.Contains(name, "/"+store.Folder+"/") ||
			slices.ContainsFunc(stores, func(folder string) bool { return strings.HasPrefix(name, folder) })
	})
}
