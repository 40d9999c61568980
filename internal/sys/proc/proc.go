// Package proc runs child processes under a budget and leaves none of them behind.
//
// Each child leads a process group of its own and carries a mark, in its environment and on Linux in a resource
// limit, by which the descendants that left the group are found.
package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// grace is the time between SIGQUIT, on which Go and the JVM print their stacks, and SIGKILL.
	grace = time.Second
	// logPoll bounds how far a flood gets past the log limit.
	logPoll = 20 * time.Millisecond
)

// Spec says what to run.
type Spec struct {
	Argv     []string
	Dir      string
	Env      []string      // NAME=value, on top of os.Environ
	Output   *os.File      // receives the child's stdout and stderr, and must stay open until it ends; nil discards them
	Budget   time.Duration // from the start of the process; 0 for none
	LogLimit int64         // the size that Output may reach; 0 for none
	Registry string        // the folder in which the process is recorded for Sweep; "" for none
	// Daemons, unless it is nil, takes over what has left the process's group, if the process ends by itself.
	Daemons *Daemons
	// Servers, unless it is nil, do the process's work. If it is stopped they are ended first, so that they cannot tidy up after it.
	Servers *Daemons
}

// Result says how a process ended. Where it was stopped, ExitCode and Signal are only the effect.
type Result struct {
	ExitCode  int    // -1 if a signal ended it
	Signal    string // such as "SIGKILL"
	TimedOut  bool
	Flooded   bool // Output passed LogLimit
	DiskFull  bool // Output refused a write or its disk ran out of space, so output may be missing
	Cancelled bool // by the context, or by Kill
	Duration  time.Duration
}

// Stopped reports whether the process was cut short or its output is in doubt.
func (r Result) Stopped() bool { return r.TimedOut || r.Flooded || r.DiskFull || r.Cancelled }

// Process is a started child.
type Process struct {
	Handle Handle // names the process for other programs

	notes  notes
	output *relay
	kill   context.CancelFunc
	done   chan struct{}
	result Result
	forget sync.Once
}

// Run runs a process to its end, and then ends whatever it left. An error means that it could not be
// started. If ctx is already cancelled nothing starts, and the result says Cancelled.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if ctx.Err() != nil {
		return Result{ExitCode: -1, Cancelled: true}, nil //nolint:nilerr // the result says so
	}
	p, err := Start(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	if load, isCounted := ctx.Value(loadKey{}).(*Load); isCounted {
		defer load.add(append(spec.Servers.pids(), p.Handle.PID))()
	}
	return p.Result(), nil
}

// Result waits until the process and all that it left are gone.
func (p *Process) Result() Result {
	<-p.done
	return p.result
}

// Kill ends the process and its descendants with no grace, and waits until they are gone.
func (p *Process) Kill() {
	p.kill()
	<-p.done
}

// Disown takes the process out of the registry, so that it outlives this program and no Sweep ends
// it. Store the Handle first: it is the only way back to the process.
func (p *Process) Disown() {
	p.output.handOver(p.Handle)
	p.forget.Do(p.notes.remove)
}

// Flush returns once Output holds all that the process has written so far.
func (p *Process) Flush() { p.output.flush() }

// Start starts a process and returns at once. The process is stopped when ctx ends.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("there is no command to run")
	}
	handle := Handle{Mark: rand.Text(), Boot: bootID()}
	program, err := LookPath(spec.Argv[0], spec.Dir, spec.Env)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", spec.Argv[0], err)
	}
	cmd := exec.Command(program, spec.Argv[1:]...) //nolint:noctx // supervise ends the whole group
	cmd.Dir = spec.Dir
	cmd.Env = append(append(cmd.Environ(), spec.Env...), handle.variable())
	output, childEnd, err := newRelay(spec.Output)
	if err != nil {
		return nil, fmt.Errorf("cannot keep the output of %s: %w", spec.Argv[0], err)
	}
	defer childEnd.Close()
	cmd.Stdout, cmd.Stderr = childEnd, childEnd
	notes, err := newNotes(spec.Registry, handle.Mark)
	if err != nil {
		output.close()
		return nil, fmt.Errorf("cannot record the process %s for clean-up: %w", spec.Argv[0], err)
	}
	if err := withBrand(handle.Mark, func() error { return startInGroup(cmd) }); err != nil {
		output.close()
		notes.remove()
		return nil, fmt.Errorf("cannot start %s: %w", spec.Argv[0], err)
	}
	started := time.Now()
	leader, _ := inspect(cmd.Process.Pid)
	handle.PID, handle.Started = cmd.Process.Pid, leader.started
	notes.write(handle)

	killed, kill := context.WithCancel(context.Background())
	p := &Process{Handle: handle, notes: notes, output: output, kill: kill, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer kill()
		p.result = p.supervise(spec, ctx.Done(), killed.Done())
		p.result.Duration = time.Since(started)
		p.finish(cmd, spec)
	}()
	return p, nil
}

// supervise returns when the leader has exited or has to be killed. It never reaps the leader: until
// then its id cannot be reused, so signalling its group is safe.
func (p *Process) supervise(spec Spec, cancelled, killed <-chan struct{}) (result Result) {
	pid := p.Handle.PID
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		awaitExit(pid)
	}()
	var budget, poll, graceOver <-chan time.Time
	if spec.Budget != 0 {
		budget = time.After(spec.Budget)
	}
	if spec.LogLimit > 0 {
		poll = time.Tick(logPoll)
	}
	for {
		select {
		case <-exited:
			return result
		case <-graceOver:
			return result
		case <-killed:
			result.Cancelled = true
			return result
		case <-poll:
			if p.output.check(&result, spec.LogLimit); result.Flooded || result.DiskFull {
				return result
			}
			continue
		case <-budget:
			result.TimedOut = true
		case <-cancelled:
			result.Cancelled, cancelled, budget = true, nil, nil
		}
		if graceOver == nil {
			signalGroup(pid, syscall.SIGQUIT)
			graceOver = time.After(grace)
		}
	}
}

func (p *Process) finish(cmd *exec.Cmd, spec Spec) {
	if spec.Servers != nil && p.result.Stopped() {
		spec.Servers.End()
	}
	if spec.Daemons != nil && !p.result.Stopped() {
		defer spec.Daemons.add(p)
	} else {
		_, err := p.Handle.Kill()
		defer p.dropNotes(err)
	}
	signalGroup(p.Handle.PID, syscall.SIGKILL) // for a system that shows no processes to end
	_ = cmd.Wait()                             // all that it can say is in ProcessState
	p.result.ExitCode, p.result.Signal = cmd.ProcessState.ExitCode(), signalOf(cmd.ProcessState)
	p.output.close()
	p.output.check(&p.result, spec.LogLimit)
}

// dropNotes takes the error with which the descendants were killed.
func (p *Process) dropNotes(err error) {
	if err != nil {
		p.forget.Do(p.notes.release) // a later Sweep tries again
		return
	}
	p.forget.Do(p.notes.remove)
}
