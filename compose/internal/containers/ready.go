package containers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
)

func (c *Project) stateCheck(m member, wanted func(engine.State) error) kind.Check {
	return kind.Check{Name: m.String(), Service: m.service, Run: func(ctx context.Context) error {
		state, err := c.client.State(ctx, m.ID)
		return cmp.Or(err, wanted(state))
	}}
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
		return fmt.Errorf("it %s, and has been restarted %d times", kind.Ending(state.ExitCode, ""), state.Restarts)
	case state.Status != "exited" || state.ExitCode != 0:
		return fmt.Errorf("it is still %s", state.Status)
	}
	return nil
}

// isHealthy lets the wait go on after "unhealthy", since a slow start often uses up a healthcheck's retries.
func isHealthy(state engine.State) error {
	if state.Health != "healthy" {
		return fmt.Errorf("it is %s%s", state.Health, kind.Quote(state.HealthLog))
	}
	return nil
}

// Jobs gives checks that pass when each job has succeeded.
func (c *Project) Jobs() (checks []kind.Check) {
	for _, m := range c.members {
		if m.job {
			checks = append(checks, c.stateCheck(m, hasSucceeded))
		}
	}
	return checks
}

// Restart takes a `restart` step.
func (c *Project) Restart(ctx context.Context, service string) error {
	members, err := c.of(service)
	if err != nil {
		return err
	}
	if err := wait.All(members, func(m member) error { return c.client.Restart(ctx, m.ID) }); err != nil {
		return fmt.Errorf("cannot restart %s: %w", service, err)
	}
	c.toRestart = c.toRestart[1:]
	return c.find(ctx) // a port from a range, or of a replica, is chosen anew at each start
}

// Exec runs a command in a service's first container.
func (c *Project) Exec(ctx context.Context, service string, argv []string) error {
	first, err := c.first(service)
	if err != nil {
		return err
	}
	return c.exec(ctx, first, argv)
}

func (c *Project) exec(ctx context.Context, m member, argv []string) error {
	output := &kind.Tail{Limit: kind.TailBytes}
	code, err := c.client.Exec(ctx, m.ID, argv, output)
	if ctx.Err() != nil || err == nil && code != 0 {
		return &kind.CommandError{Name: strings.Join(argv, " "), Code: code, Cancelled: ctx.Err() != nil, Output: output.String()}
	}
	return err
}

// Settle calls await, with checks that each service runs, until no container has restarted meanwhile. A probe
// counts only if the process that answered it is the one that now runs.
func (c *Project) Settle(ctx context.Context, await func([]kind.Check) error) error {
	var running []kind.Check
	before := map[string]time.Time{}
	for _, m := range c.longRunning() {
		running, before[m.ID] = append(running, c.stateCheck(m, isRunning)), m.found.Started
	}
	for {
		if err := await(running); err != nil {
			return err
		}
		times, after := []time.Time{c.client.Now()}, map[string]time.Time{}
		for id := range before {
			state, err := c.client.State(ctx, id)
			if err != nil {
				return err
			}
			after[id], times = state.Started, append(times, state.Started)
		}
		if maps.EqualFunc(before, after, time.Time.Equal) {
			c.Record.Started, c.readyAt = after, slices.MaxFunc(times, time.Time.Compare) // Now is only roughly the engine's time
			return nil
		}
		before = after
	}
}
