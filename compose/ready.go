package compose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

const (
	// slowPoll is the pause between questions that cost more than a connection: a command, a broker that already
	// answers, and whether a service has stopped.
	slowPoll = 100 * time.Millisecond
	// alarmPoll is slower still, since RabbitMQ keeps each blocked connection until the alarm clears.
	alarmPoll = time.Second
	// accountGrace is how long a service's own start-up script may take to make the tests' account.
	accountGrace = 10 * time.Second
)

// becomeReady waits for the jobs, takes the after-start steps, and waits for the probes.
func (s *Stack) becomeReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.copy.ReadyTimeout())
	defer cancel()
	if err := s.makeChecks(); err != nil {
		return err
	}
	settle := func(_ context.Context, await func([]kind.Check) error) error { return await(nil) }
	if s.services != nil {
		settle = s.services.Settle
		if err := s.await(ctx, s.services.Jobs()); err != nil {
			return err
		}
	}
	for i, step := range s.copy.Spec.AfterStart {
		if err := s.takeStep(ctx, step, s.copy.Spec.AfterStart[i+1:]); err != nil {
			return fmt.Errorf("after-start step %d: %w", i+1, err)
		}
	}
	err := settle(ctx, func(more []kind.Check) error {
		probes, healthchecks := splitHealthchecks(s.untilFormed(s.checks))
		if err := s.await(ctx, slices.Concat(more, probes)); err != nil {
			return err
		}
		if err := s.awaitGuesses(ctx); err != nil {
			return err
		}
		return s.await(ctx, healthchecks)
	})
	if err != nil {
		return err
	}
	if why := s.blindSpot(); why != nil {
		s.notify("a test that fails or skips will be no result: %v", why)
	}
	return s.broker.Stopped(ctx)
}

// splitHealthchecks parts the healthchecks from the checks that must pass before they are run.
func splitHealthchecks(checks []kind.Check) (others, healthchecks []kind.Check) {
	for _, check := range checks {
		if check.Kind == "healthcheck" {
			healthchecks = append(healthchecks, check)
		} else {
			others = append(others, check)
		}
	}
	return others, healthchecks
}

func (s *Stack) takeStep(ctx context.Context, step plan.Step, later []plan.Step) error {
	if step.Restart != "" && s.services != nil {
		if err := s.services.Restart(ctx, step.Restart); err != nil {
			return err
		}
		return s.makeChecks()
	}
	if err := s.awaitAnswers(ctx, kind.RestartedBy(later)); err != nil {
		return err
	}
	if step.Service == "" || s.services == nil {
		return s.copy.RunTemplates(ctx, step.Run)
	}
	argv, err := s.copy.ExpandAll(step.Run)
	if err != nil {
		return err
	}
	return s.services.Exec(ctx, step.Service, argv)
}

// awaitAnswers gives a step a broker that answers, since the step may be what makes it serve. It leaves out the
// checks that may only pass after the steps: commands, alarms, healthchecks that `ready` leaves out, and those of a
// service that is yet to be restarted.
func (s *Stack) awaitAnswers(ctx context.Context, toRestart []string) error {
	var checks []kind.Check
	for _, check := range s.checks {
		isUnlisted := check.Kind == "healthcheck" && len(s.copy.Spec.Ready) > 0 && !s.listsHealthcheck(check.Service)
		if check.Kind == "command" || check.Kind == "alarm" || isUnlisted || slices.Contains(toRestart, check.Service) {
			continue
		}
		run := check.Run
		check.Run = func(ctx context.Context) error {
			if err := run(ctx); !probe.Answered(err) {
				return err
			}
			return nil
		}
		checks = append(checks, check)
	}
	probes, healthchecks := splitHealthchecks(checks)
	if err := s.await(ctx, probes); err != nil {
		return err
	}
	return s.await(ctx, healthchecks)
}

// await returns when each check has passed. It gives up as soon as a service stops or a check fails for
// good, and when ctx ends.
func (s *Stack) await(ctx context.Context, checks []kind.Check) error {
	var polling sync.WaitGroup
	defer polling.Wait()
	pollCtx, stop := context.WithCancel(ctx)
	defer stop()
	failures := make(chan error, len(checks))
	for _, check := range checks {
		polling.Go(func() { failures <- s.poll(pollCtx, check) })
	}
	for open, alive := len(checks), time.Tick(slowPoll); open > 0; {
		select {
		case <-alive:
			if err := s.broker.Stopped(ctx); err != nil && ctx.Err() == nil {
				return err
			}
		case err := <-failures:
			if open--; err != nil {
				return err
			}
		}
	}
	return nil
}

// poll repeats a check until it passes, fails for good or runs out of time.
func (s *Stack) poll(ctx context.Context, check kind.Check) error {
	var reason error // the last failure that the context's end did not cause
	began := time.Now()
	for lastOtherAnswer := began; ; {
		err := check.Run(ctx)
		_, permanent := errors.AsType[probe.Permanent](err)
		if !probe.Refusal(err).Login {
			lastOtherAnswer = time.Now()
		} else if !s.isExternal() && check.Target.Login == nil && time.Since(lastOtherAnswer) < accountGrace {
			permanent = false
		}
		if err == nil || permanent && ctx.Err() == nil {
			return err
		}
		if reason == nil || ctx.Err() == nil {
			reason = err
		}
		pause := wait.Backoff(began)
		if refusal := probe.Refusal(err); refusal.Alarm || refusal.Login {
			pause = alarmPoll
		} else if probe.Answered(err) || check.Kind == "command" || check.Kind == "healthcheck" {
			pause = max(pause, slowPoll)
		}
		if !wait.For(ctx, pause) {
			return s.explainDeadline(ctx, check, reason)
		}
	}
}

func (s *Stack) explainDeadline(ctx context.Context, failed kind.Check, err error) error {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := s.broker.Stopped(ctx); err != nil {
		return err
	}
	return fmt.Errorf("not ready within %s (ready-timeout): %s: %w%s", s.copy.ReadyTimeout(), failed.Name, err, s.lastLines(ctx, failed.Service))
}

// lastLines gives the end of a service's log, or for "" that of the only service.
func (s *Stack) lastLines(ctx context.Context, service string) string {
	if all, _ := s.broker.Logs(service); len(all) == 1 || len(all) > 1 && service != "" {
		return all[0].LastLines(ctx)
	}
	return ""
}
