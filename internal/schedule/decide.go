package schedule

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// This file, batch.go and reruns.go hold the scheduler's decisions, as pure functions. The lanes only carry them out.

// step is one attempt that is to be made.
type step struct {
	job   *Job
	unit  plan.Unit // the job's, or part of it
	rerun string    // why confrun runs it again by itself; "" the first time
}

// needsStackAlone reports whether nothing may run beside the step.
func (s step) needsStackAlone() bool {
	return s.rerun != "" || s.unit.Class.RestartsBroker || s.job.Mutant != nil
}

// lastDuration says how long a unit took when it last ran, if it has.
type lastDuration func(plan.Unit) (time.Duration, bool)

// expected gives how long a job and its batch should take. A unit that never ran counts its budget.
func (lastTook lastDuration) expected(job Job) (total time.Duration) {
	for _, member := range job.all() {
		took, known := lastTook(member.Unit)
		if !known {
			took = member.Unit.Budget
		}
		total += took
	}
	return total
}

func longestFirst(jobs []Job, lastTook lastDuration) []Job {
	expected := make(map[string]time.Duration, len(jobs))
	for _, job := range jobs {
		expected[job.Unit.ID] = lastTook.expected(job)
	}
	return slices.SortedStableFunc(slices.Values(jobs), func(a, b Job) int { return cmp.Compare(expected[b.Unit.ID], expected[a.Unit.ID]) })
}

// dealEvenly gives each job in turn to the share that holds the least time. It makes no empty share.
func dealEvenly(jobs []Job, count int, lastTook lastDuration) [][]Job {
	shares, held := make([][]Job, min(count, len(jobs))), make([]time.Duration, min(count, len(jobs)))
	for i, job := range jobs {
		if i >= len(shares) {
			i = slices.Index(held, slices.Min(held))
		}
		shares[i], held[i] = append(shares[i], job), held[i]+lastTook.expected(job)
	}
	return shares
}

// dealLanes shares the jobs out, longest first, among the copies of their stacks. A job that shares
// nothing has a lane of its own.
func dealLanes(jobs []Job, atOnce int, lastTook lastDuration) (lanes [][]Job) {
	// One at a time, as mutants always are, order gains nothing, and the given one is what users expect.
	if atOnce > 1 && !slices.ContainsFunc(jobs, func(job Job) bool { return job.Mutant != nil }) {
		jobs = longestFirst(jobs, lastTook)
	}
	isFirst := func(job Job) bool { return job.First }
	jobs = append(slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return !job.First }), slices.DeleteFunc(slices.Clone(jobs), isFirst)...)

	onStack := map[*plan.Stack][]Job{}
	for _, job := range jobs {
		onStack[job.Unit.Stack] = append(onStack[job.Unit.Stack], job)
	}
	for _, job := range jobs {
		stack, copies := job.Unit.Stack, 1
		switch {
		case job.Mutant != nil: // a trial is alone even with no stack, or one could spoil another
		case stack == nil:
			lanes = append(lanes, []Job{job})
			continue
		case stack.Fresh:
			copies = stack.Parallel
		}
		lanes = append(lanes, dealEvenly(onStack[stack], copies, lastTook)...)
		delete(onStack, stack)
	}
	return lanes
}

// longestChainFirst orders the lanes by how long each took when it last ran: its stack's start, and then its longest unit.
func longestChainFirst(lanes [][]Job, lastTook func(plan.Unit) time.Duration) {
	chain := func(jobs []Job) time.Duration {
		if jobs[0].First {
			return math.MaxInt64
		}
		return lastTook(jobs[0].Unit)
	}
	slices.SortStableFunc(lanes, func(a, b []Job) int { return cmp.Compare(chain(b), chain(a)) })
}

// mayBoot reports whether one more stack may start beside those that are starting, and beside tests. On full cores it would
// only slow them all. spare is how long the cores have had time to spare: it must outlast a lull in their work, and counts
// only from the last start, whose load it would not show otherwise.
func mayBoot(starting int, testing bool, spare, sinceLast time.Duration) bool {
	const lull, longestWait = 150 * time.Millisecond, 20 * time.Second
	needed := time.Duration(starting) * lull
	if testing {
		needed += lull
	}
	return min(spare, sinceLast) >= needed || sinceLast >= longestWait
}

// mayStart reports whether a step may start beside those that are running in its lane. A unit's repeats
// are kept apart, since two runs of one test at once would share its topics.
func mayStart(next step, running []step, spoiled bool) bool {
	stack := next.unit.Stack
	if len(running) == 0 {
		return true
	}
	if spoiled || stack == nil || stack.Fresh || next.needsStackAlone() || len(running) >= stack.Parallel {
		return false
	}
	return !slices.ContainsFunc(running, func(other step) bool { return other.job == next.job || other.needsStackAlone() })
}

// spoilsStack reports whether what an attempt may have left in the broker must not decide another.
// The record is nil if none could be stored.
func spoilsStack(s step, record *attempt.Record) bool {
	if record == nil || record.Faults.BrokerLost != "" {
		return true
	}
	cause, _ := verdict.Ending(record)
	return cause.Traits().CutsTestsOff || s.unit.Stack.Fresh || s.unit.Class.RestartsBroker || s.job.Mutant != nil
}
