package claims

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Audited is the outcome of an audit.
type Audited struct {
	Version   int    `json:"version"`
	Generator string `json:"generator"`
	Passed    bool   `json:"passed"`
	ledger.Counts
	Failures []ledger.Problem `json:"failures"`
	Warnings []ledger.Problem `json:"warnings"`
}

// Audit checks the ledger. With complete an Unknown cell fails it, and with strict a claim that is in doubt.
func Audit(p *project.Project, complete, strict bool) (*Audited, error) {
	var report ledger.Report
	book, err := ledgerfile.Read(p.Plan)
	if unreadable, is := errors.AsType[*plan.Error](err); is {
		report.Problems = []ledger.Problem{{File: unreadable.File, Line: unreadable.Line, Message: unreadable.Message}}
	} else if present, absent := presentOf(p); err != nil || absent != nil {
		return nil, cmp.Or(err, absent)
	} else {
		report = book.Audit(present, complete)
	}
	a := &Audited{Version: 1, Generator: "confrun", Counts: report.Counts, Failures: []ledger.Problem{}, Warnings: []ledger.Problem{}}
	for _, problem := range report.Problems {
		problem.Message = p.Redact(problem.Message)
		if problem.Severity == ledger.Failure || problem.Severity == ledger.Doubt && strict {
			a.Failures = append(a.Failures, problem)
		} else {
			a.Warnings = append(a.Warnings, problem)
		}
	}
	a.Passed = len(a.Failures) == 0
	return a, nil
}

// presentOf gathers what an audit compares the ledger with.
func presentOf(p *project.Project) (ledger.Present, error) {
	findings, err := p.AllFindings(plan.WithCells(p.Plan.Units))
	byCell := map[[2]string]*verdict.Finding{}
	for _, ofUnit := range findings {
		for i, f := range ofUnit {
			byCell[[2]string{f.Unit, f.Behaviour}] = &ofUnit[i]
		}
	}
	return ledger.Present{
		Sources: p.CurrentSources,
		Finding: func(unit plan.Unit, behaviour string) verdict.Finding { return *byCell[[2]string{unit.ID, behaviour}] },
	}, err
}

// String gives the audit for a terminal.
func (a *Audited) String() string {
	outcome := "passed"
	if !a.Passed {
		outcome = "failed"
	}
	lines := append(problemLines("warning: ", a.Warnings), problemLines("error: ", a.Failures)...)
	return asLines(append(lines, fmt.Sprintf("audit %s: %d earned, %d inherited, %d Unknown; errors: %d, warnings: %d",
		outcome, a.Earned, a.Inherited, a.Unknown, len(a.Failures), len(a.Warnings))))
}

func problemLines(prefix string, problems []ledger.Problem) (lines []string) {
	for _, problem := range problems {
		lines = append(lines, prefix+problem.String())
	}
	return capped(lines, "`confrun audit --format json` lists them all")
}
