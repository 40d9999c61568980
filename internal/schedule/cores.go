package schedule

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
)

// cores holds builds and attempts back while those under way keep every core busy. More would finish nothing sooner,
// and a test that waits on its own clock could fail for want of a core. Work that only waits holds nothing back.
type cores struct {
	queue sync.Mutex // held by the one that is next

	mu      sync.Mutex
	running []*proc.Load
}

// admit waits for a turn, or for ctx to end. Start the work's processes under the new context, and then call done.
func (c *cores) admit(ctx context.Context) (work context.Context, done func()) {
	const shortestGlance, longestGlance = 2 * time.Millisecond, 100 * time.Millisecond
	c.queue.Lock()
	defer c.queue.Unlock()
	count, began := runtime.GOMAXPROCS(0), time.Now()
	for lastFull := began; ctx.Err() == nil; {
		now := time.Now()
		if proc.CoresWanted(c.underWay()) >= count {
			lastFull = now
		} else if outlastsLull(lastFull.Sub(began), now.Sub(lastFull)) {
			break
		}
		time.Sleep(min(max(now.Sub(began)/16, shortestGlance), longestGlance))
	}
	load := new(proc.Load)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = append(c.running, load)
	return proc.WithLoad(ctx, load), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.running = slices.DeleteFunc(c.running, func(other *proc.Load) bool { return other == load })
	}
}

func (c *cores) underWay() []*proc.Load {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.running)
}

// outlastsLull reports whether a core has been spare for long enough. The longer that all were full, the likelier is a mere lull.
func outlastsLull(full, spare time.Duration) bool {
	const longestLull = 300 * time.Millisecond
	return spare >= min(full/4, longestLull)
}
