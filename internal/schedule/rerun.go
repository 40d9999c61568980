package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Why confrun runs something again by itself.
const (
	afterTimeout    = "alone after a timeout"
	afterBrokerLoss = "after the broker was lost"
	afterLoad       = "alone after failing on a shared stack"
	afterRace       = "alone after a data race"
	toConfirm       = "to confirm a pass after a timeout"
)

// splitBudgets bounds a round of re-runs: none starts once the round has used this many of the unit's
// budgets, so a round takes at most one more than that.
const splitBudgets = 3

type rerun struct {
	reason     string
	behaviours []string
}

// nextReruns decides what to run again, given a unit's findings and this run's attempts of it. A crash is
// left alone: one that takes two tests to happen would vanish in a split, and leave two passes.
func nextReruns(findings []verdict.Finding, thisRun []*attempt.Record) []rerun {
	var healthy, suspects []rerun
	lost, loaded, unconfirmed := rerun{reason: afterBrokerLoss}, rerun{reason: afterLoad}, rerun{reason: toConfirm}
	for _, f := range findings {
		switch {
		case f.Cause == verdict.TimedOut:
			single := rerun{afterTimeout, []string{f.Behaviour}}
			if verdict.Suspected(f.Newest, f.Behaviour) {
				suspects = append(suspects, single)
			} else {
				healthy = append(healthy, single)
			}
		case f.Cause == verdict.BrokerLost:
			lost.behaviours = append(lost.behaviours, f.Behaviour)
		case f.SharedRace && verdict.SharedRace(f.Newest, f.Behaviour):
			healthy = append(healthy, rerun{afterRace, []string{f.Behaviour}})
		case f.Kind != verdict.Unproven && failedOnlyShared(f.Behaviour, thisRun):
			loaded.behaviours = append(loaded.behaviours, f.Behaviour)
		case needsConfirming(f):
			unconfirmed.behaviours = append(unconfirmed.behaviours, f.Behaviour)
		}
	}
	// Suspects come last, so that a hang cannot use up the time of the others.
	return slices.DeleteFunc(slices.Concat([]rerun{lost, loaded, unconfirmed}, healthy, suspects), func(r rerun) bool {
		return len(r.behaviours) == 0
	})
}

func needsConfirming(f verdict.Finding) bool {
	return f.AwaitsConfirmation() && verdict.Observe(f.Newest, f.Behaviour).Kind == verdict.Passed && f.Kind == verdict.Unproven
}

// failedOnlyShared reports whether the behaviour failed beside other units and has had no result alone since.
func failedOnlyShared(behaviour string, thisRun []*attempt.Record) bool {
	pending := false
	for _, r := range thisRun {
		switch kind := verdict.Observe(r, behaviour).Kind; {
		case kind == verdict.Unproven:
		case r.Alone:
			pending = false
		case kind != verdict.Passed:
			pending = true
		}
	}
	return pending
}

// trialReruns gives the behaviours on trial another try when their class timed out, perhaps in another.
func (l *lane) trialReruns(job *Job) []rerun {
	history := l.history[job]
	if cause, _ := verdict.Ending(history[len(history)-1]); cause != verdict.TimedOut || len(job.Unit.Behaviours) == 1 {
		return nil
	}
	var reruns []rerun
	for _, b := range job.Unit.Behaviours {
		aimedAt := func(other Job) bool { return other.Unit.ID == job.Unit.ID && other.Mutant.Behaviour == b.ID }
		if aimedAt(*job) || job.Mutant.Path == "" && slices.ContainsFunc(l.trials, aimedAt) {
			reruns = append(reruns, rerun{afterTimeout, []string{b.ID}})
		}
	}
	return reruns
}

func (l *lane) reruns(job *Job) []rerun {
	history := l.history[job]
	if l.Retries == 0 || len(history) == 0 {
		return nil
	}
	if job.Mutant != nil {
		return l.trialReruns(job)
	}
	findings, _ := l.project.FindingsOnStack(job.Unit) // read without error before the run began
	return nextReruns(findings, history)
}

// rerun makes a unit's automatic re-runs, each alone on the stack.
func (l *lane) rerun(ctx context.Context, job *Job) {
	for range l.Retries {
		var used time.Duration
		queue := l.reruns(job)
		for len(queue) > 0 && used < splitBudgets*job.Unit.Budget && ctx.Err() == nil && l.broken == nil {
			next := queue[0]
			queue = queue[1:]
			l.launch(ctx, &task{job: job, unit: job.Unit.Only(next.behaviours...), alone: true, rerun: next.reason})
			l.drain()
			used += l.history[job][len(l.history[job])-1].Duration
			if next.reason == toConfirm || job.Mutant != nil {
				continue
			}
			findings, _ := l.project.FindingsOnStack(job.Unit.Only(next.behaviours...))
			for _, f := range findings {
				if needsConfirming(f) {
					queue = slices.Insert(queue, 0, rerun{toConfirm, []string{f.Behaviour}})
				}
			}
		}
	}
}

// Longest bounds the time that one run of the units can take: as if nothing ran side by side, every
// deadline was nearly met, and every round of re-runs was used up.
func Longest(p *plan.Plan, units []plan.Unit, retries int) time.Duration {
	var total time.Duration
	counted := map[any]bool{}
	once := func(key any, d time.Duration) {
		if !counted[key] {
			counted[key], total = true, total+d
		}
	}
	for _, unit := range units {
		attempts := time.Duration(1 + retries*(splitBudgets+1))
		total += attempts * unit.Budget
		once(unit.Transport, p.BuildTimeout)
		if stack := unit.Stack; stack != nil {
			once(stack, p.BuildTimeout+stack.Requires.Timeout)
			total += attempts * stack.ReadyTimeout
		}
	}
	return total
}
