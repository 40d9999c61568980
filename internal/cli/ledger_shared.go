package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/status"
	"github.com/confrun/confrun/internal/sys/suggest"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// ledgerListed is how many lines of one kind a command prints before it only counts the rest.
const ledgerListed = 40

// ledgerChange edits the ledger, prints what edit has to say once that is stored, and runs after-change.
func (a *app) ledgerChange(ctx context.Context, p *project.Project, edit func(*ledger.Book, ledger.Stamp) ([]string, error)) error {
	var said []string
	changed, err := ledgerfile.Change(ctx, p.Plan, func(book *ledger.Book) (err error) {
		said, err = edit(book, ledger.Stamp{Now: time.Now(), Redact: p.Redact})
		if claims := book.MissedAdoption(); claims > 0 {
			said = append(said, fmt.Sprintf("warning: older claims without evidence: %d. To inherit them, remove the new %s before it is "+
				"committed, run `confrun adopt`, and repeat this command.", claims, p.Plan.Evidence))
		}
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(a.stdout, p.Redact(ledgerLines(said)))
	if !changed {
		return nil
	}
	if err := ledgerfile.AfterChange(ctx, p.Plan, a.stderr); err != nil {
		return withExit(exitUsage, err)
	}
	return nil
}

// ledgerRefusal ends a command that the ledger's rules forbid.
func ledgerRefusal(p *project.Project, reasons ...string) error {
	return withExit(exitRefused, fmt.Errorf("refused, and nothing was written:\n%s", strings.TrimSuffix(p.Redact(ledgerLines(reasons)), "\n")))
}

// ledgerLines keeps each text to one bounded line, since it may quote a test's output.
func ledgerLines(texts []string) string {
	const longest = 700
	var out strings.Builder
	for _, text := range texts {
		indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
		out.WriteString(indent + status.OneLine(text[len(indent):], longest) + "\n")
	}
	return out.String()
}

func ledgerCapped(lines []string, rest string) []string {
	if len(lines) <= ledgerListed {
		return lines
	}
	return append(lines[:ledgerListed:ledgerListed], fmt.Sprintf("and %d more; %s", len(lines)-ledgerListed, rest))
}

// ledgerJSON escapes what GitHub Actions would take for a workflow command anywhere in a line.
func (a *app) ledgerJSON(document any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	_, err := fmt.Fprint(a.stdout, strings.ReplaceAll(out.String(), "##[", `#\u0023[`))
	return err
}

// ledgerCells selects the named cells of one row. The row is given as transport/configuration, by its
// name in the ledger, or as a transport that has one configuration.
func ledgerCells(p *project.Project, row string, behaviours []string) ([]plan.Unit, error) {
	var valid []string
	for _, unit := range p.Plan.Units {
		id := ledger.ConfigurationID(unit)
		if name := strings.TrimSpace(row); strings.EqualFold(name, id) || strings.EqualFold(name, unit.Configuration.Row) ||
			strings.EqualFold(name, unit.Transport.Name) && len(unit.Transport.Configurations) == 1 {
			units, err := p.Plan.Select(plan.Selection{
				Transports: []string{unit.Transport.Name}, Configurations: []string{unit.Configuration.Name}, Behaviours: behaviours,
			})
			if err != nil {
				return nil, withExit(exitUsage, err)
			}
			return units, nil
		}
		valid = append(valid, id)
	}
	return nil, usagef("unknown transport/configuration %q; %s", row, suggest.Choices(row, slices.Compact(valid)))
}

// ledgerAdvice says what to type when a finding settles nothing; nil if running it again won't help.
func (a *app) ledgerAdvice(p *project.Project, unit plan.Unit, f verdict.Finding) []string {
	exec := []string{"exec", "--unit", unit.ID}
	if embedded := unit.Configuration.Embedded; embedded != nil && f.Newest != nil && f.Newest.Stack.Name == embedded.Name {
		exec = append(exec, "--embedded")
	}
	again := "    " + report.Place{Config: a.config}.Command(exec...)
	alone := "    " + report.Place{Config: a.config}.Command(append(exec, "--behaviour", f.Behaviour)...)
	switch {
	case f.Cause == verdict.TimedOut:
		return []string{
			"  A timeout is no result, and no number of timeouts adds up to grounds. Run it again:", again,
			"  If it hangs every time, make the test give up on its own clock: that is a failure, which can be deferred.",
		}
	case f.Cause == verdict.NotRun && p.Stale(unit) != "":
		return []string{"  Since its last attempt, " + p.Stale(unit) + ". Run it on the current sources:", again}
	case f.Cause == verdict.NotRun:
		return []string{"  Run it first:", again}
	case f.Cause == verdict.Blocked:
		return []string{"  Give the stack what it requires, and run it:", again}
	case f.LacksTests():
		return []string{"  A skipped or missing test shows nothing. If the transport lacks the behaviour, let the test run and fail:",
			"  that can be deferred. Then:", again}
	case f.Cause == verdict.ControlFailed:
		return []string{"  That is work to do on the tests, and says nothing of the transport. After it:", again}
	case f.Kind == verdict.Unproven && f.SharedRace:
		return []string{"  Run it alone:", alone}
	case f.Kind == verdict.Unproven, f.Newest.Edited != "":
		return []string{"  Run it again:", again}
	case f.OnlyUnderLoad():
		return []string{"  Run it alone:", alone}
	}
	return nil
}
