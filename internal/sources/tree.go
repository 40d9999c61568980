package sources

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/iter"
)

// Tree is the content of a folder at one moment.
type Tree struct {
	Hash  string
	dir   string
	files []file
}

type file struct {
	name, hash string
	info       fs.FileInfo
}

// ReadTree hashes the files under dir that git does not ignore, but for those left out.
func ReadTree(ctx context.Context, dir string, leaveOut func(path string) bool) (*Tree, error) {
	names, err := list(ctx, dir)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return leaveOut(filepath.Join(dir, name)) })
	files, err := iter.MapErr(names, func(name *string) (file, error) {
		hash, info, err := hashFile(filepath.Join(dir, *name))
		return file{*name, hash, info}, err
	})
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f file) bool { return f.hash == "" })
	sum := sha256.New()
	for _, f := range files {
		fmt.Fprintf(sum, "%s\x00%s\x00", f.name, f.hash)
	}
	return &Tree{Hash: short(sum.Sum(nil)), dir: dir, files: files}, nil
}

// hashFile gives "" for what has no content: a file that is gone, a socket, a pipe.
func hashFile(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		if target, err := os.Readlink(path); err == nil {
			return "link " + target, nil, nil
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return "", nil, err
	}
	content, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return short(sum.Sum(nil)), info, err
}

func short(sum []byte) string { return hex.EncodeToString(sum[:10]) }

// Edited names a file whose content is no longer what was hashed, or gives "".
func (t *Tree) Edited() string {
	for _, f := range t.files {
		path := filepath.Join(t.dir, f.name)
		if now, err := os.Stat(path); f.info == nil || err == nil && now.Size() == f.info.Size() && now.ModTime().Equal(f.info.ModTime()) {
			continue
		}
		if hash, _, _ := hashFile(path); hash != f.hash {
			return f.name
		}
	}
	return ""
}

// Manifest gives each file's hash.
func (t *Tree) Manifest() map[string]string {
	manifest := make(map[string]string, len(t.files))
	for _, f := range t.files {
		manifest[f.name] = f.hash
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
