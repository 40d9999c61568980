package compose

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/containers"
	"github.com/confrun/confrun/compose/internal/external"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/process"
	"github.com/confrun/confrun/compose/internal/state"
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

// Start checks a stack's requirements, locks the ports and names that it cannot share, starts it or
// takes over a kept copy, and returns when it is ready. Each call gives a copy of its own, or waits until
// the earlier one is released. On an error, which is a *StartError, nothing is left.
func (h *Host) Start(ctx context.Context, spec *plan.Stack) (*Stack, error) {
	s := &Stack{host: h, stopFollowing: func() {}}
	s.harmed.Context, s.harmed.set = context.WithCancelCause(context.Background())
	s.lost.Context, s.lost.set = context.WithCancelCause(s.harmed)
	s.worn.Context, s.worn.set = context.WithCancelCause(s.lost)
	s.copy = &kind.Copy{Spec: spec, Store: h.store, Processes: h.options.Processes, BuildTimeout: h.options.BuildTimeout, Notify: s.notify}
	absent, err := s.checkRequires(ctx)
	failure := &StartError{Stack: spec.Name, Blocked: absent, PastRequires: err == nil}
	if err == nil {
		err = s.start(ctx)
	}
	if err == nil {
		_, err = s.Env(nil)
	}
	if failure.cause = ctx.Err(); failure.cause != nil {
		err, failure.Blocked = errors.New("the start was interrupted"), false
	} else if err == nil {
		s.startFollowing(ctx)
		return s, nil
	}
	failure.message = s.sanitise(fmt.Sprintf("stack %s: %v", spec.Name, errors.Join(err, s.Discard(ctx))))
	return nil, failure
}

// checkRequires reports absent only for a requirement that it could check.
func (s *Stack) checkRequires(ctx context.Context) (absent bool, err error) {
	requires := s.copy.Spec.Requires
	if unset := slices.DeleteFunc(slices.Clone(requires.Env), func(name string) bool { return os.Getenv(name) != "" }); len(unset) > 0 {
		return true, fmt.Errorf("it requires %s, unset or empty here", strings.Join(unset, " and "))
	}
	if len(requires.Command) == 0 {
		return false, nil
	}
	timeout := cmp.Or(requires.Timeout, 30*time.Second)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = s.copy.Run(ctx, requires.Command, nil, 0)
	exit, ran := errors.AsType[*kind.CommandError](err)
	switch {
	case err == nil:
		return false, nil
	// 124 is how `timeout` says that it stopped the command, and a shell reports a signal as 128 and its number.
	case ran && !exit.Cancelled && exit.Signal == "" && exit.Code != 124 && (exit.Code <= 128 || exit.Code > 192):
		return true, fmt.Errorf("it requires a command that fails here: %w", err)
	case ctx.Err() != nil:
		return false, fmt.Errorf("its requirement could not be checked, since `%s` gave no answer within %s: run it again, or raise requires.timeout", strings.Join(requires.Command, " "), timeout)
	}
	return false, fmt.Errorf("its requirement could not be checked: %w", err)
}

// newBroker chooses the kind of stack.
func (h *Host) newBroker(ctx context.Context, base *kind.Copy) (kind.Broker, error) {
	switch {
	case base.Spec.NeedsDocker():
		project, err := containers.New(ctx, base, h.compose, base.Spec.Isolate || h.options.Isolate)
		if err != nil {
			return nil, err
		}
		return project, nil
	case len(base.Spec.Process) > 0:
		return process.New(base, h.options.StateDir), nil
	}
	return external.New(base), nil
}

func (s *Stack) start(ctx context.Context) (err error) {
	if s.broker, err = s.host.newBroker(ctx, s.copy); err != nil {
		return err
	}
	s.services, _ = s.broker.(*containers.Project)
	resources, err := s.broker.Resources()
	if err != nil {
		return err
	}
	if s.copy.Locks, err = s.host.store.Lock(ctx, s.copy.Spec.Name, s.copy.Waiting, resources...); err != nil {
		return err
	}
	if owned, isOwned := s.broker.(kind.Owned); isOwned {
		if reused, err := s.reuseOrStart(ctx, owned, resources); reused || err != nil {
			return err
		}
	}
	return s.becomeReady(ctx)
}

func (s *Stack) reuseOrStart(ctx context.Context, broker kind.Owned, resources []string) (reused bool, err error) {
	store, name := s.host.store, s.copy.Spec.Name
	record := store.NewRecord(state.NamePrefix(name)+strings.ToLower(rand.Text()[:10]), name, nil)
	if _, err := store.Claim(ctx, record, nil); err != nil {
		return false, err
	}
	s.copy.Record = record
	if err := broker.Prepare(ctx); err != nil {
		return false, err
	}
	if reused, err := s.reuse(ctx, broker); reused || err != nil {
		return reused, err
	}
	// An idle stack of this project is removed if it holds a resource that this one needs.
	others, _ := store.Records()
	for _, other := range others {
		held := slices.IndexFunc(other.Holds, func(resource string) bool { return slices.Contains(resources, resource) })
		if held >= 0 && other.Name != record.Name {
			if err := s.copy.Evict(ctx, other, other.Holds[held]); err != nil {
				return false, err
			}
		}
	}
	record.Holds = append(record.Holds, resources...)
	return false, broker.Up(ctx)
}
