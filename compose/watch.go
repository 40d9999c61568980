package compose

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/confrun/confrun/compose/internal/probe"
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
}

// Watch begins an attempt. It fails if the stack is already lost: Discard it, and Start another.
func (s *Stack) Watch(ctx context.Context) (*Watch, error) {
	w := &Watch{s, ctx, s.broker.logFromNow()}
	if s.lossSoFar() == "" {
		bounded, cancel := context.WithTimeout(ctx, endTime)
		defer cancel()
		if s.record == nil {
			s.lose(ctx, s.reprobe(bounded))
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

// Lost is closed when a service dies, restarts, is paused or is killed for memory. That is for good.
func (w *Watch) Lost() <-chan struct{} { return w.stack.lost }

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
	<-saved
	return s.lossSoFar()
}

// Confirm is for after End, when tests have failed. It also repeats the checks that are too slow for every
// attempt, which alone can show that a broker died in a container that lives on.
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
	return s.lossSoFar()
}

// OutOfMemory names a service that was killed for memory, which is no restart that a test asked for.
func (w *Watch) OutOfMemory() (loss string) {
	ctx, cancel := context.WithTimeout(w.ctx, endTime)
	defer cancel()
	if c, isCompose := w.stack.broker.(*containers); isCompose {
		if event := c.pastEvent(ctx, []string{"oom"}); event != "" {
			return w.stack.plain(fmt.Sprintf("stack %s: %s", w.stack.spec.Name, event))
		}
	}
	return ""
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
		if err == nil {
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
	done := make(chan struct{})
	s.unfollow = func() { cancel(); <-done }
	go func() {
		defer close(done)
		s.lose(ctx, s.broker.follow(ctx))
	}()
}

// lose notes the first loss. What was seen under a context that has ended shows nothing.
func (s *Stack) lose(ctx context.Context, loss string) {
	if loss != "" && ctx.Err() == nil {
		s.loseOnce.Do(func() {
			s.loss = s.plain(fmt.Sprintf("stack %s: %s", s.spec.Name, loss))
			close(s.lost)
		})
	}
}

func (s *Stack) lossSoFar() string {
	select {
	case <-s.lost:
		return s.loss
	default:
		return ""
	}
}
