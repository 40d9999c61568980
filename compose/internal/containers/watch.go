package containers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
)

// toleratedRestarts lets a restart policy do its work before the stack is ready: some files rely on
// it to wait for another service.
const toleratedRestarts = 3

// losses are the engine's events that end a stack's use.
var losses = []string{"die", "oom", "pause"}

// outage is a time in which the engine's events were not followed.
type outage struct {
	until time.Time
	cause error
}

func (c *containers) Stopped(ctx context.Context) string {
	ready := c.Record.Started != nil
	for _, m := range c.members {
		if m.job && ready || slices.Contains(c.toRestart, m.service) {
			continue
		}
		state, err := c.client.State(ctx, m.ID)
		var fine bool
		switch {
		case err != nil:
			return "the Docker engine stopped answering: " + err.Error()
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
	return ""
}

func (c *containers) describe(ctx context.Context, m member, state engine.State) string {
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
	return fmt.Sprintf("%s %s%s", m, what, c.log(m).LastLines(ctx))
}

func (c *containers) describeEvent(ctx context.Context, event engine.Event) string {
	m := c.members[slices.IndexFunc(c.members, func(m member) bool { return m.ID == event.Container })]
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

func (c *containers) lastingIDs() (ids []string) {
	for _, m := range c.lasting() {
		ids = append(ids, m.ID)
	}
	return ids
}

// Follow goes on after a loss, since tests that restart their broker must still learn of a kill for lack of memory.
func (c *containers) Follow(ctx context.Context, _ []kind.Check, lose, harm func(string)) {
	for len(c.lasting()) > 0 {
		err := c.client.Events(ctx, c.lastingIDs(), losses, c.readyAt, time.Time{}, func(event engine.Event) {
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

func (c *containers) Audit(ctx context.Context, checks []kind.Check) string {
	for _, m := range c.lasting() {
		if slices.ContainsFunc(checks, func(check kind.Check) bool { return check.Quick && check.Service == m.service }) {
			continue // it has just answered
		}
		if commands, _ := c.client.Processes(ctx, m.ID); len(commands) == 0 {
			kind.AwaitStopped(ctx, c, time.Second)
		}
	}
	// Only events show a pause that is over, or a kill for lack of memory that the first process survived.
	event, err := c.pastEvent(ctx, losses)
	if event != "" {
		return event
	}
	return cmp.Or(c.Stopped(ctx), cannotTell(err))
}

func (c *containers) OutOfMemory(ctx context.Context, began time.Time) string {
	event, err := c.pastEvent(ctx, []string{"oom"})
	if latest := c.outage.Load(); latest != nil && latest.until.After(began) {
		err = latest.cause
	}
	return cmp.Or(event, cannotTell(err))
}

// pastEvent finds an event that is still on its way to Follow.
func (c *containers) pastEvent(ctx context.Context, actions []string) (first string, err error) {
	if len(c.lasting()) == 0 {
		return "", nil
	}
	err = c.client.Events(ctx, c.lastingIDs(), actions, c.readyAt, c.client.Now(), func(event engine.Event) {
		if first == "" {
			first = c.describeEvent(ctx, event)
		}
	})
	return first, err
}

func cannotTell(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("cannot tell whether a service ran out of memory, since the Docker engine's events broke off: %v", err)
}
