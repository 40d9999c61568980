package status

import (
	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Findings gives each unit's findings, reading their attempts side by side.
func Findings(p *project.Project, units []plan.Unit) ([][]verdict.Finding, error) {
	findings, errs := make([][]verdict.Finding, len(units)), make([]error, len(units))
	iter.ForEachIdx(units, func(i int, unit *plan.Unit) { findings[i], errs[i] = p.Findings(*unit) })
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return findings, nil
}

// CurrentSources gives a unit's fingerprints on its own stack and on its embedded one. Call it after
// Findings, which reports any failure to read them.
func CurrentSources(p *project.Project, unit plan.Unit) []string {
	unit.Stack = unit.Configuration.Stack
	embedded, _ := unit.OnEmbedded()
	own, _ := p.Sources(unit)
	other, _ := p.Sources(embedded)
	return []string{own, other}
}

// Present gathers what an audit compares the ledger with.
func Present(p *project.Project) (ledger.Present, error) {
	findings, err := Findings(p, p.Plan.Units)
	byCell := map[[2]string]*verdict.Finding{}
	for _, ofUnit := range findings {
		for i, f := range ofUnit {
			byCell[[2]string{f.Unit, f.Behaviour}] = &ofUnit[i]
		}
	}
	return ledger.Present{
		Sources: func(unit plan.Unit) []string { return CurrentSources(p, unit) },
		Finding: func(unit plan.Unit, behaviour string) verdict.Finding { return *byCell[[2]string{unit.ID, behaviour}] },
	}, err
}

// Newest finds each cell's newest attempt on any sources, so that touching a file hides none.
func Newest(p *project.Project) (ledger.Newest, error) {
	byCell := map[[2]string]*attempt.Record{}
	for _, unit := range p.Plan.Units {
		for _, behaviour := range unit.Behaviours {
			r, err := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.Mutant == "" && r.Covers(behaviour.ID) })
			if err != nil {
				return nil, err
			}
			byCell[[2]string{unit.ID, behaviour.ID}] = r
		}
	}
	return func(unit plan.Unit, behaviour string) *attempt.Record { return byCell[[2]string{unit.ID, behaviour}] }, nil
}
