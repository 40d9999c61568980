package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

// becomeReady waits for the jobs, takes the after-start steps, and waits for the probes.
func (c *containers) becomeReady(ctx context.Context) error {
	s := c.stack
	ctx, cancel := context.WithTimeout(ctx, s.readyTimeout())
	defer cancel()
	if err := s.makeChecks(c.probes()); err != nil {
		return err
	}
	if len(c.probes()) == 0 {
		s.notify("it has no `ready` probe and no healthcheck, so the tests may start before the broker does")
	}
	c.toRestart = restartedBy(s.spec.AfterStart)
	if err := s.await(ctx, c.stateChecks(true, hasSucceeded)); err != nil {
		return err
	}
	for i := range s.spec.AfterStart {
		if err := c.step(ctx, s.spec.AfterStart[i], s.spec.AfterStart[i+1:]); err != nil {
			return fmt.Errorf("after-start step %d: %w", i+1, err)
		}
		c.toRestart = restartedBy(s.spec.AfterStart[i+1:])
	}
	for {
		// Probes count only if the containers that answered them are the ones that now run.
		before, _ := c.startTimes(ctx)
		if err := s.await(ctx, append(c.stateChecks(false, isRunning), s.untilFormed(s.checks)...)); err != nil {
			return err
		}
		c.since = c.client.Now()
		after, err := c.startTimes(ctx)
		if err != nil {
			return err
		}
		if maps.EqualFunc(before, after, time.Time.Equal) {
			c.started, s.record.Started = after, after
			for _, started := range after {
				if started.After(c.since) { // the engine's clock is only known roughly
					c.since = started
				}
			}
			if trouble := c.trouble(ctx); trouble != "" {
				return errors.New(trouble)
			}
			return nil
		}
	}
}

func restartedBy(steps []plan.Step) (services []string) {
	for _, step := range steps {
		if step.Restart != "" {
			services = append(services, step.Restart)
		}
	}
	return services
}

func (c *containers) startTimes(ctx context.Context) (map[string]time.Time, error) {
	times := map[string]time.Time{}
	for _, m := range c.of("") {
		state, err := c.client.State(ctx, m.ID)
		if err != nil {
			return nil, err
		}
		times[m.ID] = state.Started
	}
	return times, nil
}

// probes gives the stack's own, or else one for each healthcheck.
func (c *containers) probes() []plan.Probe {
	if len(c.stack.spec.Ready) > 0 {
		return c.stack.spec.Ready
	}
	var probes []plan.Probe
	for _, m := range c.of("") {
		if m.healthCommand != nil {
			probes = append(probes, plan.Probe{Kind: "healthcheck", Service: m.service})
		}
	}
	return probes
}

func (c *containers) check(one plan.Probe) (check, error) {
	if one.Kind != "log" && one.Kind != "healthcheck" {
		target := probe.Target{Direct: c.model.OnHostNetwork(one.Service)}
		if one.Service != "" {
			target.Service = c.model.Settings(one.Service)
		}
		if !target.Direct {
			target.Published = c.publishedAddresses()
		}
		return c.stack.hostCheck(one, target)
	}
	members, err := c.named(one.Service)
	if err != nil {
		return check{}, err
	}
	name := fmt.Sprintf("the %s probe of %s", one.Kind, one.Service)
	if one.Kind == "log" {
		pattern, err := regexp.Compile(one.Line)
		return check{name: name, run: func(ctx context.Context) error {
			return each(members, func(m member) error { return c.awaitLine(ctx, m, pattern) })
		}}, err
	}
	if members[0].healthCommand == nil {
		return check{}, fmt.Errorf("service %s has no healthcheck: give it one, or use a probe that speaks its protocol", one.Service)
	}
	made := c.stateCheck(name, members, isHealthy)
	made.slow = func(ctx context.Context) error { // the engine's own verdict takes several intervals to change
		return each(members, func(m member) error { return c.runIn(ctx, m, m.healthCommand) })
	}
	return made, nil
}

// awaitLine reads the log once, from the container's latest start, and follows it.
func (c *containers) awaitLine(ctx context.Context, m member, pattern *regexp.Regexp) error {
	state, err := c.client.State(ctx, m.ID)
	if err != nil {
		return err
	}
	matcher := &lineMatcher{pattern: pattern}
	switch err := c.client.Log(ctx, m.ID, engine.LogWindow{Since: state.Started, Follow: state.Status == "running"}, matcher); {
	case errors.Is(err, errMatched):
		return nil
	case m.job && err == nil: // any other service's end is trouble
		return probe.GiveUp("%s has ended, and %v%s", m, errNoSuchLine, c.tail(ctx, m))
	case err != nil && ctx.Err() == nil:
		return probe.GiveUp("%s", cmp.Or(c.trouble(ctx), fmt.Sprintf("the log probe cannot read the log of %s: %v", m, err)))
	}
	return errNoSuchLine
}

func (c *containers) stateCheck(name string, members []member, wanted func(engine.State) error) check {
	return check{name: name, service: members[0].service, run: func(ctx context.Context) error {
		for _, m := range members {
			state, err := c.client.State(ctx, m.ID)
			if err = cmp.Or(err, wanted(state)); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (c *containers) stateChecks(job bool, wanted func(engine.State) error) []check {
	var checks []check
	for _, m := range c.members {
		if m.job == job {
			checks = append(checks, c.stateCheck(m.String(), []member{m}, wanted))
		}
	}
	return checks
}

func isRunning(state engine.State) error {
	if state.Status != "running" {
		return fmt.Errorf("it is %s", state.Status)
	}
	return nil
}

func hasSucceeded(state engine.State) error {
	switch {
	case state.Status == "restarting":
		return fmt.Errorf("it %s, and has been restarted %d times", ending(state.ExitCode, ""), state.Restarts)
	case state.Status != "exited" || state.ExitCode != 0:
		return fmt.Errorf("it is still %s", state.Status)
	}
	return nil
}

// isHealthy takes "unhealthy" for not yet: a slow start often uses up a healthcheck's retries.
func isHealthy(state engine.State) error {
	if state.Health != "healthy" {
		return fmt.Errorf("it is %s%s", state.Health, quote(state.HealthLog))
	}
	return nil
}

func (c *containers) step(ctx context.Context, step plan.Step, later []plan.Step) error {
	s := c.stack
	if step.Restart != "" {
		members, err := c.named(step.Restart)
		if err != nil {
			return err
		}
		if err := each(members, func(m member) error { return c.client.Restart(ctx, m.ID) }); err != nil {
			return fmt.Errorf("cannot restart %s: %w", step.Restart, err)
		}
		// A port from a range, or of a replica, is chosen anew at each start.
		if err := c.find(ctx, s.record.Name); err != nil {
			return err
		}
		return s.makeChecks(c.probes())
	}
	if err := s.awaitBeforeStep(ctx, later); err != nil {
		return err
	}
	if step.Service == "" {
		return s.runTemplates(ctx, step.Run)
	}
	members, err := c.named(step.Service)
	if err != nil {
		return err
	}
	argv, err := s.expandAll(step.Run)
	if err != nil {
		return err
	}
	return c.runIn(ctx, members[0], argv)
}

func (c *containers) runIn(ctx context.Context, m member, argv []string) error {
	output := &tailBuffer{limit: tailBytes}
	name := strings.Join(argv, " ")
	code, err := c.client.Exec(ctx, m.ID, argv, output)
	switch {
	case ctx.Err() != nil:
		return &stoppedError{name, quote(string(output.end()))}
	case err == nil && code != 0:
		return &exitError{name: name, code: code, output: quote(string(output.end()))}
	}
	return err
}
