package ledger

import (
	"regexp"
	"slices"

	"github.com/confrun/confrun/internal/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Standing is how a finding compares with a Deferred cell.
type Standing int

// The standings of a finding.
const (
	// NotDeferred means that no deferral bears on the finding. That includes an emulator's pass of
	// what was deferred on the real broker, which settles nothing.
	NotDeferred Standing = iota
	// AsDeferred means that it failed, was flaky or was blocked, as its cell says.
	AsDeferred
	// NowPasses means that the deferral may be over.
	NowPasses
	// ChangedError means that it failed, but not in the way that was signed off.
	ChangedError
	// NoResult means that a deferred behaviour has no result, which no deferral excuses.
	NoResult
)

func (s Standing) String() string {
	return [...]string{"not-deferred", "as-deferred", "now-passes", "changed-error", "no-result"}[s]
}

// Standing compares a finding with its cell. A deferral that has no attempts behind it, as an
// inherited one has not, stands for any failure and for being blocked.
func (b *Book) Standing(unit plan.Unit, f verdict.Finding) Standing {
	cell := b.Cell(unit, f.Behaviour)
	if cell.Claim != Deferred || f.Unit != unit.ID {
		return NotDeferred
	}
	var ground verdict.Ground
	e, records := b.remembered(unit, f.Behaviour)
	if e != nil && e.backs(cell) {
		ground = e.Ground
	}
	switch {
	case f.Kind == verdict.Passed && b.outranks(unit, f) != nil:
		return NotDeferred
	case f.Kind == verdict.Passed:
		return NowPasses
	case f.Cause == verdict.Blocked && (ground == "" || ground == verdict.GroundBlocked):
		return AsDeferred
	case f.Kind == verdict.Unproven:
		return NoResult
	case ground == "":
		return AsDeferred
	case ground == verdict.GroundBlocked || !sameErrors(records, f):
		return ChangedError
	}
	return AsDeferred
}

// sameErrors reports whether each variant's newest error is one that the deferral rests on.
func sameErrors(deferred []*attempt.Record, f verdict.Finding) bool {
	var known []string
	for _, r := range deferred {
		known = append(known, errorsOf(r, f.Behaviour)...)
	}
	for _, r := range slices.Backward(f.Attempts()) {
		if failedIn(r, f.Behaviour) {
			return !slices.ContainsFunc(errorsOf(r, f.Behaviour), func(seen string) bool { return !slices.Contains(known, seen) })
		}
	}
	return false
}

func failedIn(r *attempt.Record, behaviour string) bool {
	kind := verdict.Observe(r, behaviour).Kind
	return kind == verdict.Failed || kind == verdict.Flaky
}

func errorsOf(r *attempt.Record, behaviour string) []string {
	if !failedIn(r, behaviour) {
		return nil
	}
	var signatures []string
	for i := range r.Checks {
		if check := &r.Checks[i]; check.Behaviour == behaviour && check.Failure != nil {
			signatures = append(signatures, signature(check.Failure))
		}
	}
	return signatures
}

var (
	// UUIDs; words with a digit; long runs of hex or of capitals, as random ids without a digit are.
	variable = regexp.MustCompile(`(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)|[\pL\d]*\d[\pL\d]*|\b[a-f]{8,}\b|[A-Z]{16,}`)
	// A time, an address or a duration is one value, however many parts it has this time.
	compound = regexp.MustCompile(`[-+]?#(?:[-+.,:]#)*`)
)

// signatureLength stays well under maxMessage, so that where a long message was cut does not matter.
const signatureLength = 500

// signature is an error without what differs from run to run: its line, numbers and ids.
func signature(note *attempt.Note) string {
	message := compound.ReplaceAllString(variable.ReplaceAllString(squeeze(shorten(note.Message)), "#"), "#")
	return note.File + ": " + message[:min(len(message), signatureLength)]
}
