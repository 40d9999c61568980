package ledger

import (
	"cmp"
	"errors"

	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Request is what record was asked to do beyond turning Unknown into Pass.
type Request struct {
	Fixed      string // write Fixed, with this reference
	WantsFixed bool   // --fixed was given, even if empty
	Promote    bool   // a Deferred cell that passes becomes Pass
	Withdraw   bool   // a Pass that fails becomes Unknown
	ByName     bool   // the cell was named, which asks for both, and for Fixed over a Pass
	// Exemption judges a finding for N/A, to renew such a cell's evidence.
	Exemption func(plan.Unit, verdict.Finding) (verdict.Exemption, error)
}

// Action is what record did with a cell. The zero value is Left.
type Action int

// The actions.
const (
	Left      Action = iota // nothing was earned, or it was not asked for
	Kept                    // the cell and its evidence already say so
	Refreshed               // the cell stays, with new evidence
	Written                 // the cell changed
	Withdrawn
)

// Step is what record did with one cell.
type Step struct {
	Action        Action
	Before, After Cell
	Reason        error // why it was Left, or why a Kept cell has no new evidence
}

// Record brings one cell in line with its finding, as far as the rules and the request allow.
func (b *Book) Record(unit plan.Unit, f verdict.Finding, request Request, stamp Stamp) Step {
	step := Step{Before: b.Cell(unit, f.Behaviour)}
	step.Action, step.Reason = b.record(unit, f, request, stamp)
	step.After = b.Cell(unit, f.Behaviour)
	if step.Action == Written && step.After == step.Before {
		step.Action = Refreshed
	}
	return step
}

func (b *Book) record(unit plan.Unit, f verdict.Finding, request Request, stamp Stamp) (Action, error) {
	cell := b.Cell(unit, f.Behaviour)
	evidence, _ := b.Evidence(unit.Configuration.Row, f.Behaviour)
	ref := request.Fixed
	if cell.Claim == Pass && !request.ByName {
		ref = ""
	}
	recorded := cell.Passes() && evidence != nil && earned(cell, ref) == cell
	current := recorded && evidence.isFor(f) && (f.Timeout == nil || evidence.Timeout != "")

	proof, unearned := f.Proof()
	standing := b.Standing(unit, f)
	switch {
	case current && (f.Kind == verdict.Passed || f.Newest == nil):
		return Kept, nil
	case recorded && f.Kind == verdict.Passed && b.outranks(unit, f) != nil:
		return Kept, b.outranks(unit, f)
	case cell.Passes() && f.Kind.Fails():
		return b.withdraw(unit, f, request, stamp)
	case evidence != nil && (standing == AsExempt || standing == AsDeferred && !request.ByName):
		return b.renew(unit, f, evidence, request, stamp)
	case unearned != nil:
		return Left, unearned
	case cell.Claim == Deferred && !request.Promote && !request.ByName && b.outranks(unit, f) == nil:
		return Left, errors.New("it is Deferred and now passes, perhaps by accident; to promote it, name the cell or add --promote")
	}
	if err := b.Earn(unit, f.Behaviour, proof, ref, stamp); err != nil {
		return Left, err
	}
	return Written, nil
}

func (b *Book) withdraw(unit plan.Unit, f verdict.Finding, request Request, stamp Stamp) (Action, error) {
	grounds, err := f.Grounds()
	switch {
	case err != nil:
		return Left, err
	case !request.Withdraw && !request.ByName && b.outranks(unit, f) == nil:
		return Left, errors.New("it is claimed to pass and is now " + f.Kind.String() + "; to withdraw the claim, name the cell or add --withdraw")
	}
	if err := b.Withdraw(unit, f.Behaviour, grounds, stamp); err != nil {
		return Left, err
	}
	return Withdrawn, nil
}

// renew gives a Deferred or N/A cell new evidence where newer sources show just what was signed off.
// Without it, each edit to the sources would call for every sign-off to be typed again.
func (b *Book) renew(unit plan.Unit, f verdict.Finding, evidence *Evidence, request Request, stamp Stamp) (Action, error) {
	if evidence.Inherited || evidence.isFor(f) {
		return Kept, nil
	}
	if f.Kind == verdict.Passed {
		return Kept, b.stillFlaky(unit, f)
	}
	var err error
	if cell := b.Cell(unit, f.Behaviour); cell.Claim == NotApplicable {
		exemption, refused := request.Exemption(unit, f)
		err = cmp.Or(refused, b.Exempt(unit, f.Behaviour, exemption, cell.SignOff, evidence.Reason, stamp))
	} else {
		grounds, refused := f.Grounds()
		if evidence.Ground == verdict.GroundFlaky && grounds.Ground() == verdict.GroundFailed {
			return Kept, errors.New("it was deferred as flaky, and has only failed on these sources; run it until it passes too, or defer it again")
		}
		err = cmp.Or(refused, b.Defer(unit, f.Behaviour, grounds, Deferral{cell.Issue, cell.SignOff, evidence.Statements}, stamp))
	}
	if err != nil {
		return Kept, err
	}
	return Refreshed, nil
}
