package compose

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
)

// toleratedRestarts lets a restart policy do its work before the stack is ready: some files rely on
// it to wait for another service.
const toleratedRestarts = 3

// losses are the engine's events that end a stack's use.
var losses = []string{"die", "oom", "pause"}

func (c *containers) trouble(ctx context.Context) string {
	starting := c.started == nil
	for _, m := range c.members {
		if m.job && !starting {
			continue
		}
		state, err := c.client.State(ctx, m.ID)
		var whole bool
		switch {
		case err != nil:
			return "the Docker engine stopped answering: " + err.Error()
		case !starting:
			whole = state.Status == "running" && !state.OOMKilled && state.Started.Equal(c.started[m.ID])
		case state.Status == "running" || state.Status == "restarting":
			whole = m.job || state.Restarts <= toleratedRestarts
		default:
			whole = m.job && hasSucceeded(state) == nil
		}
		if !whole {
			return c.describe(ctx, m, state)
		}
	}
	return ""
}

func (c *containers) describe(ctx context.Context, m member, state engine.State) string {
	what := ending(state.ExitCode, "")
	switch {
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
	if state.Restarts > toleratedRestarts && c.started == nil {
		what = fmt.Sprintf("keeps exiting, and has been restarted %d times", state.Restarts)
	}
	return fmt.Sprintf("%s %s%s", m, what, c.tail(ctx, m))
}

func (c *containers) describeEvent(ctx context.Context, event *engine.Event) string {
	m := c.members[slices.IndexFunc(c.members, func(m member) bool { return m.ID == event.Container })]
	state, _ := c.client.State(ctx, m.ID)
	switch {
	case event.Action == "oom":
		state.OOMKilled = true
	case event.Action == "pause":
		state.Status = "paused"
	case state.Status != "running":
		_, _ = fmt.Sscan(event.ExitCode, &state.ExitCode)
	case state.Started.Equal(c.started[m.ID]): // the event came before the change of state
		state.Status = "exited"
		_, _ = fmt.Sscan(event.ExitCode, &state.ExitCode)
	}
	return c.describe(ctx, m, state)
}

func (c *containers) ids() []string {
	var ids []string
	for _, m := range c.of("") {
		ids = append(ids, m.ID)
	}
	return ids
}

func (c *containers) follow(ctx context.Context) string {
	for len(c.ids()) > 0 {
		if event, _ := c.client.FirstEvent(ctx, c.ids(), losses, c.since, time.Time{}); event != nil {
			return c.describeEvent(ctx, event)
		}
		// The stream broke, which a proxy on the way may also cause.
		if trouble := c.trouble(ctx); trouble != "" || !pause(ctx, time.Second) {
			return trouble
		}
	}
	return ""
}

func (c *containers) audit(ctx context.Context, probed []check) string {
	for _, m := range c.of("") {
		answered := slices.ContainsFunc(probed, func(one check) bool { return one.live && one.service == m.service })
		if !answered && !c.client.HasProcesses(ctx, m.ID) {
			awaitTrouble(ctx, c, time.Second)
		}
	}
	// Only events show a pause that is over, or a kill for memory that the first process survived.
	if event := c.pastEvent(ctx, losses); event != "" {
		return event
	}
	return c.trouble(ctx)
}

func (c *containers) pastEvent(ctx context.Context, actions []string) string {
	if len(c.ids()) > 0 {
		if event, _ := c.client.FirstEvent(ctx, c.ids(), actions, c.since, c.client.Now()); event != nil {
			return c.describeEvent(ctx, event)
		}
	}
	return ""
}

func (c *containers) lastLines(ctx context.Context, service string) string {
	if members := c.of(service); len(members) == 1 || len(members) > 1 && service != "" {
		return c.tail(ctx, members[0])
	}
	return ""
}

func (c *containers) tail(ctx context.Context, m member) string {
	end := &tailBuffer{limit: tailBytes}
	_ = c.client.Log(ctx, m.ID, engine.LogWindow{Lines: 5 * maxQuotedLines}, end) // the cause stands without them
	return quote(string(end.end()))
}

func (c *containers) logFromNow() func(context.Context, io.Writer) {
	since := c.client.Now()
	return func(ctx context.Context, out io.Writer) {
		for _, m := range c.of("") {
			end := &tailBuffer{limit: maxLogBytes}
			if err := c.client.Log(ctx, m.ID, engine.LogWindow{Since: since, Lines: maxLogLines}, end); err != nil {
				fmt.Fprintf(end, "cannot read the log: %v\n", err)
			}
			fmt.Fprintf(out, "==> %s <==\n", m.service)
			_, _ = out.Write(end.end())
		}
	}
}
