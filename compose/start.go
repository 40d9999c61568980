package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/confrun/confrun/plan"
)

// StartError says why a stack did not become ready. The first line of its text is the cause; a
// service's last lines may follow.
type StartError struct {
	Stack        string
	Blocked      bool // a requirement was checked and is absent
	PastRequires bool // every requirement was checked and is present

	message string
	cause   error
}

func (e *StartError) Error() string { return e.message }

// Unwrap gives the context's error if the start was cancelled.
func (e *StartError) Unwrap() error { return e.cause }

// absent is a requirement that was checked and is not there.
type absent struct{ error }

// Start checks a stack's requirements, waits for its turn at what it cannot share, starts it or takes
// over a kept copy, and returns when it is ready. Each call gives a copy of its own, or waits until
// the earlier one is released. On an error, which is a *StartError, nothing is left.
func (h *Host) Start(ctx context.Context, spec *plan.Stack) (*Stack, error) {
	s := &Stack{host: h, spec: spec, lost: newLatch(), harmed: newLatch()}
	s.broker = &external{s}
	err := s.checkRequires(ctx)
	failure := &StartError{Stack: spec.Name, PastRequires: err == nil}
	if err == nil {
		switch {
		case spec.NeedsDocker():
			err = s.startContainers(ctx)
		case len(spec.Process) > 0:
			err = s.startProcess(ctx)
		default:
			err = s.reachExternal(ctx)
		}
	}
	if err == nil {
		_, err = s.Env(nil)
	}
	if err == nil && ctx.Err() == nil {
		s.startFollowing(ctx)
		return s, nil
	}
	if failure.cause = ctx.Err(); failure.cause != nil {
		err = errors.New("the start was interrupted")
	}
	_, failure.Blocked = errors.AsType[absent](err)
	failure.message = s.plain(fmt.Sprintf("stack %s: %v", spec.Name, errors.Join(err, s.Discard(ctx))))
	return nil, failure
}

func (s *Stack) checkRequires(ctx context.Context) error {
	requires := s.spec.Requires
	var unset []string
	for _, name := range requires.Env {
		if os.Getenv(name) == "" {
			unset = append(unset, name)
		}
	}
	if len(unset) > 0 {
		return absent{fmt.Errorf("it requires %s, unset or empty here", strings.Join(unset, " and "))}
	}
	if len(requires.Command) == 0 {
		return nil
	}
	timeout := cmp.Or(requires.Timeout, 30*time.Second)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := s.run(ctx, command{argv: requires.Command})
	exit, exited := errors.AsType[*exitError](err)
	switch {
	case err == nil:
		return nil
	// 124 is how `timeout` says that it stopped the command, and a shell reports a signal as 128 and its number.
	case exited && exit.signal == "" && exit.code != 124 && (exit.code <= 128 || exit.code > 192):
		return absent{fmt.Errorf("it requires a command that fails here: %w", err)}
	case ctx.Err() != nil:
		return fmt.Errorf("its requirement is unchecked, since `%s` gave no answer within %s: run it again, or raise requires.timeout", strings.Join(requires.Command, " "), timeout)
	}
	return fmt.Errorf("its requirement is unchecked: %w", err)
}

// takeTurn waits until no other stack of this user has any of the things.
func (s *Stack) takeTurn(ctx context.Context, things []string) error {
	turn, err := s.host.desk(s.spec.Name).Take(ctx, things, s.waiting)
	s.turns = append(s.turns, turn)
	return err
}

func (s *Stack) waiting(thing, holder string) {
	s.notify("waiting for %s, which %s is using", thing, cmp.Or(holder, "another stack"))
}
