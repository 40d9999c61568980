package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/confrun/confrun/internal/probe"
)

const (
	// noticeTime is how long the engine may take to notice a death that a probe has already seen.
	noticeTime = 5 * time.Second
	endTime    = time.Minute
	// One attempt's share of each service's log is cut to its end.
	maxLogLines = 20_000
	maxLogBytes = 4 << 20
)

// Watch follows a stack through one attempt. A stack may have several at once.
type Watch struct {
	stack    *Stack
	ctx      context.Context
	writeLog func(context.Context, io.Writer)
	gap      *gap // the latest when the attempt began
}

// Watch begins an attempt. It fails if the stack is already lost: Discard it, and Start another.
func (s *Stack) Watch(ctx context.Context) (*Watch, error) {
	w := &Watch{s, ctx, s.broker.logFromNow(), s.gap.Load()}
	if s.lossSoFar() == "" {
		bounded, cancel := context.WithTimeout(ctx, endTime)
		defer cancel()
		if s.record == nil {
			s.lose(ctx, cmp.Or(s.reprobe(bounded), s.refusal(bounded, s.leftToTests.Load())))
		}
		s.lose(ctx, s.broker.trouble(bounded))
	}
	if loss := s.lossSoFar(); loss != "" {
		return nil, errors.New(loss)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return w, nil
}

// Lost is closed when a service dies, restarts, is paused, is killed for memory or raises an alarm. That is for good.
func (w *Watch) Lost() <-chan struct{} { return w.stack.lost.set }

// Harmed is Lost for tests that restart their broker: only a kill for memory or an alarm closes it.
func (w *Watch) Harmed() <-chan struct{} { return w.stack.harmed.set }

// End says how the stack was lost, or gives "" if it is whole. It writes what the broker logged during
// the attempt to a file, unless the path is "" or the stack was already running.
func (w *Watch) End(brokerLogPath string) (loss string) {
	s := w.stack
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), endTime)
	defer cancel()
	saved := make(chan struct{})
	go func() {
		defer close(saved)
		if s.record != nil && brokerLogPath != "" {
			w.saveLog(ctx, brokerLogPath)
		}
	}()
	// Tests fail from a death sooner than word of it comes, and that failure must not be theirs.
	if s.lossSoFar() == "" && w.ctx.Err() == nil {
		s.lose(w.ctx, s.reprobe(ctx))
	}
	if s.lossSoFar() == "" {
		s.lose(context.Background(), s.broker.audit(ctx, s.checks))
	}
	if s.lossSoFar() == "" {
		s.harm(context.Background(), s.loggedAlarm(ctx))
	}
	<-saved
	return s.lossSoFar()
}

// Confirm is for after End, when tests have failed. It also repeats the checks that are too slow for every
// attempt, which alone can show that a broker died in a container that lives on. And now a broker that
// answers must also serve, or the failure may be its own.
func (w *Watch) Confirm() (loss string) {
	s := w.stack
	ctx, cancel := context.WithTimeout(w.ctx, endTime)
	defer cancel()
	for _, one := range s.checks {
		if one.slow == nil || s.record == nil || s.lossSoFar() != "" || one.slow(ctx) == nil {
			continue
		}
		if err := one.slow(ctx); err != nil { // a busy broker may miss one
			s.lose(w.ctx, s.silence(ctx, one, err))
		}
	}
	if s.lossSoFar() == "" {
		// Tests that formed their cluster may have taken it apart again.
		s.lose(w.ctx, s.refusal(ctx, s.formedByTests.Load()))
	}
	return s.lossSoFar()
}

// Harm is for after End, when tests may restart their broker. It gives the losses that no restart
// explains: a kill for memory, or an alarm.
func (w *Watch) Harm() (loss string) {
	s := w.stack
	ctx, cancel := context.WithTimeout(w.ctx, endTime)
	defer cancel()
	s.harm(w.ctx, s.loggedAlarm(ctx))
	s.harm(w.ctx, s.presentAlarm(ctx))
	return cmp.Or(s.harmed.reason(), w.OutOfMemory())
}

// OutOfMemory names a service that was killed for memory, which is no restart that a test asked for. If
// the engine's events were not followed throughout, it says that it cannot tell.
func (w *Watch) OutOfMemory() (loss string) {
	s := w.stack
	ctx, cancel := context.WithTimeout(w.ctx, endTime)
	defer cancel()
	c, isCompose := s.broker.(*containers)
	if !isCompose {
		return ""
	}
	event, err := c.pastEvent(ctx, []string{"oom"})
	if latest := s.gap.Load(); latest != w.gap {
		err = latest.cause
	}
	s.harm(w.ctx, cmp.Or(event, unknown(err)))
	return s.harmed.reason()
}

func (w *Watch) saveLog(ctx context.Context, path string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	file, err := os.Create(path)
	if err != nil {
		w.stack.notify("cannot save the broker's log: %v", err)
		return
	}
	defer file.Close()
	w.writeLog(ctx, file)
}

// reprobe repeats the checks that a dead broker fails. For a stack that is already running they are
// all there is to go by, so each of its checks is repeated.
func (s *Stack) reprobe(ctx context.Context) string {
	for _, one := range s.checks {
		if !one.live && s.record != nil {
			continue
		}
		err := one.run(ctx)
		if errors.Is(err, probe.ErrSilent) && s.broker.trouble(ctx) == "" {
			err = one.run(ctx)
		}
		if alarm := alarmIn(one, err); alarm != "" {
			return alarm
		}
		// Tests that passed may leave a broker as they like, so only Confirm asks that it still serves.
		if _, answers := errors.AsType[probe.NotServing](err); err == nil || answers {
			continue
		}
		if s.record != nil {
			if trouble := awaitTrouble(ctx, s.broker, noticeTime); trouble != "" {
				return trouble
			}
		}
		return s.silence(ctx, one, err)
	}
	return ""
}

// refusal names a broker that answers and would not do a test's work.
func (s *Stack) refusal(ctx context.Context, mayBeUnformed bool) string {
	for _, one := range s.checks {
		if !one.live {
			continue
		}
		if refusal, refuses := errors.AsType[probe.NotServing](one.run(ctx)); refuses && (!refusal.Unformed || !mayBeUnformed) {
			return fmt.Sprintf("the broker does not serve: %s: %v", one.name, refusal)
		}
	}
	return ""
}

func (s *Stack) silence(ctx context.Context, failed check, err error) string {
	return fmt.Sprintf("the broker stopped answering: %s: %v%s", failed.name, err, s.broker.lastLines(ctx, failed.service))
}

func awaitTrouble(ctx context.Context, b broker, patience time.Duration) string {
	for deadline := time.Now().Add(patience); ; {
		if trouble := b.trouble(ctx); trouble != "" || time.Now().After(deadline) || !pause(ctx, 20*time.Millisecond) {
			return trouble
		}
	}
}

func (s *Stack) startFollowing(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var following sync.WaitGroup
	s.unfollow = func() { cancel(); following.Wait() }
	following.Go(func() { s.lose(ctx, s.broker.follow(ctx)) })
	following.Go(func() { s.followAlarms(ctx) })
	following.Go(func() { s.followForming(ctx) })
}

// lose notes the first loss. What was seen under a context that has ended shows nothing.
func (s *Stack) lose(ctx context.Context, loss string) { s.note(ctx, loss, s.lost) }

// harm notes a loss that counts even where tests restart their broker.
func (s *Stack) harm(ctx context.Context, loss string) { s.note(ctx, loss, s.harmed, s.lost) }

func (s *Stack) note(ctx context.Context, loss string, latches ...*latch) {
	if loss == "" || ctx.Err() != nil {
		return
	}
	for _, l := range latches {
		l.once.Do(func() {
			l.text = s.plain(fmt.Sprintf("stack %s: %s", s.spec.Name, loss))
			close(l.set)
		})
	}
}

func (s *Stack) lossSoFar() string { return s.lost.reason() }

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
