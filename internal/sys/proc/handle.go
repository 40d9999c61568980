package proc

import (
	"fmt"
	"os"
	"time"
)

// killTimeout is how long a killed process may take to go, as one that is writing to a slow disk does.
const killTimeout = 5 * time.Second

// Handle names a process and its descendants in a way that a reused process id cannot match. It may
// be stored as JSON.
type Handle struct {
	Mark    string `json:"mark"`
	Boot    string `json:"boot"`
	PID     int    `json:"pid"`
	Started uint64 `json:"started"` // in the system's own unit
}

// process is one row of the system's process table.
type process struct {
	pid, parent, group int
	started            uint64
	dead               bool // it has exited and waits to be reaped
}

// variable has the mark in its name, so that a nested confrun adds its own and keeps the outer one.
func (h Handle) variable() string { return "CONFRUN_PROCESS_" + h.Mark + "=1" }

// Alive reports whether the process itself is still running.
func (h Handle) Alive() bool {
	p, found := inspect(h.PID)
	return found && h.isLeader(p) && !p.dead
}

func (h Handle) isLeader(p process) bool {
	return p.pid == h.PID && p.started == h.Started && h.Boot == bootID()
}

// Kill ends the process and its descendants, if any still run, and counts them. It goes on until a look at
// the process table finds none, since one may fork meanwhile.
func (h Handle) Kill() (ended int, err error) {
	known := map[int]uint64{}
	deadline := time.Now().Add(killTimeout)
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 50*time.Millisecond) {
		members := h.members(known)
		if len(members) == 0 {
			return len(known), nil
		}
		if time.Now().After(deadline) {
			return len(known) - len(members), fmt.Errorf("process %d outlived SIGKILL", members[0].pid)
		}
		for _, p := range members {
			known[p.pid] = p.started
			p.kill()
		}
		time.Sleep(pause)
	}
}

// members lists the live processes that are the leader, carry the mark or are known from an earlier
// look, and then their children and groups.
func (h Handle) members(known map[int]uint64) []process {
	if h.Mark == "" || h.Boot != "" && h.Boot != bootID() {
		return nil
	}
	var queue []process
	followers := map[int][]process{}
	for _, p := range table() {
		if p.started < h.Started || p.pid == os.Getpid() {
			continue
		}
		started, seen := known[p.pid]
		if h.isLeader(p) || seen && started == p.started || !p.dead && (hasBrand(p, h.Mark) || hasVariable(p.pid, h.variable())) {
			queue = append(queue, p)
		}
		followers[p.parent] = append(followers[p.parent], p)
		followers[p.group] = append(followers[p.group], p)
	}
	var members []process
	visited := map[int]bool{}
	for i := 0; i < len(queue); i++ {
		p := queue[i]
		if visited[p.pid] {
			continue
		}
		visited[p.pid] = true
		queue = append(queue, followers[p.pid]...)
		if h.PID > 0 && p.group == h.PID { // one of ours is in it, so it is still the leader's group
			queue = append(queue, followers[h.PID]...)
			delete(followers, h.PID)
		}
		if !p.dead {
			members = append(members, p)
		}
	}
	return members
}

// kill takes hold of the id first, which on Linux pins the process, and then checks whose it is.
func (p process) kill() {
	held, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	if now, found := inspect(p.pid); found && now.started == p.started {
		_ = held.Kill() // the next look at the table tells whether it worked
	}
	_ = held.Release()
}
