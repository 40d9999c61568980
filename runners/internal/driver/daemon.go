package driver

import (
	"sync"

	"github.com/confrun/confrun/internal/sys/proc"
)

// Daemon is a tool's warm process, which a build may leave for the later builds and attempts of its run. One of them uses it at
// a time, so that ending it can harm no other.
type Daemon struct {
	Dir       string // a folder of its own, in which the tool finds it
	Processes proc.Daemons

	inUse sync.Mutex
}

// Borrow reports whether the daemon is free. If so, call giveBack. A nil one is never free.
func (d *Daemon) Borrow() (giveBack func(), isFree bool) {
	if d == nil || !d.inUse.TryLock() {
		return nil, false
	}
	return d.inUse.Unlock, true
}

// End ends it, if there is one. Whoever made the Daemon calls this once no suite is used any more.
func (d *Daemon) End() { d.Processes.End() }
