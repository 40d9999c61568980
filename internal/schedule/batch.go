package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// A batch is several units of one configuration in one test process, which saves all but one start of their tool. Each
// unit still has a record of its own, and none of them counts as having run alone.

// batched joins the jobs of each configuration that asks for it. It makes as few batches as keep the stack's places
// busy, or `cores` places where there is no stack. mayJoin says which jobs can be in one at all.
func batched(jobs []Job, cores int, mayJoin func(Job) bool, lastTook lastDuration) (joined []Job) {
	type row struct {
		configuration *plan.Configuration
		stack         *plan.Stack // some of its units may be on its embedded one
	}
	rowOf := func(job Job) row { return row{job.Unit.Configuration, job.Unit.Stack} }
	groups, rowsOn := map[row][]Job{}, map[*plan.Stack]int{}
	for _, job := range jobs {
		if mayJoin(job) {
			if groups[rowOf(job)] == nil {
				rowsOn[job.Unit.Stack]++
			}
			groups[rowOf(job)] = append(groups[rowOf(job)], job)
		}
	}
	for _, job := range jobs {
		if !mayJoin(job) {
			joined = append(joined, job)
			continue
		}
		places := cores
		if stack := job.Unit.Stack; stack != nil {
			places = stack.Parallel
		}
		joined = append(joined, pack(groups[rowOf(job)], max(1, places/rowsOn[job.Unit.Stack]), lastTook)...)
		delete(groups, rowOf(job))
	}
	return joined
}

// mayBatch reports whether the job's config lets it share a process. Rest units keep the project's own retries and choice of
// tests, which no behaviour may have.
func mayBatch(job Job) bool {
	unit := job.Unit
	return unit.Transport.Batch && unit.Rest == nil && !unit.Class.RestartsBroker && job.Mutant == nil && !job.First
}

// pack deals the jobs into even batches. It makes more than were asked for until each is expected to leave most of its budget unused.
func pack(jobs []Job, count int, lastTook lastDuration) []Job {
	for ; count < len(jobs); count++ {
		var batches []Job
		for _, share := range dealEvenly(longestFirst(jobs, lastTook), count, lastTook) {
			share[0].With = share[1:]
			batches = append(batches, share[0])
		}
		if !slices.ContainsFunc(batches, func(batch Job) bool { return !fitsBudget(batch, lastTook) }) {
			return batches
		}
	}
	return jobs
}

func fitsBudget(batch Job, lastTook lastDuration) bool {
	var total time.Duration
	for _, job := range batch.all() {
		took, _ := lastTook(job.Unit)
		total += took
	}
	return len(batch.With) == 0 || slowdown*total <= jointUnit(UnitsOf(batch.all())).Budget
}

// jointUnit gives a unit that takes the tests of all. It has the least of their budgets, so that none runs past its own.
func jointUnit(units []plan.Unit) plan.Unit {
	joint := units[0]
	joint.Behaviours, joint.Expected = slices.Clone(joint.Behaviours), slices.Clone(joint.Expected)
	for _, unit := range units[1:] {
		joint.Budget, joint.Behaviours = min(joint.Budget, unit.Budget), append(joint.Behaviours, unit.Behaviours...)
		for _, expected := range unit.Expected {
			if expected.Control == "" || !slices.Contains(joint.Expected, expected) {
				joint.Expected = append(joint.Expected, expected)
			}
		}
	}
	return joint
}

// sharesOfTime divides the time of a process among its units, by the time of their tests. One that was stopped counts whole for each.
func sharesOfTime(units []plan.Unit, report runners.Report) []time.Duration {
	shares := slices.Repeat([]time.Duration{report.Duration}, len(units))
	if len(units) == 1 || cmp.Or(report.TimedOut, report.LogLimit, report.Crashed) != "" {
		return shares
	}
	weights, total := make([]float64, len(units)), 0.0
	for i, unit := range units {
		own, took := plan.Rest{Within: unit.Patterns()}, time.Millisecond // tools round a quick test's time to nothing
		for _, test := range report.Tests {
			if !test.Parent && own.Takes(test.Name) {
				took += test.Duration
			}
		}
		weights[i], total = took.Seconds(), total+took.Seconds()
	}
	for i := range shares {
		shares[i] = time.Duration(float64(report.Duration) * weights[i] / total)
	}
	return shares
}

// exitIsHidden reports whether only a neighbour's failure explains the exit code. A hook that failed too would go unseen.
func exitIsHidden(record *attempt.Record) bool {
	failed := func(check attempt.Check) bool { return check.Failures() > 0 }
	return record.Faults == (attempt.Faults{}) && record.Siblings.Failures() > 0 && !slices.ContainsFunc(record.Checks, failed)
}

// needsOwnProcess reports whether a unit lacks a result that another unit of its batch may have cost it. One whose own test was
// under way at a timeout or a crash has the ending that it would have had alone.
func needsOwnProcess(unit plan.Unit, record *attempt.Record) bool {
	hasOpen := slices.ContainsFunc(record.Checks, func(check attempt.Check) bool { return len(check.Open) > 0 })
	lacks := false
	for _, behaviour := range unit.BehaviourIDs() {
		switch seen := verdict.Observe(record, behaviour); {
		case seen.Cause == verdict.TimedOut && verdict.Suspected(record, behaviour), seen.Cause == verdict.Crashed && hasOpen:
			return false
		case seen.Cause == verdict.Unsettled: // a framework may pass over all that follows a failure
			lacks = lacks || record.Siblings.Failures() > 0 && slices.ContainsFunc(record.Checks, func(check attempt.Check) bool { return check.Imposed > 0 })
		case seen.Kind == verdict.Unproven:
			lacks = true
		}
	}
	return lacks
}
