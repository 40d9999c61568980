package compose

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
)

// formingGrace is how long a cluster that nothing is seen to work on may still be formed from outside.
const formingGrace = 10 * time.Second

// serverOrEnded matches the processes that cannot be forming a cluster. That includes a wrapper that names the
// server, since anything else that it runs is a process of its own.
var serverOrEnded = regexp.MustCompile(`(redis|valkey)-(server|sentinel)|<defunct>`)

// untilFormed makes checks wait for a cluster while anything in the stack could be forming it, and then
// leave it to the tests. Whether they did form it is for Confirm to judge.
func (s *Stack) untilFormed(checks []kind.Check) []kind.Check {
	checks = slices.Clone(checks)
	for i, check := range checks {
		var lastBusy time.Time
		checks[i].Run = func(ctx context.Context) error {
			err := check.Run(ctx)
			if !probe.Refusal(err).Unformed {
				return err
			}
			if lastBusy.IsZero() {
				s.notify("waiting for its cluster to be formed: %s: %v", check.Name, err)
			}
			if lastBusy.IsZero() || s.mayBeForming(ctx) {
				lastBusy = time.Now()
			}
			if deadline, _ := ctx.Deadline(); time.Since(lastBusy) < formingGrace && time.Until(deadline) > max(s.copy.ReadyTimeout()/10, time.Second) {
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
	commands, err := s.broker.Commands(ctx)
	return err != nil || slices.ContainsFunc(commands, func(command string) bool { return !serverOrEnded.MatchString(command) })
}

// followForming notes when the tests have formed a cluster that was left to them.
func (s *Stack) followForming(ctx context.Context) {
	failing := func(check kind.Check) bool { return check.Kind == "redis" && check.Run(ctx) != nil }
	for s.leftToTests.Load() && !s.formedByTests.Load() && wait.For(ctx, slowPoll) {
		s.formedByTests.Store(!slices.ContainsFunc(s.checks, failing))
	}
}
