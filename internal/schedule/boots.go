package schedule

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/plan"
)

// boots lets stacks start in the order of their lanes, and only while there is a core to spare.
type boots struct {
	mu       sync.Mutex
	starting int
	last     time.Time     // when the newest start began
	waiting  []int         // the ranks of lanes
	light    []*plan.Stack // a copy of each has started so quickly that more need not wait
}

// admit waits for the lane's turn. Call done once its stack has started, or has failed to.
func (b *boots) admit(ctx context.Context, stack *plan.Stack, rank int, attempts *company) (done func()) {
	const glance, enoughIdle, quickStart = 50 * time.Millisecond, 0.15, 3 * time.Second
	b.change(func() { b.waiting = append(b.waiting, rank) })
	// The first lanes do not wait to see whether a later one got here before them.
	admitted := rank < runtime.NumCPU()
	for lastFull := time.Now(); !admitted && ctx.Err() == nil; {
		if proc.IdleOver(glance) < enoughIdle {
			lastFull = time.Now()
		}
		b.change(func() {
			admitted = slices.Contains(b.light, stack) ||
				rank == slices.Min(b.waiting) && mayBoot(b.starting, attempts.anyRunning(), time.Since(lastFull), time.Since(b.last))
		})
	}
	b.change(func() {
		b.starting, b.last = b.starting+1, time.Now()
		b.waiting = slices.DeleteFunc(b.waiting, func(other int) bool { return other == rank })
	})
	began := time.Now()
	return func() {
		b.change(func() {
			if b.starting--; time.Since(began) < quickStart && !slices.Contains(b.light, stack) {
				b.light = append(b.light, stack)
			}
		})
	}
}

func (b *boots) change(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}
