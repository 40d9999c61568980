package proc

import (
	"context"
	"slices"
	"sync"
)

// Load follows the processes that Run starts for one piece of work, and their Servers.
type Load struct {
	mu      sync.Mutex
	leaders []int
}

type loadKey struct{}

// WithLoad has Run add its processes to the load.
func WithLoad(ctx context.Context, load *Load) context.Context {
	return context.WithValue(ctx, loadKey{}, load)
}

func (l *Load) add(pids []int) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leaders = append(l.leaders, pids...)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.leaders = slices.DeleteFunc(l.leaders, func(other int) bool { return slices.Contains(pids, other) })
	}
}

// CoresWanted counts the threads of the loads, and of their descendants, that are running or waiting for a core. A load with no
// process counts as one, since it is about to start one. Other programs do not count, however busy they are.
func CoresWanted(loads []*Load) (wanted int) {
	var leaders []int
	for _, load := range loads {
		load.mu.Lock()
		if leaders = append(leaders, load.leaders...); len(load.leaders) == 0 {
			wanted++
		}
		load.mu.Unlock()
	}
	if len(leaders) == 0 {
		return wanted
	}
	return wanted + runnableThreads(leaders)
}
