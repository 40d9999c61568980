package containers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
)

// toleratedRestarts lets a restart policy do its work before the stack is ready: some files rely on
// it to wait for another service.
const toleratedRestarts = 3

// losses are the engine's events that end a stack's use. A disconnect leaves the passes of the attempt standing.
var losses = []string{"die", "oom", "pause", "disconnect"}

// outage is a time in which the engine's events were not followed.
type outage struct {
	until time.Time
	cause error
}

// Stopped names a container that has failed. Once the stack is ready, so has one that has restarted.
func (c *Project) Stopped(ctx context.Context) error {
	ready := c.Record.Started != nil
	for _, m := range c.members {
		if m.job && ready || slices.Contains(c.toRestart, m.service) {
			continue
		}
		state, err := c.client.State(ctx, m.ID)
		var fine bool
		switch {
		case err != nil:
			return fmt.Errorf("the Docker engine stopped answering: %w", err)
		case ready:
			fine = state.Status == "running" && !state.OOMKilled && state.Started.Equal(c.Record.Started[m.ID])
		case state.Status == "running" || state.Status == "restarting":
			fine = m.job || state.Restarts <= toleratedRestarts
		default:
			fine = m.job && hasSucceeded(state) == nil
		}
		if !fine {
			return c.describe(ctx, m, state)
		}
	}
	return nil
}

func (c *Project) describe(ctx context.Context, m member, state engine.State) error {
	what := kind.Ending(state.ExitCode, "")
	switch {
	case state.Restarts > toleratedRestarts && c.Record.Started == nil:
		what = fmt.Sprintf("keeps exiting, and has been restarted %d times", state.Restarts)
	case state.OOMKilled:
		what = "ran out of memory and was killed"
	case state.Status == "running", state.Status == "restarting" && state.ExitCode == 0:
		what = "was restarted"
	case state.Status == "paused", state.Status == "removed":
		what = "was " + state.Status
	case state.Status == "created":
		what = "never started"
	case state.ExitCode == 0:
		what += "; if it is meant to, list it under `jobs`"
	}
	return fmt.Errorf("%s %s%s", m, what, c.log(m).LastLines(ctx))
}

func (c *Project) describeEvent(ctx context.Context, event engine.Event) error {
	m := c.members[slices.IndexFunc(c.members, func(m member) bool { return m.ID == event.Container })]
	if event.Action == "disconnect" {
		return kind.Damage{Cause: fmt.Errorf("%s was taken off its network", m)}
	}
	state, _ := c.client.State(ctx, m.ID)
	switch {
	case event.Action == "oom":
		state.OOMKilled = true
	case event.Action == "pause":
		state.Status = "paused"
	case state.Status != "running":
		state.ExitCode = event.ExitCode
	case state.Started.Equal(c.Record.Started[m.ID]): // the event came before the change of state
		state.Status, state.ExitCode = "exited", event.ExitCode
	}
	return c.describe(ctx, m, state)
}

// Follow goes on after a loss, since tests that restart their broker must still learn of a kill for lack of memory.
func (c *Project) Follow(ctx context.Context, lose, harm func(error)) {
	for len(c.Record.Started) > 0 {
		err := c.client.Events(ctx, slices.Collect(maps.Keys(c.Record.Started)), losses, c.readyAt, time.Time{}, func(event engine.Event) {
			if event.Action == "oom" {
				harm(c.describeEvent(ctx, event))
			} else {
				lose(c.describeEvent(ctx, event))
			}
		})
		// The stream broke, which a proxy on the way may also cause.
		c.outage.Store(&outage{time.Now(), err})
		if lose(c.Stopped(ctx)); !wait.For(ctx, time.Second) {
			return
		}
		c.outage.Store(&outage{time.Now(), err}) // for an attempt that began meanwhile
	}
}

// Audit is a thorough Stopped, for when the checks have just passed. It also finds a loss that is over, or has
// only just happened.
func (c *Project) Audit(ctx context.Context, checks []kind.Check) error {
	for _, m := range c.longRunning() {
		if slices.ContainsFunc(checks, func(check kind.Check) bool { return check.Quick && check.Service == m.service }) {
			continue // it has just answered
		}
		if commands, _ := c.client.Processes(ctx, m.ID); len(commands) == 0 {
			_ = kind.AwaitStopped(ctx, c, time.Second) // so that the engine has noticed when it is asked below
		}
	}
	// Only events show a pause that is over, or a kill for lack of memory that the first process survived.
	event, err := c.pastEvent(ctx, losses)
	if event != nil && !kind.IsDamage(event) {
		return event
	}
	return cmp.Or(c.Stopped(ctx), err, event)
}

// OutOfMemory names a service that was killed for lack of memory. If the engine's events broke off after
// began, it says that it cannot tell.
func (c *Project) OutOfMemory(ctx context.Context, began time.Time) error {
	event, err := c.pastEvent(ctx, []string{"oom"})
	if latest := c.outage.Load(); latest != nil && latest.until.After(began) {
		err = latest.cause
	}
	return cmp.Or(event, err)
}

// pastEvent finds an event that is still on its way to Follow.
func (c *Project) pastEvent(ctx context.Context, actions []string) (first, err error) {
	if len(c.Record.Started) == 0 {
		return nil, nil
	}
	err = c.client.Events(ctx, slices.Collect(maps.Keys(c.Record.Started)), actions, c.readyAt, c.client.Now(), func(event engine.Event) {
		if first == nil || kind.IsDamage(first) {
			first = c.describeEvent(ctx, event)
		}
	})
	return first, err
}
