package sources

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/iter"
)

// Tree is the content of a folder at one moment.
type Tree struct {
	Hash     string
	dir      string
	files    map[string]file // by name
	leaveOut func(path string) bool
}

// file is a file's content at one moment. The hash is "" for what has none: a file that is gone, a socket, a pipe.
type file struct {
	path, hash string
	info       fs.FileInfo
}

// ReadTree hashes the files under dir that git does not ignore, but for those left out.
func ReadTree(ctx context.Context, dir string, leaveOut func(path string) bool) (*Tree, error) {
	names, err := list(ctx, dir)
	if err != nil {
		return nil, err
	}
	files, err := iter.MapErr(names, func(name *string) (file, error) {
		if path := filepath.Join(dir, *name); !leaveOut(path) {
			return hashFile(path)
		}
		return file{}, nil
	})
	if err != nil {
		return nil, err
	}
	tree := &Tree{dir: dir, files: make(map[string]file, len(files)), leaveOut: leaveOut}
	sum := sha256.New()
	for i, f := range files {
		if f.hash != "" {
			tree.files[names[i]] = f
			fmt.Fprintf(sum, "%s\x00%s\x00", names[i], f.hash)
		}
	}
	tree.Hash = short(sum.Sum(nil))
	return tree, nil
}

func hashFile(path string) (file, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		if target, err := os.Readlink(path); err == nil {
			return file{path: path, hash: "link " + target}, nil
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return file{path: path}, err
	}
	content, err := os.Open(path)
	if err != nil {
		return file{path: path}, err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return file{path, short(sum.Sum(nil)), info}, err
}

func (f file) changed() bool {
	if now, err := os.Stat(f.path); f.info != nil && err == nil && now.Size() == f.info.Size() && now.ModTime().Equal(f.info.ModTime()) {
		return false
	}
	now, _ := hashFile(f.path)
	return now.hash != f.hash
}

func short(sum []byte) string { return hex.EncodeToString(sum[:10]) }

// Edited names a file that has changed, appeared or gone since the tree was read, or gives "".
func (t *Tree) Edited() string {
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		if t.files[name].changed() {
			return name
		}
	}
	names, _ := list(context.Background(), t.dir)
	for _, name := range names {
		added := file{path: filepath.Join(t.dir, name)}
		if _, known := t.files[name]; !known && !t.leaveOut(added.path) && added.changed() {
			return name
		}
	}
	return ""
}

// Manifest gives each file's hash.
func (t *Tree) Manifest() map[string]string {
	manifest := make(map[string]string, len(t.files))
	for name, f := range t.files {
		manifest[name] = f.hash
	}
	return manifest
}

// ChangedSince names the files that were added, changed or removed since a manifest was taken.
func (t *Tree) ChangedSince(manifest map[string]string) []string {
	now := t.Manifest()
	var changed []string
	for name, hash := range now {
		if manifest[name] != hash {
			changed = append(changed, name)
		}
	}
	for name := range manifest {
		if _, kept := now[name]; !kept {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}
