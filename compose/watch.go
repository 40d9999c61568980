package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/internal/probe"
)

const (
	// noticeTime is how long the engine may take to notice a death that a probe has already seen.
	noticeTime = 5 * time.Second
	// watchTimeout bounds each of the questions that a Watch asks.
	watchTimeout = time.Minute
)

// Watch follows a stack through one attempt. A stack may have several at once.
type Watch struct {
	stack *Stack
	ctx   context.Context
	began time.Time
	logs  []kind.Log
	from  []int64 // the position in each of the logs when the attempt began
}

// Watch begins an attempt. It fails if the stack is already lost: Discard it, and Start another.
func (s *Stack) Watch(ctx context.Context) (*Watch, error) {
	w := &Watch{stack: s, ctx: ctx, began: time.Now()}
	w.logs, _ = s.broker.Logs("")
	for _, log := range w.logs {
		w.from = append(w.from, log.Now())
	}
	if s.isExternal() {
		w.ask(s.lost, s.reprobe)
		w.ask(s.lost, func(ctx context.Context) string { return s.refusal(ctx, s.leftToTests.Load()) })
	}
	if loss := w.ask(s.lost, s.broker.Stopped); loss != "" {
		return nil, errors.New(loss)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return w, nil
}

// ask looks for a loss unless the latch has one already, and gives what the latch has afterwards.
func (w *Watch) ask(l *latch, find func(context.Context) string) string {
	if l.reason() == "" && w.ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(w.ctx, watchTimeout)
		defer cancel()
		w.stack.note(w.ctx, find(ctx), l, w.stack.lost)
	}
	return l.reason()
}

// Lost is closed for good when a service dies, restarts, is paused, runs out of memory or raises an alarm.
func (w *Watch) Lost() <-chan struct{} { return w.stack.lost.set }

// Harmed is Lost for tests that restart their broker: it is closed only for lack of memory or an alarm.
func (w *Watch) Harmed() <-chan struct{} { return w.stack.harmed.set }

// End says how the stack was lost, or gives "" if it is whole. It writes what the broker logged during
// the attempt to a file, unless the path is "" or the stack was already running.
func (w *Watch) End(brokerLogPath string) (loss string) {
	s := w.stack
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), watchTimeout)
	defer cancel()
	var saving sync.WaitGroup
	defer saving.Wait()
	if !s.isExternal() && brokerLogPath != "" {
		saving.Go(func() { w.saveLogs(ctx, brokerLogPath) })
	}
	// Tests fail from a death sooner than word of it comes, and that failure must not be theirs.
	if w.ask(s.lost, s.reprobe) == "" {
		s.lose(context.Background(), s.broker.Audit(ctx, s.checks)) // even after a cancel, or a lost stack could be kept
	}
	if s.lost.reason() == "" {
		s.harm(context.Background(), s.loggedAlarm(ctx))
	}
	return s.lost.reason()
}

// Confirm is for after End, when tests have failed. It repeats the checks that are too slow for every
// attempt, which alone can show that a broker died in a container that lives on. It also asks that a broker
// that answers still serves, or the failure may be the broker's own.
func (w *Watch) Confirm() (loss string) {
	s := w.stack
	for _, check := range s.checks {
		w.ask(s.lost, func(ctx context.Context) string {
			if check.Confirm == nil || s.isExternal() || check.Confirm(ctx) == nil {
				return ""
			}
			return s.silence(ctx, check, check.Confirm(ctx)) // a busy broker may miss one
		})
	}
	// Tests that formed their cluster may have taken it apart again.
	return w.ask(s.lost, func(ctx context.Context) string { return s.refusal(ctx, s.formedByTests.Load()) })
}

// Harm is for after End, when tests may restart their broker. It gives the losses that no restart
// explains: a kill for lack of memory, or an alarm.
func (w *Watch) Harm() (loss string) {
	s := w.stack
	w.ask(s.harmed, s.loggedAlarm)
	for _, check := range s.amqpChecks() {
		w.ask(s.harmed, func(ctx context.Context) string { return alarmIn(check.Name, check.Run(ctx)) })
	}
	return cmp.Or(s.harmed.reason(), w.OutOfMemory())
}

// OutOfMemory names a service that was killed for lack of memory, which is no restart that a test asked
// for. If the engine's events were not followed throughout, it says that it cannot tell.
func (w *Watch) OutOfMemory() (loss string) {
	s := w.stack
	if s.services == nil {
		return ""
	}
	return w.ask(s.harmed, func(ctx context.Context) string { return s.services.OutOfMemory(ctx, w.began) })
}

func (w *Watch) saveLogs(ctx context.Context, path string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	file, err := os.Create(path)
	if err != nil {
		w.stack.notify("cannot save the broker's log: %v", err)
		return
	}
	defer file.Close()
	for i, log := range w.logs {
		end := &kind.Tail{Limit: kind.MaxLogBytes}
		if err := log.Read(ctx, kind.Window{From: w.from[i], Lines: kind.MaxLogLines}, end); err != nil {
			fmt.Fprintf(end, "cannot read the log: %v\n", err)
		}
		if log.Service != "" {
			fmt.Fprintf(file, "==> %s <==\n", log.Service)
		}
		fmt.Fprint(file, end)
	}
}

// reprobe repeats the checks that a dead broker fails. For a stack that is already running they are
// all there is to go by, so each of its checks is repeated.
func (s *Stack) reprobe(ctx context.Context) string {
	for _, check := range s.checks {
		if !check.Quick && !s.isExternal() {
			continue
		}
		err := check.Run(ctx)
		if errors.Is(err, probe.ErrSilent) && s.broker.Stopped(ctx) == "" {
			err = check.Run(ctx)
		}
		if alarm := alarmIn(check.Name, err); alarm != "" {
			return alarm
		}
		// Tests that passed may leave a broker as they like, so only Confirm asks that it still serves.
		if probe.Answered(err) {
			continue
		}
		if !s.isExternal() {
			if loss := kind.AwaitStopped(ctx, s.broker, noticeTime); loss != "" {
				return loss
			}
		}
		return s.silence(ctx, check, err)
	}
	return ""
}

// refusal names a broker that answers and would not do a test's work.
func (s *Stack) refusal(ctx context.Context, mayBeUnformed bool) string {
	for _, check := range s.checks {
		if !check.Quick {
			continue
		}
		if refusal, refuses := errors.AsType[probe.NotServing](check.Run(ctx)); refuses && (!refusal.Unformed || !mayBeUnformed) {
			return fmt.Sprintf("the broker does not serve: %s: %v", check.Name, refusal)
		}
	}
	return ""
}

// silence describes a check's failure, or gives "" for none.
func (s *Stack) silence(ctx context.Context, check kind.Check, err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("the broker stopped answering: %s: %v%s", check.Name, err, s.lastLines(ctx, check.Service))
}

func (s *Stack) startFollowing(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var following sync.WaitGroup
	s.unfollow = func() { cancel(); following.Wait() }
	following.Go(func() {
		s.broker.Follow(ctx, s.checks, func(loss string) { s.lose(ctx, loss) }, func(loss string) { s.harm(ctx, loss) })
	})
	following.Go(func() { s.followForming(ctx) })
	s.followAlarms(ctx, &following)
}

func (s *Stack) lose(ctx context.Context, loss string) { s.note(ctx, loss, s.lost) }

// harm notes a loss that counts even where tests restart their broker.
func (s *Stack) harm(ctx context.Context, loss string) { s.note(ctx, loss, s.harmed, s.lost) }

// note keeps the first loss. What was seen under a context that has ended shows nothing.
func (s *Stack) note(ctx context.Context, loss string, latches ...*latch) {
	if loss == "" || ctx.Err() != nil {
		return
	}
	for _, l := range latches {
		l.once.Do(func() {
			l.text = s.sanitise(fmt.Sprintf("stack %s: %s", s.copy.Spec.Name, loss))
			close(l.set)
		})
	}
}

// latch keeps the first reason that it is given.
type latch struct {
	set  chan struct{}
	text string // written before set is closed
	once sync.Once
}

func newLatch() *latch { return &latch{set: make(chan struct{})} }

func (l *latch) reason() string {
	select {
	case <-l.set:
		return l.text
	default:
		return ""
	}
}
