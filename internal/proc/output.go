package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// pipeSize keeps a flood from waiting for each turn of the copy. A user's pipes share 64 MiB on Linux.
	pipeSize = 256 << 10
	// largestPipe is the most that a child can have made the pipe hold.
	largestPipe = 1 << 20
)

// relay copies a child's output from a pipe to its log. The child never holds the log itself: on
// Linux, opening /dev/stderr opens the file behind it anew, and "> /dev/stderr" would empty it.
// A nil relay does nothing.
type relay struct {
	pipe, log *os.File
	copied    chan struct{}
	lost      atomic.Bool // the log refused a write
	leave     sync.Once
}

// newRelay gives the relay and the child's end of its pipe. The caller may close log at once.
func newRelay(log *os.File) (*relay, *os.File, error) {
	own, err := duplicate(log)
	if err != nil {
		return nil, nil, err
	}
	pipe, childEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, own.Close())
	}
	widen(childEnd)
	r := &relay{pipe: pipe, log: own, copied: make(chan struct{})}
	go r.copy()
	return r, childEnd, nil
}

func (r *relay) copy() {
	defer close(r.copied)
	buffer := make([]byte, 4<<10)
	for {
		n, err := r.pipe.Read(buffer)
		if r.write(buffer[:n]); err != nil {
			break
		}
		if n == len(buffer) && n < pipeSize {
			buffer = make([]byte, pipeSize)
		}
	}
	// A process that escaped may hold the pipe open, and go on writing, so take only what is there now.
	for left := largestPipe; left > 0; {
		n := readWithoutWaiting(r.pipe, buffer)
		if n <= 0 {
			return
		}
		r.write(buffer[:n])
		left -= n
	}
}

func (r *relay) write(data []byte) {
	if _, err := r.log.Write(data); err != nil && len(data) > 0 {
		r.lost.Store(true)
	}
}

// stop returns once all that has been written to the pipe is in the log.
func (r *relay) stop() {
	if r != nil {
		r.leave.Do(r.drain)
	}
}

func (r *relay) drain() {
	_ = r.pipe.SetReadDeadline(time.Now()) // every pipe takes one
	<-r.copied
}

// handOver leaves the copying to a process that outlives this program, and ends with the child. It
// reads on when the disk is full, since a pipe with no reader would kill the child.
func (r *relay) handOver(child Handle) {
	if r == nil {
		return
	}
	r.leave.Do(func() {
		r.drain()
		cmd := exec.Command("/bin/sh", "-c", "cat; exec cat >/dev/null") //nolint:noctx // it ends with the child
		cmd.Stdin, cmd.Stdout, cmd.Dir = r.pipe, r.log, "/"
		cmd.Env = append(cmd.Environ(), child.variable())
		if err := startInGroup(cmd); err != nil {
			fmt.Fprintf(r.log, "confrun: nothing will read this process's output from now on: %v\n", err)
			return
		}
		go func() { _ = cmd.Wait() }()
	})
}

func (r *relay) close() {
	if r != nil {
		r.stop()
		_, _ = r.pipe.Close(), r.log.Close()
	}
}

// check adds to a result what the log shows so far.
func (r *relay) check(result *Result, limit int64) {
	if r == nil {
		return
	}
	result.DiskFull = result.DiskFull || r.lost.Load()
	if info, err := r.log.Stat(); err == nil && info.Mode().IsRegular() {
		result.Flooded = result.Flooded || limit > 0 && info.Size() > limit
		result.DiskFull = result.DiskFull || diskFull(r.log)
	}
}
