package proc

import "sync"

// Daemons holds what some processes have left running on purpose. Those stay in the registry, so that a Sweep ends them
// if this program is killed.
type Daemons struct {
	mu       sync.Mutex
	starters []*Process
}

func (d *Daemons) add(starter *Process) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.starters = append(d.starters, starter)
}

// pids lists those that are alive. A nil Daemons has none.
func (d *Daemons) pids() (pids []int) {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, starter := range d.starters {
		for _, member := range starter.Handle.members(nil) {
			pids = append(pids, member.pid)
		}
	}
	return pids
}

// End ends them all, and waits until they are gone.
func (d *Daemons) End() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, starter := range d.starters {
		_, err := starter.Handle.Kill()
		starter.dropNotes(err)
	}
	d.starters = nil
}
