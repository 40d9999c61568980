package verdict

import (
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Unpatched stands for the patch in the attempt with which mutants are compared. That runs in a copy of
// the tree as they do, so that nothing but the patch can explain a difference.
const Unpatched = "no patch"

// Fate is what became of a mutant. The zero value is NoProof.
type Fate int

// The fates of a mutant.
const (
	NoProof       Fate = iota // one of the two attempts was no result
	Killed                    // the behaviour passed without the patch and failed with it
	Survived                  // it passed with the patch too
	AlreadyFailed             // it failed without the patch
)

// Trial is one patch tried against one behaviour.
type Trial struct {
	Fate   Fate
	Cause  Cause  // why there is no proof
	Detail string // the cause, in a sentence
	// Deciding is the patched attempt, or the unpatched one if that did not pass.
	Deciding *attempt.Record
	Killers  []*attempt.Note // the first test to fail in each variant
	AlsoHit  []string        // other behaviours that passed without the patch and failed with it
}

// Try judges a patch's newest trial. The records are one unit's on one set of sources, oldest first.
func Try(records []*attempt.Record, behaviour, patch string) Trial {
	newest := func(wanted func(*attempt.Record) bool) *attempt.Record {
		for _, r := range slices.Backward(records) {
			if wanted(r) && r.Covers(behaviour) {
				return r
			}
		}
		return nil
	}
	patched := newest(func(r *attempt.Record) bool { return r.Mutant == patch && r.MutantOf == behaviour })
	unpatched := newest(func(r *attempt.Record) bool { return patched != nil && r.Mutant == Unpatched && r.Run == patched.Run })
	if unpatched == nil {
		return Trial{Cause: NotRun, Detail: "it has not been tried on the current sources"}
	}

	switch before := Observe(unpatched, behaviour); before.Kind {
	case Unproven:
		return Trial{Cause: before.Cause, Detail: "without the patch: " + before.Detail, Deciding: unpatched}
	case Failed, Flaky:
		return Trial{Fate: AlreadyFailed, Detail: "it fails without the patch" + quote(before.Failure), Deciding: unpatched}
	case Passed:
	}

	after := Observe(patched, behaviour)
	trial := Trial{Fate: Survived, Cause: after.Cause, Detail: after.Detail, Deciding: patched}
	switch after.Kind {
	case Unproven:
		trial.Fate = NoProof
	case Failed:
		trial.Fate = Killed
	case Passed, Flaky:
	}
	for _, check := range patched.Checks {
		switch {
		case trial.Fate == NoProof || check.Failures() == 0:
		case check.Behaviour == behaviour:
			trial.Killers = append(trial.Killers, check.Failure)
		case Observe(unpatched, check.Behaviour).Kind == Passed && !slices.Contains(trial.AlsoHit, check.Behaviour):
			trial.AlsoHit = append(trial.AlsoHit, check.Behaviour)
		}
	}
	return trial
}

// Mutants counts the patches aimed at a behaviour that its tests killed, and those that survived.
func Mutants(records []*attempt.Record, behaviour string) (killed, survived int) {
	tried := map[string]bool{}
	for _, r := range records {
		if r.MutantOf != behaviour || tried[r.Mutant] {
			continue
		}
		tried[r.Mutant] = true
		switch Try(records, behaviour, r.Mutant).Fate {
		case Killed:
			killed++
		case Survived:
			survived++
		case NoProof, AlreadyFailed:
		}
	}
	return killed, survived
}
