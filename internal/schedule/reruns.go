package schedule

import (
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
)

// Why confrun runs something again by itself.
const (
	afterTimeout    = "alone after a timeout"
	afterBrokerLoss = "after the broker was lost"
	afterStall      = "after the machine stalled or ran out of space"
	afterLoad       = "alone after failing on a shared stack"
	afterRace       = "alone after a data race"
	afterBatch      = "in a process of its own, after its batch gave it no result"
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
	lost, stalled := rerun{reason: afterBrokerLoss}, rerun{reason: afterStall}
	loaded, unconfirmed := rerun{reason: afterLoad}, rerun{reason: toConfirm}
	for _, f := range findings {
		switch {
		case f.Cause == verdict.TimedOut && f.Newest.Checks[0].Rest && f.Newest.Duration < f.Newest.Budget:
			// Its framework stopped a test and has named it. A rest unit cannot be narrowed, so all the others would run again.
		case f.Cause == verdict.TimedOut:
			single := rerun{afterTimeout, []string{f.Behaviour}}
			if verdict.Suspected(f.Newest, f.Behaviour) {
				suspects = append(suspects, single)
			} else {
				healthy = append(healthy, single)
			}
		case f.Cause == verdict.BrokerLost:
			lost.behaviours = append(lost.behaviours, f.Behaviour)
		case f.Cause == verdict.MachineFault:
			stalled.behaviours = append(stalled.behaviours, f.Behaviour)
		case f.SharedRace && verdict.SharedRace(f.Newest, f.Behaviour):
			healthy = append(healthy, rerun{afterRace, []string{f.Behaviour}})
		case f.Kind != verdict.Unproven && failedOnlyShared(f.Behaviour, thisRun):
			loaded.behaviours = append(loaded.behaviours, f.Behaviour)
		case needsConfirming(f):
			unconfirmed.behaviours = append(unconfirmed.behaviours, f.Behaviour)
		}
	}
	// Suspects come last, so that a hang cannot use up the time of the others.
	return slices.DeleteFunc(slices.Concat([]rerun{lost, stalled, loaded, unconfirmed}, healthy, suspects), func(r rerun) bool {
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
func trialReruns(job Job, newest *attempt.Record, all []Job) (reruns []rerun) {
	if cause, _ := verdict.Ending(newest); cause != verdict.TimedOut || len(job.Unit.Behaviours) == 1 {
		return nil
	}
	for _, b := range job.Unit.Behaviours {
		aimedAt := func(other Job) bool { return other.Unit.ID == job.Unit.ID && other.Mutant.Behaviour == b.ID }
		if aimedAt(job) || job.Mutant.Path == "" && slices.ContainsFunc(all, aimedAt) {
			reruns = append(reruns, rerun{afterTimeout, []string{b.ID}})
		}
	}
	return reruns
}

// confirmations gives the second passes that a re-run has made due. They come before the rest of its round.
func confirmations(done rerun, findings []verdict.Finding) (reruns []rerun) {
	for _, f := range findings {
		if done.reason != toConfirm && slices.Contains(done.behaviours, f.Behaviour) && needsConfirming(f) {
			reruns = append(reruns, rerun{toConfirm, []string{f.Behaviour}})
		}
	}
	return reruns
}
