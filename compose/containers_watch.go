package compose

import (
	"cmp"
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
		if m.job && !starting || slices.Contains(c.toRestart, m.service) {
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

func (c *containers) describeEvent(ctx context.Context, event engine.Event) string {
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

// follow goes on after a loss, since tests that restart their broker must still learn of a kill for memory.
func (c *containers) follow(ctx context.Context) string {
	s := c.stack
	for len(c.ids()) > 0 {
		err := c.client.Events(ctx, c.ids(), losses, c.since, time.Time{}, func(event engine.Event) { c.hear(ctx, event) })
		// The stream broke, which a proxy on the way may also cause.
		s.gap.Store(&gap{err})
		s.lose(ctx, c.trouble(ctx))
		if !pause(ctx, time.Second) {
			break
		}
		s.gap.Store(&gap{err}) // for an attempt that began meanwhile
	}
	return ""
}

func (c *containers) hear(ctx context.Context, event engine.Event) {
	if s := c.stack; event.Action == "oom" {
		s.harm(ctx, c.describeEvent(ctx, event))
	} else if s.lossSoFar() == "" {
		s.lose(ctx, c.describeEvent(ctx, event))
	}
}

func (c *containers) audit(ctx context.Context, probed []check) string {
	for _, m := range c.of("") {
		answered := slices.ContainsFunc(probed, func(one check) bool { return one.live && one.service == m.service })
		if answered {
			continue
		}
		if commands, _ := c.client.Processes(ctx, m.ID); len(commands) == 0 {
			awaitTrouble(ctx, c, time.Second)
		}
	}
	// Only events show a pause that is over, or a kill for memory that the first process survived.
	event, err := c.pastEvent(ctx, losses)
	if event != "" {
		return event
	}
	return cmp.Or(c.trouble(ctx), unknown(err))
}

// pastEvent finds an event that is still on its way to follow.
func (c *containers) pastEvent(ctx context.Context, actions []string) (first string, err error) {
	if len(c.ids()) == 0 {
		return "", nil
	}
	err = c.client.Events(ctx, c.ids(), actions, c.since, c.client.Now(), func(event engine.Event) {
		if first == "" {
			first = c.describeEvent(ctx, event)
		}
	})
	return first, err
}

// gap is a time in which the engine's events were not followed.
type gap struct{ cause error }

func unknown(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("cannot tell whether a service ran out of memory, since the Docker engine's events broke off: %v", err)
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
