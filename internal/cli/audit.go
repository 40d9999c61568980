package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report/status"
	"github.com/confrun/confrun/plan"
)

type auditDocument struct {
	Version   int              `json:"version"`
	Generator string           `json:"generator"`
	Passed    bool             `json:"passed"`
	Earned    int              `json:"earned"`
	Inherited int              `json:"inherited"`
	Unknown   int              `json:"unknown"`
	Failures  []ledger.Problem `json:"failures"`
	Warnings  []ledger.Problem `json:"warnings"`
}

func newAudit(a *app) *cobra.Command {
	var complete, strict bool
	command := &cobra.Command{
		Use:   "audit",
		Short: "Check the ledger against the config and the evidence",
		Long: `Judges the committed evidence again, so it needs no .confrun folder and runs no test. It fails (exit 1)
on a claim without evidence, an edited or unreadable cell, and a missing or extra row or column.
Stale evidence, and local attempts that contradict a claim, are warnings.`,
		Example: "  confrun audit\n  confrun audit --strict --complete   # before a release",
		Args:    cobra.NoArgs,
	}
	command.Flags().BoolVar(&complete, "complete", false, "fail on an Unknown cell too")
	command.Flags().BoolVar(&strict, "strict", false, "fail on stale evidence and on contradicted claims too")
	format := formatFlag(command, "text", "json")
	command.RunE = func(*cobra.Command, []string) error {
		p, err := a.open()
		if err != nil {
			return err
		}
		report, err := auditReport(p, complete)
		if err != nil {
			return err
		}
		document := auditDocument{
			Version: 1, Generator: "confrun", Earned: report.Earned, Inherited: report.Inherited, Unknown: report.Unknown,
			Failures: []ledger.Problem{}, Warnings: []ledger.Problem{},
		}
		for _, problem := range report.Problems {
			problem.Message = p.Redact(problem.Message)
			if problem.Severity == ledger.Failure || problem.Severity == ledger.Doubt && strict {
				document.Failures = append(document.Failures, problem)
			} else {
				document.Warnings = append(document.Warnings, problem)
			}
		}
		document.Passed = len(document.Failures) == 0
		if *format == "json" {
			err = a.ledgerJSON(document)
		} else {
			_, err = fmt.Fprint(a.stdout, document.text())
		}
		if err == nil && !document.Passed {
			return withExit(exitFailure, nil)
		}
		return err
	}
	return command
}

func auditReport(p *project.Project, complete bool) (ledger.Report, error) {
	book, err := ledgerfile.Read(p.Plan)
	if unreadable := new(plan.Error); errors.As(err, &unreadable) {
		return ledger.Report{Problems: []ledger.Problem{{File: unreadable.File, Line: unreadable.Line, Message: unreadable.Message}}}, nil
	}
	if err != nil {
		return ledger.Report{}, err
	}
	present, err := status.Present(p)
	if err != nil {
		return ledger.Report{}, err
	}
	return book.Audit(present, complete), nil
}

func (d auditDocument) text() string {
	outcome := "passed"
	if !d.Passed {
		outcome = "failed"
	}
	lines := append(auditLines("warning: ", d.Warnings), auditLines("error: ", d.Failures)...)
	return ledgerLines(append(lines, fmt.Sprintf("audit %s: %d earned, %d inherited, %d Unknown; errors: %d, warnings: %d",
		outcome, d.Earned, d.Inherited, d.Unknown, len(d.Failures), len(d.Warnings))))
}

func auditLines(prefix string, problems []ledger.Problem) []string {
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = prefix + problem.String()
	}
	return ledgerCapped(lines, "`confrun audit --format json` lists them all")
}
