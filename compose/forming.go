package compose

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/probe"
)

// formingGrace is how long a cluster that nothing is seen to work on may still be formed from outside.
const formingGrace = 10 * time.Second

// A wrapper that names the server only waits for it: whatever else it runs is a process of its own.
var serverOrEnded = regexp.MustCompile(`(redis|valkey)-(server|sentinel)|<defunct>`)

func isUnformed(err error) bool {
	refusal, _ := errors.AsType[probe.NotServing](err)
	return refusal.Unformed
}

// untilFormed makes checks wait for a cluster while anything in the stack could be forming it, and then
// leave it to the tests. Whether they did form it is for Confirm to judge.
func (s *Stack) untilFormed(checks []check) []check {
	checks = slices.Clone(checks)
	for i, one := range checks {
		var lastBusy time.Time
		checks[i].run = func(ctx context.Context) error {
			err := one.run(ctx)
			if !isUnformed(err) {
				return err
			}
			if lastBusy.IsZero() {
				s.notify("waiting for its cluster to be formed: %s: %v", one.name, err)
			}
			if lastBusy.IsZero() || s.mayBeForming(ctx) {
				lastBusy = time.Now()
			}
			if deadline, _ := ctx.Deadline(); time.Since(lastBusy) < formingGrace && time.Until(deadline) > max(s.readyTimeout()/10, time.Second) {
				return err
			}
			if !s.leftToTests.Swap(true) {
				s.notify("nothing has formed its cluster, so that is left to the tests")
			}
			return nil
		}
	}
	return checks
}

func (s *Stack) mayBeForming(ctx context.Context) bool {
	commands, err := s.broker.commands(ctx)
	return err != nil || slices.ContainsFunc(commands, func(command string) bool { return !serverOrEnded.MatchString(command) })
}

// followForming notes when the tests have formed a cluster that was left to them.
func (s *Stack) followForming(ctx context.Context) {
	for s.leftToTests.Load() && pause(ctx, alivePoll) {
		if !slices.ContainsFunc(s.checks, func(one check) bool { return one.kind == "redis" && one.run(ctx) != nil }) {
			s.formedByTests.Store(true)
			return
		}
	}
}

func (c *containers) commands(ctx context.Context) (commands []string, err error) {
	for _, m := range c.of("") {
		own, err := c.client.Processes(ctx, m.ID)
		if err != nil {
			return nil, err
		}
		commands = append(commands, own...)
	}
	return commands, nil
}

func (p *process) commands(ctx context.Context) (commands []string, err error) {
	table, err := exec.CommandContext(ctx, "ps", "-A", "-ww", "-o", "pgid=", "-o", "args=").Output()
	for row := range strings.Lines(string(table)) {
		if group, command, _ := strings.Cut(strings.TrimSpace(row), " "); group == strconv.Itoa(p.record.Process.PID) {
			commands = append(commands, command)
		}
	}
	return commands, err
}

func (e *external) commands(context.Context) ([]string, error) {
	return nil, fmt.Errorf("the processes of stack %s cannot be seen", e.stack.spec.Name)
}
