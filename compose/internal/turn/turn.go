// Package turn lets stacks take turns at what only one can have, within a process and between
// processes. The system ends a turn when its holder dies.
package turn

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const poll = 20 * time.Millisecond

// Desk hands out turns. All who may want the same things must use the same folder.
type Desk struct {
	Dir    string
	Holder string // told to those who wait
}

// Turn is the right to some things, each named in words for the user: "port 6379".
type Turn struct{ locks []*flock.Flock }

// Take waits until it can have all the things at once. It holds none of them meanwhile, so two who
// want the same things cannot block each other. waiting is called before the first wait.
func (d Desk) Take(ctx context.Context, things []string, waiting func(thing, holder string)) (*Turn, error) {
	things = slices.Compact(slices.Sorted(slices.Values(things)))
	for told := false; ; told = true {
		turn, busy, err := d.try(things)
		if turn != nil || err != nil {
			return turn, err
		}
		if !told {
			holder, _ := os.ReadFile(d.path(busy))
			waiting(busy, string(holder))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(poll):
		}
	}
}

// Try gives nil if someone else has the thing.
func (d Desk) Try(thing string) (*Turn, error) {
	turn, _, err := d.try([]string{thing})
	return turn, err
}

func (d Desk) try(things []string) (turn *Turn, busy string, err error) {
	turn = &Turn{}
	for _, thing := range things {
		lock, err := d.lock(thing)
		if lock == nil {
			turn.End()
			return nil, thing, err
		}
		turn.locks = append(turn.locks, lock)
	}
	return turn, "", nil
}

func (d Desk) lock(thing string) (*flock.Flock, error) {
	if err := os.MkdirAll(d.Dir, 0o700); err != nil {
		return nil, err
	}
	for {
		lock := flock.New(d.path(thing))
		if free, err := lock.TryLock(); !free {
			return nil, err
		}
		// End removes the file, and a lock on a removed file keeps nobody out.
		held, err := lock.Stat()
		if named, _ := os.Stat(lock.Path()); err == nil && os.SameFile(held, named) {
			_ = os.WriteFile(lock.Path(), []byte(d.Holder), 0o600) // only for a message
			return lock, nil
		}
		_ = lock.Unlock()
		if err != nil {
			return nil, err
		}
	}
}

func (d Desk) path(thing string) string {
	return filepath.Join(d.Dir, fmt.Sprintf("%.12x.lock", sha256.Sum256([]byte(thing))))
}

// End lets the next one in. It may be called twice, and on nil.
func (t *Turn) End() {
	if t == nil {
		return
	}
	for _, lock := range slices.Backward(t.locks) {
		_ = os.Remove(lock.Path())
		_ = lock.Unlock()
	}
	t.locks = nil
}
