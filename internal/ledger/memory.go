package ledger

import (
	"fmt"
	"slices"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// remembered gives a cell's entry and attempts if they are intact, whatever the cell now says. They
// outlive .confrun, so they are all that a fresh clone knows of earlier runs.
func (b *Book) remembered(unit plan.Unit, behaviour string) (*entry, []*attempt.Record) {
	e := b.entries[table.At(unit.Configuration.Row, behaviour)]
	if e == nil {
		return nil, nil
	}
	records, err := b.witnesses(e)
	if err != nil {
		return nil, nil
	}
	if e.Reason != "" && len(records) > 0 {
		records = records[len(records)-1:] // an N/A's other attempts are those of other cells
	}
	return e, records
}

// outranks says why the cell's evidence counts for more than a finding from an emulator; nil if it
// does not. An inherited claim is taken to be from the real broker, where the row has one.
func (b *Book) outranks(unit plan.Unit, f verdict.Finding) error {
	if f.Newest == nil || !f.Newest.Stack.Emulator {
		return nil
	}
	e, records := b.remembered(unit, f.Behaviour)
	own := unit.Configuration.Stack
	switch {
	case e == nil:
		return nil
	case e.Inherited && own != nil && !own.Emulator:
		return fmt.Errorf("the claim is inherited, and a result from the emulator %s cannot replace it: run it on %s", f.Newest.Stack.Name, own.Name)
	case slices.ContainsFunc(records, func(r *attempt.Record) bool { return r.ReachedTests && !r.Stack.Emulator }):
		return fmt.Errorf("its evidence is from the real broker, and a result from the emulator %s never overrides that", f.Newest.Stack.Name)
	}
	return nil
}

// stillFlaky says why a pass does not clear a flakiness that the evidence holds; nil if it does. An edit may
// have nothing to do with the flake, so it takes the same run of clean attempts on any sources.
func (b *Book) stillFlaky(unit plan.Unit, f verdict.Finding) error {
	e, _ := b.remembered(unit, f.Behaviour)
	if needed := b.plan.Policy.FlakyClearsAfter; e != nil && e.Ground == verdict.GroundFlaky && f.CleanAlone < needed {
		return fmt.Errorf("it is flaky by its evidence, and has %d of the %d clean attempts alone that clear that: confrun exec --unit %s --behaviour %s --repeat %d",
			f.CleanAlone, needed, unit.ID, f.Behaviour, needed-f.CleanAlone)
	}
	return nil
}

// WithRemembered judges a pass again, together with the evidence's attempts on the same sources.
// Otherwise removing .confrun would turn a flaky behaviour into a passing one.
func (b *Book) WithRemembered(unit plan.Unit, f verdict.Finding) verdict.Finding {
	if f.Kind != verdict.Passed {
		return f
	}
	return b.judgeWithEvidence(unit, f)
}

func (b *Book) judgeWithEvidence(unit plan.Unit, f verdict.Finding) verdict.Finding {
	all := slices.Concat(f.History(), b.inheritedFailures(unit, f))
	for _, behaviour := range unit.Class.Behaviours {
		_, records := b.remembered(unit, behaviour.ID)
		all = append(all, records...)
	}
	return verdict.Judge(f.Subject, all, verdict.RulesOf(b.plan))
}

// inheritedFailures gives the evidence of the behaviour's failures under the names that it had before.
func (b *Book) inheritedFailures(unit plan.Unit, f verdict.Finding) (inherited []*attempt.Record) {
	whole, _ := b.unitAt(unit.Configuration.Row, f.Behaviour)
	heir := verdict.Heir{Plan: b.plan, Unit: whole, Sources: f.Sources, Lineage: f.Newest.Lineage}
	for _, e := range b.withGrounds() {
		for _, name := range e.Attempts {
			w := b.attempts[name]
			if w == nil || !w.intact || !heir.Succeeds(w.record) {
				continue
			}
			// Another behaviour's evidence lacks the attempts that may have cleared this one.
			at := slices.IndexFunc(w.record.Checks, func(check attempt.Check) bool { return check.Behaviour == e.behaviourInAttempts() })
			if r := heir.Inherit(w.record); at >= 0 && r.Checks[at].Behaviour == f.Behaviour {
				inherited = append(inherited, r)
			}
		}
	}
	return inherited
}
