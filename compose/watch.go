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
	"github.com/confrun/confrun/compose/internal/wait"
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

	before           *outage // the latest when the attempt began
	outage, unprobed string
	end              sync.Once
}

// Watch begins an attempt. It fails if the stack is already lost or damaged: Discard it, and Start another.
func (s *Stack) Watch(ctx context.Context) (*Watch, error) {
	w := &Watch{stack: s, ctx: ctx, began: time.Now()}
	w.logs, _ = s.broker.Logs("")
	for _, log := range w.logs {
		w.from = append(w.from, log.Now())
	}
	if s.isExternal() {
		w.ask(s.lost, s.reprobe)
		w.ask(s.lost, func(ctx context.Context) error { return s.refusal(ctx, s.leftToTests.Load()) })
	}
	w.ask(s.lost, s.broker.Stopped)
	if err := cmp.Or(context.Cause(s.lost), context.Cause(s.worn), ctx.Err()); err != nil {
		return nil, err
	}
	for _, g := range s.guesses {
		_ = g.try(ctx) // one that was too slow for the start may be there now
	}
	if why := s.blindSpot(); why != nil {
		w.unprobed = s.describe(why)
	}
	w.before = s.latestOutage.Load()
	s.watches.Add(1)
	return w, nil
}

// ask records the loss that find gives, unless the latch already has one. It gives the latch's loss, or "".
func (w *Watch) ask(l latch, find func(context.Context) error) string {
	if l.Err() == nil && w.ctx.Err() == nil {
		ctx, cancel := wait.WithAwakeTimeout(w.ctx, watchTimeout, nil)
		defer cancel()
		w.stack.report(w.ctx, l, find(ctx))
	}
	return l.reason()
}

// Lost is closed for good when a service dies, restarts, is paused, runs out of memory, raises an alarm or stays away.
func (w *Watch) Lost() <-chan struct{} { return w.stack.lost.Done() }

// Harmed is Lost for tests that restart their broker: it is closed only for lack of memory or an alarm.
func (w *Watch) Harmed() <-chan struct{} { return w.stack.harmed.Done() }

// End says how the stack was lost, or gives "" if it was not. It writes what the broker logged during
// the attempt to a file, unless the path is "" or the stack was already running.
func (w *Watch) End(brokerLogPath string) (loss string) {
	s := w.stack
	ctx, cancel := wait.WithAwakeTimeout(context.WithoutCancel(w.ctx), watchTimeout, nil)
	defer cancel()
	var saving sync.WaitGroup
	defer saving.Wait()
	if !s.isExternal() && brokerLogPath != "" {
		saving.Go(func() { w.saveLogs(ctx, brokerLogPath) })
	}
	// Tests can fail from a broker's death before the engine reports it, and must not be blamed for that.
	audit := s.broker.Stopped
	if s.services != nil {
		audit = func(ctx context.Context) error { return s.services.Audit(ctx, s.checks) }
	}
	w.ask(s.lost, s.reprobe)
	w.end.Do(func() {
		s.watches.Add(-1)
		if latest := s.latestOutage.Load(); latest != w.before {
			w.outage = latest.reason
		}
	})
	if s.lost.Err() == nil {
		s.report(context.Background(), s.lost, audit(ctx)) // even after a cancel, or a lost stack could be kept
	}
	if s.lost.Err() == nil {
		s.report(context.Background(), s.harmed, s.loggedAlarm(ctx))
	}
	return s.lost.reason()
}

// Confirm is for after End, when tests have failed or skipped. It repeats the checks that are too slow for every
// attempt, which alone can show that a broker died in a container that lives on. It also asks that a broker
// that answers still serves, or the failure may be the broker's own.
func (w *Watch) Confirm() (loss string) {
	s := w.stack
	confirm := func(check kind.Check, run func(context.Context) error) {
		w.ask(s.lost, func(ctx context.Context) error {
			if run(ctx) == nil {
				return nil
			}
			return s.notAnswering(ctx, check, run(ctx)) // a busy broker may miss one
		})
	}
	for _, check := range s.checks {
		if check.Confirm != nil && !s.isExternal() {
			confirm(check, check.Confirm)
		}
	}
	for _, check := range s.passedGuesses() {
		confirm(check, check.Run)
	}
	// Tests that formed their cluster may have taken it apart again.
	return w.ask(s.lost, func(ctx context.Context) error { return s.refusal(ctx, s.formedByTests.Load()) })
}

// Harm is for after End, when tests may restart their broker. It gives the losses that no restart
// explains: a kill for lack of memory, or an alarm.
func (w *Watch) Harm() (loss string) {
	s := w.stack
	w.ask(s.harmed, s.loggedAlarm)
	for _, check := range s.amqpChecks() {
		w.ask(s.harmed, func(ctx context.Context) error { return alarmIn(check.Name, check.Run(ctx)) })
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
	return w.ask(s.harmed, func(ctx context.Context) error { return s.services.OutOfMemory(ctx, w.began) })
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
func (s *Stack) reprobe(ctx context.Context) error {
	for _, check := range s.checks {
		if !check.Quick && !s.isExternal() {
			continue
		}
		err := check.Run(ctx)
		if errors.Is(err, probe.ErrSilent) && s.broker.Stopped(ctx) == nil {
			err = check.Run(ctx)
		}
		if alarm := alarmIn(check.Name, err); alarm != nil {
			return alarm
		}
		// Tests that passed may leave a broker as they like, so only Confirm asks that it still serves.
		if probe.Answered(err) {
			continue
		}
		if loss := s.awaitReturn(ctx, check, err); loss != nil {
			return loss
		}
	}
	return nil
}

// awaitReturn gives a broker that did not answer a short time to come back, and the engine time to say why it has not.
func (s *Stack) awaitReturn(ctx context.Context, check kind.Check, err error) error {
	soon, cancel := wait.WithAwakeTimeout(ctx, noticeTime, nil)
	defer cancel()
	for again := true; again; again = wait.For(soon, slowPoll) {
		if loss := s.broker.Stopped(ctx); loss != nil {
			return loss
		}
		if probe.Answered(check.Run(soon)) {
			s.noteOutage(ctx, fmt.Errorf("the broker stopped answering for a while: %s: %w", check.Name, err))
			return nil
		}
	}
	return s.notAnswering(ctx, check, err)
}

// refusal names a broker that answers and would not do a test's work.
func (s *Stack) refusal(ctx context.Context, mayBeUnformed bool) error {
	for _, check := range s.checks {
		if !check.Quick {
			continue
		}
		if refusal, refuses := errors.AsType[probe.NotServing](check.Run(ctx)); refuses && (!refusal.Unformed || !mayBeUnformed) {
			return fmt.Errorf("the broker does not serve: %s: %w", check.Name, refusal)
		}
	}
	return nil
}

// notAnswering describes a check's failure, or gives nil for none.
func (s *Stack) notAnswering(ctx context.Context, check kind.Check, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the broker stopped answering: %s: %w%s", check.Name, err, s.lastLines(ctx, check.Service))
}

func (s *Stack) startFollowing(ctx context.Context) {
	s.isReady.Store(true)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var following sync.WaitGroup
	s.stopFollowing = func() { cancel(); following.Wait() }
	following.Go(func() {
		s.broker.Follow(ctx, func(loss error) { s.report(ctx, s.lost, loss) }, func(loss error) { s.report(ctx, s.harmed, loss) })
	})
	following.Go(func() { s.followForming(ctx) })
	s.followAlarms(ctx, &following)
	s.startPulses(ctx, &following)
}

// report sets a latch, unless the loss is nil. It ignores what was seen under a context that has ended, since
// the cancellation may have caused it.
func (s *Stack) report(ctx context.Context, l latch, loss error) {
	if kind.IsDamage(loss) {
		l = s.worn
	}
	if loss != nil && ctx.Err() == nil {
		l.set(errors.New(s.describe(loss)))
	}
}

// latch keeps the first loss that it or its parent is given, as the cause of its context.
type latch struct {
	context.Context
	set context.CancelCauseFunc
}

func (l latch) reason() string {
	if loss := context.Cause(l); loss != nil {
		return loss.Error()
	}
	return ""
}
