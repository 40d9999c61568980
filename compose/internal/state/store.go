// Package state keeps what runs must know of each other: which resources are locked, and which stacks exist.
package state

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/confrun/confrun/compose/internal/engine"
)

// Store holds one project's records, beside the locks of all of the user's projects.
type Store struct {
	Root     string // the project's folder
	Project  string // its id
	Checkout string // the id of its folder, which outlasts a change of Dir
	// Dir is in the user's cache, so that locks hold between checkouts and records outlive a deleted state folder.
	Dir     string
	Engines engine.Pool

	stateDir string
}

// NewStore uses stateDir in place of a cache folder that is absent or cannot be written.
func NewStore(root, stateDir string) *Store {
	dir := filepath.Join(stateDir, "stacks")
	if cache, err := os.UserCacheDir(); err == nil && canWrite(filepath.Join(cache, "confrun", "stacks")) {
		dir = filepath.Join(cache, "confrun", "stacks")
	}
	// Machines that share an engine cannot see each other's locks, so they must not count as one project.
	machine := ""
	if runtime.GOOS != "darwin" { // there the name follows the network
		machine, _ = os.Hostname()
	}
	resolved, _ := filepath.EvalSymlinks(root)
	project := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", machine, dir, cmp.Or(resolved, root)))
	checkout := sha256.Sum256(fmt.Appendf(nil, "%q %q", machine, cmp.Or(resolved, root)))
	return &Store{Root: root, Project: fmt.Sprintf("%.6x", project), Checkout: fmt.Sprintf("%.6x", checkout), Dir: dir, stateDir: stateDir}
}

func canWrite(dir string) bool {
	_ = os.MkdirAll(dir, 0o700)
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return false
	}
	file.Close()
	return os.Remove(file.Name()) == nil
}

// Owns reports whether a resource belongs to one of the project's stacks, even one that another cache folder recorded.
func (s *Store) Owns(resource engine.Resource) bool {
	labels := resource.Labels
	return labels[engine.LabelCopy] != "" && (labels[engine.LabelProject] == s.Project || labels[engine.LabelCheckout] == s.Checkout)
}

// Records reads the project's records. They may be in use, so Claim one before acting on it.
func (s *Store) Records() (records []*Record, failures error) {
	names, _ := fs.Glob(os.DirFS(s.Dir), s.Project+"-*"+recordSuffix)
	for _, name := range names {
		r := &Record{Path: filepath.Join(s.Dir, name)}
		if err := r.read(); err == nil {
			records = append(records, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return records, failures
}

// Claim locks a record and brings it up to date. If a live run has it, Claim reports false, or with waiting
// set it waits for that run.
func (s *Store) Claim(ctx context.Context, r *Record, waiting func(resource, holder string)) (claimed bool, err error) {
	if r.Lock, err = s.Lock(ctx, r.Stack, waiting, r.Name); r.Lock == nil {
		return false, err
	}
	// A run that has another cache folder, or has lost its own, sees only a lock in the project's folder.
	inProject := &Store{Root: s.Root, Dir: s.stateDir}
	second, err := inProject.Lock(ctx, r.Stack, waiting, "copy "+r.Name)
	if second == nil {
		r.Lock.Release()
		return false, err
	}
	r.Lock = append(r.Lock, second...)
	if err = r.read(); errors.Is(err, fs.ErrNotExist) {
		r.Kept, r.Creating, err = false, false, nil
	} else if err != nil {
		r.Lock.Release()
	}
	return err == nil, err
}

// Remove removes a claimed copy of a stack, and reports whether anything of it was there. If that fails,
// the record stays for a later sweep.
func (s *Store) Remove(ctx context.Context, r *Record) (found bool, err error) {
	defer r.Lock.Release()
	switch {
	case r.Child != nil:
		r.Child.Kill()
	case r.Process != nil:
		found = r.Process.Alive()
		_, err = r.Process.Kill()
	case r.Endpoint != nil:
		var client *engine.Client
		if client, err = s.Engines.At(ctx, *r.Endpoint); err != nil {
			return false, fmt.Errorf("cannot remove stack %s: %w; if that engine is gone for good, delete %s", r.Stack, err, r.Path)
		}
		found, err = client.RemoveProject(ctx, r.Name, r.Creating)
	}
	if err != nil {
		return found, fmt.Errorf("cannot remove stack %s: %w; run `confrun down` to try again", r.Stack, err)
	}
	r.Delete()
	return found, nil
}
