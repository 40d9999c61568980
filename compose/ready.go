package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

const (
	alivePoll = 100 * time.Millisecond
	// Checks are polled at a hundredth of the time waited so far, and that is what they can add to it.
	firstPoll   = 4 * time.Millisecond
	commandPoll = 100 * time.Millisecond
	slowestPoll = 250 * time.Millisecond
	// alarmPoll is slower still, since RabbitMQ keeps each blocked connection until the alarm clears.
	alarmPoll = time.Second
)

// check is a probe that is ready to run.
type check struct {
	kind, service string
	name          string
	run           func(context.Context) error
	// live says that it is quick, and fails from the moment that the broker is dead.
	live bool
	// slow is how a check that is not live can still tell a dead broker; nil if it cannot.
	slow func(context.Context) error
	// target is the broker that a protocol's probe asks.
	target probe.Target
}

func (s *Stack) readyTimeout() time.Duration { return cmp.Or(s.spec.ReadyTimeout, 2*time.Minute) }

func (s *Stack) makeChecks(probes []plan.Probe) error {
	s.checks = nil
	for _, one := range probes {
		made, err := s.broker.check(one)
		if err != nil {
			return fmt.Errorf("the %s probe: %w", one.Kind, err)
		}
		made.kind, made.service = one.Kind, one.Service
		s.checks = append(s.checks, made)
	}
	s.alarmLogs = s.broker.alarmLogs()
	for _, log := range s.alarmLogs {
		s.checks = append(s.checks, log.check())
	}
	return nil
}

// hostCheck makes the checks that any kind of stack can have.
func (s *Stack) hostCheck(one plan.Probe, target probe.Target) (check, error) {
	if one.Kind == "command" {
		run := func(ctx context.Context) error { return s.runTemplates(ctx, one.Command) }
		return check{name: "the command probe", run: run, slow: run}, nil
	}
	address, err := s.expand(cmp.Or(one.Address, fmt.Sprintf("{{address %q %d}}", one.Service, one.Port)))
	target.Kind, target.Address, target.Path = one.Kind, address, one.Path
	target.Login = s.testsLogin(address)
	target.MayBeReplica = slices.ContainsFunc(s.spec.Ready, func(other plan.Probe) bool {
		return other.Kind == one.Kind && (other.Service != one.Service || other.Port != one.Port || other.Address != one.Address)
	})
	made := check{
		target: target,
		name:   fmt.Sprintf("the %s probe of %s", one.Kind, address),
		run:    func(ctx context.Context) error { return probe.Check(ctx, target) },
		live:   one.Kind != "tcp" || target.Direct,
	}
	if !made.live {
		made.slow = made.run
	}
	return made, err
}

// await returns when each check has passed. It gives up as soon as a service stops or a check is
// permanent, and when ctx ends.
func (s *Stack) await(ctx context.Context, checks []check) error {
	var polling sync.WaitGroup
	defer polling.Wait()
	pollCtx, stop := context.WithCancel(ctx)
	defer stop()
	type outcome struct {
		check check
		err   error
	}
	outcomes := make(chan outcome, len(checks))
	for _, one := range checks {
		polling.Go(func() { outcomes <- outcome{one, one.poll(pollCtx)} })
	}
	alive := time.NewTicker(alivePoll)
	defer alive.Stop()
	for open := len(checks); open > 0; {
		select {
		case <-alive.C:
			if trouble := s.broker.trouble(ctx); trouble != "" && ctx.Err() == nil {
				return errors.New(trouble)
			}
		case done := <-outcomes:
			if open--; done.err != nil {
				return s.explain(ctx, done.check, done.err)
			}
		}
	}
	return nil
}

// awaitBeforeStep gives a command a broker that answers: the step may be what makes it serve. It leaves
// out the checks that may only pass after the steps: commands, alarms, and those of a service that is yet to be restarted.
func (s *Stack) awaitBeforeStep(ctx context.Context, later []plan.Step) error {
	var checks []check
	for _, one := range s.checks {
		if one.kind == "command" || one.kind == "alarm" || slices.Contains(restartedBy(later), one.service) {
			continue
		}
		run := one.run
		one.run = func(ctx context.Context) error {
			err := run(ctx)
			if _, answers := errors.AsType[probe.NotServing](err); answers {
				return nil
			}
			return err
		}
		checks = append(checks, one)
	}
	return s.await(ctx, checks)
}

// poll gives nil, or the last reason that was not the context's end.
func (c check) poll(ctx context.Context) error {
	began, shortest := time.Now(), firstPoll
	if c.kind == "command" {
		shortest = commandPoll
	}
	var reason error
	for {
		err := c.run(ctx)
		if _, permanent := errors.AsType[probe.Permanent](err); err == nil || permanent && ctx.Err() == nil {
			return err
		}
		if reason == nil || ctx.Err() == nil {
			reason = err
		}
		wait := min(max(shortest, time.Since(began)/100), slowestPoll)
		if refusal, answers := errors.AsType[probe.NotServing](err); refusal.Alarm {
			wait = alarmPoll
		} else if answers {
			wait = max(wait, commandPoll)
		}
		if !pause(ctx, wait) {
			return reason
		}
	}
}

func (s *Stack) explain(ctx context.Context, failed check, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if ctx.Err() == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if trouble := s.broker.trouble(ctx); trouble != "" {
		return errors.New(trouble)
	}
	return fmt.Errorf("not ready within %s (ready-timeout): %s: %w%s", s.readyTimeout(), failed.name, err, s.broker.lastLines(ctx, failed.service))
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return ctx.Err() == nil
	}
}
