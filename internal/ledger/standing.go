package ledger

import (
	"cmp"
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Standing is how a finding compares with a Deferred or N/A cell.
type Standing int

// The standings of a finding.
const (
	// NotDeferred means that no deferral bears on the finding. That includes an emulator's pass of
	// what was deferred on the real broker, which settles nothing.
	NotDeferred Standing = iota
	// AsDeferred means that it failed, was flaky or was blocked, as its cell says.
	AsDeferred
	// NowPasses means that the deferral or the exemption may be over.
	NowPasses
	// ChangedError means that it failed, but not in the way that was signed off.
	ChangedError
	// NoResult means that a deferred behaviour has no result, which no deferral excuses.
	NoResult
	// AsExempt means that its tests were skipped or absent, as its N/A cell says.
	AsExempt
)

func (s Standing) String() string {
	return [...]string{"not-deferred", "as-deferred", "now-passes", "changed-error", "no-result", "as-exempt"}[s]
}

// Standing compares a finding with its cell. A deferral that has no attempts behind it, as an
// inherited one has not, stands for any failure and for being blocked.
func (b *Book) Standing(unit plan.Unit, f verdict.Finding) Standing {
	cell := b.Cell(unit, f.Behaviour)
	if !cell.excuses() || f.Unit != unit.ID || b.Unbacked(unit, f.Behaviour) != nil {
		return NotDeferred
	}
	ground, _ := b.deferredOn(unit, f.Behaviour)
	switch {
	case f.Kind == verdict.Passed && b.outranks(unit, f) != nil:
		return NotDeferred
	case f.Kind == verdict.Passed && ground == verdict.GroundFlaky && b.stillFlaky(unit, b.WithRemembered(unit, f)) != nil:
		return AsDeferred
	case f.Kind == verdict.Passed:
		return NowPasses
	case cell.Claim == NotApplicable && f.Untested():
		return AsExempt
	case cell.Claim == NotApplicable:
		return NotDeferred
	case f.Cause == verdict.Blocked && (ground == "" || ground == verdict.GroundBlocked):
		return AsDeferred
	case f.Kind == verdict.Unproven:
		return NoResult
	case ground == verdict.GroundBlocked || b.newError(unit, f) != nil:
		return ChangedError
	case ground == verdict.GroundFailed && !failedIn(f.Newest, f.Behaviour) && b.outranks(unit, f) == nil:
		return NowPasses
	}
	return AsDeferred
}

// IsExempt reports whether a behaviour is untested on the current sources, as its N/A cell says.
func (b *Book) IsExempt(unit plan.Unit, f verdict.Finding) bool {
	return b.Standing(unit, f) == AsExempt
}

// Unbacked says why the evidence file does not back a Deferred or N/A cell, which then excuses nothing. A ledger
// that has no evidence file yet is taken at its word.
func (b *Book) Unbacked(unit plan.Unit, behaviour string) error {
	if !b.hasEvidence || !b.Cell(unit, behaviour).excuses() {
		return nil
	}
	_, err := b.Evidence(unit.Configuration.Row, behaviour)
	return err
}

// deferredOn gives the ground and the attempts on which a Deferred cell rests, if it has any.
func (b *Book) deferredOn(unit plan.Unit, behaviour string) (verdict.Ground, []*attempt.Record) {
	cell := b.Cell(unit, behaviour)
	if cell.Claim != Deferred {
		return "", nil
	}
	if e, records := b.remembered(unit, behaviour); e != nil && e.backs(cell) {
		return e.Ground, records
	}
	return "", nil
}

// TellingError gives the error to show for a finding: one that its deferral does not cover, or else its newest.
func (b *Book) TellingError(unit plan.Unit, f verdict.Finding) *attempt.Note {
	return cmp.Or(b.newError(unit, f), f.Failure)
}

// newError gives an error of a deferred behaviour that is none of those signed off, or nil.
func (b *Book) newError(unit plan.Unit, f verdict.Finding) *attempt.Note {
	if !f.Kind.Fails() {
		return nil
	}
	ground, deferred := b.deferredOn(unit, f.Behaviour)
	if ground == "" {
		return nil
	}
	known := knownErrors{}
	for _, r := range deferred {
		known.learn(r, f.Behaviour)
	}
	for i, r := range newestFailures(f) {
		signedOff := slices.ContainsFunc(deferred, func(kept *attempt.Record) bool { return kept.Sources == r.Sources && kept.ID >= r.ID })
		if note := known.learn(r, f.Behaviour); note != nil && (i == 0 || !signedOff) {
			return note
		}
	}
	return nil
}

// knownErrors holds one note for each error.
type knownErrors []*attempt.Note

// learn adds the errors with which the behaviour failed in an attempt, and gives the first that is new.
func (known *knownErrors) learn(r *attempt.Record, behaviour string) (first *attempt.Note) {
	if !failedIn(r, behaviour) {
		return nil
	}
	for _, note := range r.Errors(behaviour) {
		if !slices.ContainsFunc(*known, note.SameError) {
			*known, first = append(*known, note), cmp.Or(first, note)
		}
	}
	return first
}

// newestFailures lists, newest first, the behaviour's newest failure and those in the other rounds of its --repeat.
func newestFailures(f verdict.Finding) []*attempt.Record {
	var failures []*attempt.Record
	for _, r := range slices.Backward(f.Attempts()) {
		if failedIn(r, f.Behaviour) && (failures == nil || r.Run == failures[0].Run && r.Rerun == failures[0].Rerun) {
			failures = append(failures, r)
		}
	}
	return failures
}

func failedIn(r *attempt.Record, behaviour string) bool {
	return verdict.Observe(r, behaviour).Kind.Fails()
}
