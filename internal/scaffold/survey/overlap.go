package survey

import (
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// DeclaresWorkers reports whether the project's own commands share its broker tests among several of pytest-xdist's workers.
// Discovery runs them in one, so it cannot see that they overlap.
func (r *Repository) DeclaresWorkers(p *Project) bool {
	return p.Runner == pytestProject.Runner && allHaveWorkers(r.callsFor(p))
}

// allHaveWorkers looks only at the commands that run beside a container, if there are any.
func allHaveWorkers(calls []call) bool {
	if beside := lists.Kept(calls, func(c call) bool { return len(c.Job.Containers) > 0 }); len(beside) > 0 {
		calls = beside
	}
	hasOneWorker := func(c call) bool {
		options := c.options("-n* --numprocesses=")
		return len(options) == 0 || slices.Contains([]string{"0", "1"}, strings.TrimLeft(joined(options[len(options)-1]), "-= numproces"))
	}
	return len(calls) > 0 && !slices.ContainsFunc(calls, hasOneWorker)
}
