// Package gate weighs findings against the ledger's deferrals, to say whether a run is green.
package gate

import (
	"cmp"
	"slices"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Signal is what a behaviour, a unit or a run comes to. A greater one wins.
type Signal int

// The signals.
const (
	Green    Signal = iota + 1 // passed, or did as its Deferred or N/A cell says
	NoResult                   // run it again
	Red                        // a conformance failure
)

// Exit gives the exit code of a run that comes to this.
func (s Signal) Exit() exit.Code {
	return [...]exit.Code{exit.NoResult, Green: exit.OK, NoResult: exit.NoResult, Red: exit.Failure}[s]
}

// Behaviour is one finding beside its cell.
type Behaviour struct {
	verdict.Finding
	Declared *plan.Behaviour
	Cell     ledger.Cell
	Standing ledger.Standing
	Signal   Signal
	Unbacked error // why a Deferred or N/A cell excuses nothing
	// Promotable says that a deferred behaviour passes, and that no earlier failure leaves it flaky.
	Promotable bool
	// Exemptable says that exempt would take it. Only ExplainUntested sets it.
	Exemptable bool
	// NearestElsewhere are names like that of its missing test, among those that its transport's rest unit ran. Only
	// ExplainUntested sets it.
	NearestElsewhere []string
}

// HasNearest reports whether a real name is known that is like that of its missing test.
func (b Behaviour) HasNearest() bool {
	return b.NearestElsewhere != nil || slices.ContainsFunc(b.Newest.Checks, func(check attempt.Check) bool { return check.Behaviour == b.Behaviour && check.Nearest != nil })
}

// Unit is a judged unit.
type Unit struct {
	plan.Unit
	Results []Behaviour
	Outcome verdict.Outcome
	Cause   verdict.Cause
	Signal  Signal
	Newest  *attempt.Record // nil if it never ran
	Stale   string          // what has changed, if it ran only on other sources
	Latest  *attempt.Record // the newest on any sources, which is the one that `logs` prints
	// ClearsAfter is how many clean attempts alone clear a flaky finding.
	ClearsAfter int
}

// Gate judges units of one project.
type Gate struct {
	Project *project.Project
	Book    *ledger.Book
	Strict  bool // a deferral or a quarantine that no longer describes its tests is Red, and so is a retry
	// Merged says that the attempts ran elsewhere, perhaps on several images or toolchains. The worst of those then counts.
	Merged bool
}

// Judge weighs the stored attempts of a unit, on the unit's stack.
func (g Gate) Judge(unit plan.Unit) (Unit, error) {
	findings, err := g.Project.FindingsOnStack(unit)
	if err != nil {
		return Unit{}, err
	}
	for i := 0; g.Merged && i < len(findings); i++ {
		findings[i] = slices.MaxFunc(findings[i].InEachSetting(), func(a, b verdict.Finding) int {
			return cmp.Compare(g.signal(a.Kind, g.Book.Standing(unit, a)), g.signal(b.Kind, g.Book.Standing(unit, b)))
		})
	}
	judged := Unit{Unit: unit}
	judged.Outcome, judged.Cause = verdict.Conclude(findings)
	for i, f := range findings {
		b := Behaviour{Finding: f, Declared: unit.Behaviours[i], Cell: g.Book.Cell(unit, f.Behaviour), Standing: g.Book.Standing(unit, f)}
		b.Signal = g.signal(f.Kind, b.Standing)
		if g.Strict && f.Kind == verdict.Passed && needsTidying(f.Newest) {
			b.Signal = Red
		}
		b.Unbacked = g.Book.Unbacked(unit, f.Behaviour)
		b.Failure = g.Book.TellingError(unit, f)
		b.Promotable = b.Standing == ledger.NowPasses && g.Book.WithRemembered(unit, f).Kind == verdict.Passed
		judged.Results = append(judged.Results, b)
		judged.Signal = max(judged.Signal, b.Signal)
		if f.Newest != nil && (judged.Newest == nil || f.Newest.ID > judged.Newest.ID) {
			judged.Newest = f.Newest
		}
	}
	if judged.Newest == nil {
		judged.Stale = g.Project.Stale(unit)
	}
	judged.ClearsAfter = g.Project.Plan.Policy.FlakyClearsAfter
	judged.Latest = g.Project.Latest(unit)
	return judged, nil
}

// needsTidying reports whether a rest unit passed only on a retry, or has a quarantined pattern that is no longer needed.
func needsTidying(r *attempt.Record) bool {
	check := r.Checks[0]
	return check.Rest && (check.Retried > 0 || slices.ContainsFunc(check.Quarantined, func(t attempt.Tally) bool {
		return t.Passed > 0 || t.Passed+t.Failures()+t.Skipped == 0
	}))
}

// ExplainUntested finds the untested behaviours that could be N/A, or whose tests were renamed. That turns on other units, so call it once all have run.
func (g Gate) ExplainUntested(units []Unit) {
	for _, unit := range units {
		for i, b := range unit.Results {
			if b.Signal == NoResult && b.Untested() {
				exemption, err := g.Project.Exemption(unit.Unit, b.Finding)
				unit.Results[i].Exemptable = err == nil && g.Book.MayExempt(unit.Unit, b.Behaviour, exemption) == nil
				unit.Results[i].NearestElsewhere = g.Project.NearestInRest(unit.Unit, b.Finding)
			}
		}
	}
}

func (g Gate) signal(kind verdict.Kind, standing ledger.Standing) Signal {
	changed := standing == ledger.NowPasses || standing == ledger.ChangedError
	switch {
	case changed && g.Strict:
		return Red
	case changed, standing == ledger.AsDeferred, standing == ledger.AsExempt, kind == verdict.Passed:
		return Green
	case kind == verdict.Unproven:
		return NoResult
	}
	return Red
}

// Overall gives the signal of a run. A run of nothing has no result.
func Overall(units []Unit) Signal {
	if len(units) == 0 {
		return NoResult
	}
	overall := Green
	for _, unit := range units {
		overall = max(overall, unit.Signal)
	}
	return overall
}

// Tests counts the leaf results that the unit's behaviours matched in its newest attempt.
func (u Unit) Tests() (passed, failed, skipped int) {
	if u.Newest == nil {
		return 0, 0, 0
	}
	for _, check := range u.Newest.Checks {
		for _, b := range u.Behaviours {
			if check.Behaviour == b.ID {
				passed, failed, skipped = passed+check.Passed, failed+check.Failed, skipped+check.Skipped
				for _, t := range check.Quarantined {
					passed, failed, skipped = passed+t.Passed, failed+t.Failed, skipped+t.Skipped
				}
			}
		}
	}
	return passed, failed, skipped
}

// WorthRerunning reports whether a behaviour has no result that another attempt could bring. A skipped or
// missing test stays so.
func (u Unit) WorthRerunning() bool {
	return slices.ContainsFunc(u.Results, func(b Behaviour) bool {
		return b.Signal == NoResult && !b.LacksTests()
	})
}
