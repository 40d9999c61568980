// Package claims changes and checks a project's ledger on the strength of its findings. Each change is
// all or nothing, and says what it did.
package claims

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Editor changes one project's ledger.
type Editor struct {
	*project.Project
	Out     io.Writer
	HookLog io.Writer // for the output of after-change
	// Advice says what to type about a finding that settles nothing.
	Advice func(unit plan.Unit, f verdict.Finding, changed string) []string
}

// cells gives the selected units that have cells, and their findings.
func (e Editor) cells(selection plan.Selection) ([]plan.Unit, [][]verdict.Finding, error) {
	named := selection.Behaviours
	selection.Behaviours = nil
	units, err := e.Select(selection)
	if err == nil && len(plan.WithCells(units)) == 0 {
		return nil, nil, e.refusal(units[0].ID + " is a rest unit, which has no cell in the ledger. To record, defer or exempt one of its tests, make that a behaviour.")
	}
	selection.Behaviours = named
	if units, err = e.Select(selection); err != nil {
		return nil, nil, err
	}
	units = plan.WithCells(units)
	findings, err := e.AllFindings(units)
	return units, findings, err
}

// change edits the ledger, prints what edit has to say once that is stored, and runs after-change.
func (e Editor) change(ctx context.Context, edit func(*ledger.Book, ledger.Stamp) ([]string, error)) error {
	var said []string
	changed, err := ledgerfile.Change(ctx, e.Plan, func(book *ledger.Book) (err error) {
		said, err = edit(book, ledger.Stamp{Now: time.Now(), Redact: e.Redact})
		if claims := book.MissedAdoption(); claims > 0 {
			said = append(said, fmt.Sprintf("warning: older claims without evidence: %d. To inherit them, remove the new %s before it is "+
				"committed, run `confrun adopt`, and repeat this command.", claims, e.Plan.Evidence))
		}
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(e.Out, e.Redact(asLines(said)))
	if !changed {
		return nil
	}
	return exit.AsUsage(ledgerfile.AfterChange(ctx, e.Plan, e.HookLog))
}

// refusal ends a change that the ledger's rules forbid.
func (e Editor) refusal(reasons ...string) error {
	return exit.With(exit.Refused, fmt.Errorf("refused, and nothing was written:\n%s", strings.TrimSuffix(e.Redact(asLines(reasons)), "\n")))
}

// asLines keeps each text to one bounded line, since it may quote a test's output.
func asLines(texts []string) string {
	const longest = 700
	var out strings.Builder
	for _, text := range texts {
		indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
		out.WriteString(indent + safe.Line(text[len(indent):], longest) + "\n")
	}
	return out.String()
}

// capped counts the lines that are too many to print, and says where to find them.
func capped(lines []string, where string) []string {
	const listed = 40
	if len(lines) <= listed {
		return lines
	}
	return append(lines[:listed:listed], fmt.Sprintf("and %d more; %s", len(lines)-listed, where))
}
