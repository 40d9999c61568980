package proc

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

const (
	// pipeSize lets a child that floods its output write on while the relay copies. A user's pipes share 64 MiB on Linux.
	pipeSize = 256 << 10
	// largestPipe is the most that a child can have made the pipe hold.
	largestPipe = 1 << 20
)

var devNull = sync.OnceValues(func() (*os.File, error) { return os.OpenFile(os.DevNull, os.O_WRONLY, 0) })

// relay copies a child's output from a pipe to its log. The child never holds the log itself: on
// Linux, opening /dev/stderr opens the file behind it anew, and "> /dev/stderr" would empty it.
type relay struct {
	pipe, log *os.File
	raw       syscall.RawConn // of pipe
	copied    chan struct{}
	lost      atomic.Bool // the log refused a write

	mutex   sync.Mutex // keeps the pieces in order
	buffer  []byte
	stopped bool
	leave   sync.Once
}

// newRelay gives the relay and the child's end of its pipe. A nil log discards the output.
func newRelay(log *os.File) (*relay, *os.File, error) {
	pipe, childEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	if log == nil {
		log, _ = devNull()
	}
	widen(childEnd)
	r := &relay{pipe: pipe, log: log, copied: make(chan struct{}), buffer: make([]byte, 4<<10)}
	r.raw, _ = pipe.SyscallConn() // fails only for a nil file
	go r.copy()
	return r, childEnd, nil
}

func (r *relay) copy() {
	defer close(r.copied)
	for n := 1; n > 0; {
		if r.raw.Read(func(fd uintptr) bool { n = r.move(fd); return n >= 0 }) != nil {
			return
		}
	}
}

// move copies one piece and gives its size: 0 at the end, and less if the pipe is empty for now.
func (r *relay) move(fd uintptr) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.stopped {
		return 0
	}
	n := readWithoutWaiting(fd, r.buffer)
	if n <= 0 {
		return n
	}
	if _, err := r.log.Write(r.buffer[:n]); err != nil {
		r.lost.Store(true)
	}
	if n == len(r.buffer) && n < pipeSize {
		r.buffer = make([]byte, pipeSize)
	}
	return n
}

// flush copies what is in the pipe now. It waits for no more, since a process that escaped may hold
// the pipe open, and go on writing.
func (r *relay) flush() {
	_ = r.raw.Control(func(fd uintptr) { // a closed pipe has been flushed
		for n, left := 1, largestPipe; n > 0 && left > 0; left -= n {
			n = r.move(fd)
		}
	})
}

func (r *relay) drain() {
	_ = r.pipe.SetReadDeadline(time.Now()) // every pipe takes one
	<-r.copied
	r.flush()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.stopped = true
}

// handOver leaves the copying to a process that outlives this program, and ends with the child. It
// reads on when the disk is full, since a pipe with no reader would kill the child.
func (r *relay) handOver(child Handle) {
	r.leave.Do(func() {
		r.drain()
		cmd := exec.Command("/bin/sh", "-c", "cat; exec cat >/dev/null") //nolint:noctx // it ends with the child
		cmd.Stdin, cmd.Stdout, cmd.Dir = r.pipe, r.log, "/"
		cmd.Env = append(cmd.Environ(), child.variable())
		if err := withBrand(child.Mark, func() error { return startInGroup(cmd) }); err != nil {
			fmt.Fprintf(r.log, "confrun: nothing will read this process's output from now on: %v\n", err)
			return
		}
		go func() { _ = cmd.Wait() }()
	})
}

// close returns once all that has been written to the pipe is in the log.
func (r *relay) close() {
	r.leave.Do(r.drain)
	r.pipe.Close()
}

// check adds to a result what the log shows so far.
func (r *relay) check(result *Result, limit int64) {
	result.DiskFull = result.DiskFull || r.lost.Load()
	if info, err := r.log.Stat(); err == nil && info.Mode().IsRegular() {
		result.Flooded = result.Flooded || limit > 0 && info.Size() > limit
		result.DiskFull = result.DiskFull || files.DiskIsFull(r.log.Name())
	}
}
