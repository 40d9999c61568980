package state

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/confrun/confrun/compose/internal/wait"
)

const lockPoll = 20 * time.Millisecond

// Lock is the sole right to some resources, within a process and between processes. The system releases
// it when its holder dies.
type Lock []*flock.Flock

// Lock locks resources for a stack. Each is named in words for the user, such as "port 6379". If one is
// taken it calls waiting, and waits until it can have all at once, so two stacks cannot block each other.
// If waiting is nil, it gives nil instead of waiting.
func (s *Store) Lock(ctx context.Context, stack string, waiting func(resource, holder string), resources ...string) (Lock, error) {
	resources = slices.Compact(slices.Sorted(slices.Values(resources)))
	holder := fmt.Sprintf("stack %s of %s (process %d)", stack, s.Root, os.Getpid())
	for told := false; ; told = true {
		lock, taken, err := s.tryAll(resources, holder)
		if taken == "" || err != nil || waiting == nil {
			return lock, err
		}
		if !told {
			other, _ := os.ReadFile(s.lockPath(taken))
			waiting(taken, string(other))
		}
		if !wait.For(ctx, lockPoll) {
			return nil, ctx.Err()
		}
	}
}

func (s *Store) tryAll(resources []string, holder string) (lock Lock, taken string, err error) {
	for _, resource := range resources {
		file, err := s.try(resource, holder)
		if file == nil {
			lock.Release()
			return nil, resource, err
		}
		lock = append(lock, file)
	}
	return lock, "", nil
}

func (s *Store) try(resource, holder string) (*flock.Flock, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	for {
		file := flock.New(s.lockPath(resource))
		if free, err := file.TryLock(); !free {
			return nil, err
		}
		// Release removes the file, and a lock on a removed file keeps nobody out.
		held, err := file.Stat()
		if named, _ := os.Stat(file.Path()); err == nil && os.SameFile(held, named) {
			_ = os.WriteFile(file.Path(), []byte(holder), 0o600) // only for a message
			return file, nil
		}
		_ = file.Unlock()
		if err != nil {
			return nil, err
		}
	}
}

func (s *Store) lockPath(resource string) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%.12x.lock", sha256.Sum256([]byte(resource))))
}

// Release lets the next stack in. It may be called twice.
func (l *Lock) Release() {
	for _, file := range slices.Backward(*l) {
		_ = os.Remove(file.Path())
		_ = file.Unlock()
	}
	*l = nil
}
