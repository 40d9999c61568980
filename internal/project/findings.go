package project

import (
	"cmp"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// FindingsOnStack judges each of the unit's behaviours on the unit's stack alone.
func (p *Project) FindingsOnStack(unit plan.Unit) ([]verdict.Finding, error) {
	current, records, err := p.attempts(unit)
	if err != nil {
		return nil, err
	}
	rules := verdict.RulesOf(p.Plan)
	if slices.ContainsFunc(records, func(r *attempt.Record) bool { return r.Faults.Blocked != "" }) {
		rules.StackWasReached = p.stackWasReached(unit)
	}
	findings := make([]verdict.Finding, len(unit.Behaviours))
	for i, b := range unit.Behaviours {
		findings[i] = verdict.Judge(verdict.Subject{Unit: unit.ID, Behaviour: b.ID, Sources: current}, records, rules)
	}
	return findings, nil
}

// attempts gives the unit's current sources and its attempts on them, with those that it inherits.
func (p *Project) attempts(unit plan.Unit) (current string, records []*attempt.Record, err error) {
	heir, err := p.Heir(unit)
	if err != nil {
		return "", nil, err
	}
	tree := sources.TreeOf(heir.Sources)
	histories, _ := p.histories.Get(tree, func() (map[string][]store.History, error) {
		byIdentity := map[string][]store.History{}
		for _, history := range p.Store.Histories(tree) {
			for _, key := range []string{history.Newest.Sources, history.Newest.Lineage} {
				byIdentity[key] = append(byIdentity[key], history)
			}
		}
		return byIdentity, nil
	})
	records, err = p.telling(unit, heir.Sources)
	for _, history := range slices.Concat(histories[heir.Sources], histories[heir.Lineage]) {
		if heir.Succeeds(history.Newest) && !p.isOfOtherTests(history.Newest, heir.Unit) {
			for _, r := range history.All() {
				records = append(records, heir.Inherit(r))
			}
		}
	}
	return heir.Sources, records, err
}

// isOfOtherTests reports whether an attempt ran a unit that is still as it was, and that shares no test with the heir.
func (p *Project) isOfOtherTests(r *attempt.Record, heir plan.Unit) bool {
	owner, exists := p.Unit(r.Unit)
	patterns := heir.Patterns()
	return exists && slices.Contains(p.CurrentSources(owner), r.Sources) && owner.Rest == nil && heir.Rest == nil &&
		!slices.ContainsFunc(owner.Patterns(), func(pattern plan.Pattern) bool { return slices.Contains(patterns, pattern) })
}

func (p *Project) telling(unit plan.Unit, sources string) ([]*attempt.Record, error) {
	return p.Store.Telling(unit, sources, verdict.RulesOf(p.Plan).LongestLookBack())
}

// stackWasReached reports whether any of the transport's units got past this stack's `requires` on its
// current sources.
func (p *Project) stackWasReached(unit plan.Unit) bool {
	return slices.ContainsFunc(p.Plan.Units, func(other plan.Unit) bool {
		if other.Transport != unit.Transport || other.Stack != unit.Stack {
			return false
		}
		_, records, err := p.attempts(other)
		return err != nil || slices.ContainsFunc(records, verdict.GotPastRequires)
	})
}

// Findings gives the finding that speaks for each of the unit's cells, from its own stack or its
// embedded one.
func (p *Project) Findings(unit plan.Unit) ([]verdict.Finding, error) {
	stacks := unit.OnEachStack()
	findings, err := p.FindingsOnStack(stacks[0])
	if err != nil || len(stacks) == 1 {
		return findings, err
	}
	embedded, err := p.FindingsOnStack(stacks[1])
	for i := range embedded {
		findings[i] = verdict.Prefer(findings[i], embedded[i])
	}
	return findings, err
}

// Proved reports whether, on the current sources, the behaviour has killed a mutant and let none survive.
func (p *Project) Proved(unit plan.Unit, behaviour string) bool {
	proved := false
	for _, on := range unit.OnEachStack() {
		current, err := p.Sources(on)
		if err != nil {
			return false
		}
		records, _ := p.telling(on, current)
		killed, survived := verdict.Mutants(records, behaviour)
		if survived > 0 {
			return false
		}
		proved = proved || killed > 0
	}
	return proved
}

// LastDuration says how long the whole unit took when it last ran, on any sources.
func (p *Project) LastDuration(unit plan.Unit) (time.Duration, bool) {
	whole := len(p.Whole(unit).Expected)
	last, _ := p.Store.Newest(unit, func(r *attempt.Record) bool {
		return r.ReachedTests && r.Faults.Interrupted == "" && r.Mutant == "" && len(r.Checks) == whole
	})
	if last == nil {
		return 0, false
	}
	return last.Duration, true
}

// LastChain says how long the unit's stack took to start and the unit to run, when it last did; or gives 0.
func (p *Project) LastChain(unit plan.Unit) time.Duration {
	last, _ := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.ReachedTests && r.Mutant == "" })
	if last == nil {
		return 0
	}
	return last.Stack.Ready.Sub(last.Stack.Starting) + last.Duration
}

// AllFindings gives each unit's Findings, reading their attempts side by side.
func (p *Project) AllFindings(units []plan.Unit) ([][]verdict.Finding, error) {
	findings, errs := make([][]verdict.Finding, len(units)), make([]error, len(units))
	iter.ForEachIdx(units, func(i int, unit *plan.Unit) { findings[i], errs[i] = p.Findings(*unit) })
	return findings, cmp.Or(errs...)
}

// HasRun reports whether the unit has an attempt on its stack and its current sources.
func (p *Project) HasRun(unit plan.Unit) bool {
	current, _ := p.Sources(unit)
	records, _ := p.telling(unit, current)
	return len(records) > 0
}
