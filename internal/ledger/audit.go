package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Present is what a checkout knows beyond the ledger.
type Present struct {
	// Sources gives a unit's current fingerprints, one for each stack that it can run on.
	Sources func(plan.Unit) []string
	// Finding gives what local attempts on those sources show.
	Finding func(unit plan.Unit, behaviour string) verdict.Finding
}

// Report is the outcome of an audit.
type Report struct {
	Counts
	Problems []Problem
}

// Counts are those of an audit's cells.
type Counts struct {
	Earned    int `json:"earned"` // claims whose evidence holds
	Inherited int `json:"inherited"`
	Unknown   int `json:"unknown"`
}

// Audit checks the ledger against the config and the evidence. With complete, Unknown is a failure.
func (b *Book) Audit(present Present, complete bool) Report {
	switch {
	case b.table == nil && len(b.behaviours) == 0 && len(b.entries) == 0: // only rest units, which have no cells
		return Report{}
	case b.table == nil:
		return Report{Problems: []Problem{b.noTable()}}
	}
	report := Report{Problems: b.auditShape()}
	var stale []place // one for each row, with all its stale behaviours: an edit makes whole rows stale
	b.eachCell(func(at place, cell Cell) {
		if b.behaviours[table.Key(at.behaviour)] == "" {
			return
		}
		note := func(severity Severity, err error) {
			if err != nil {
				report.Problems = append(report.Problems, b.problemAt(at, severity, strings.ReplaceAll(err.Error(), "\n", "; ")))
			}
		}
		if err := b.checkCell(at.row, cell); err != nil {
			note(Failure, err)
			return
		}
		unit, configured := b.unitAt(at.row, at.behaviour)
		var f verdict.Finding
		if configured && cell.Claims() {
			f = present.Finding(unit, b.behaviours[table.Key(at.behaviour)])
		}
		evidence, err := b.verify(b.entries[table.At(at.row, at.behaviour)], cell)
		switch {
		case err != nil:
			note(Failure, b.unbacked(cell, err, f))
			return
		case !cell.Claims():
			report.Unknown++
			if complete {
				note(Failure, errors.New("it is Unknown, which --complete forbids"))
			}
			return
		case evidence.Inherited:
			report.Inherited++
		default:
			report.Earned++
		}
		note(Remark, b.placeholders(cell))
		if configured {
			note(Doubt, b.Contradiction(unit, f))
			switch last := len(stale) - 1; {
			case !evidence.IsStale(present.Sources(unit)):
			case last >= 0 && stale[last].row == at.row:
				stale[last].behaviour += " " + at.behaviour
			default:
				stale = append(stale, at)
			}
		}
	})
	for _, at := range stale {
		report.Problems = append(report.Problems,
			b.problemAt(at, Doubt, "the evidence is stale: the sources have changed since; `confrun exec`, then `confrun record`"))
	}
	return report
}

func (b *Book) unbacked(cell Cell, err error, f verdict.Finding) error {
	if !cell.Claims() {
		return fmt.Errorf("it is Unknown, and %w; restore the cell, or drop the claim with `confrun ledger prune`", err)
	}
	advice := "make it Unknown, or earn it with exec and " + cmp.Or(map[Claim]string{Deferred: "defer", NotApplicable: "exempt"}[cell.Claim], "record")
	if !b.hasEvidence {
		advice += "; adopt takes over a ledger that is older than confrun"
	}
	if f.Newest != nil && f.Kind == verdict.Unproven && (cell.Claim != NotApplicable || !f.Untested()) {
		advice = fmt.Sprintf("its newest attempt is no result (%s); %s", f.Cause, advice)
	}
	return fmt.Errorf("it reads %s, and %w; %s", cell.Claim, err, advice)
}

// placeholders finds only those that were inherited: no transition writes one.
func (b *Book) placeholders(cell Cell) error {
	switch {
	case cell.Claim == NotApplicable && cell.SignOff == "":
		return errors.New("this N/A has no sign-off; `confrun exempt` gives it one, with evidence")
	case cell.excuses():
		return b.checkSignature(cell)
	case cell.Claim == Fixed:
		return CheckRef(cell.Ref)
	default:
		return nil
	}
}

// Contradiction says how local attempts on the current sources disagree with a claim. A newer attempt that
// was no result does not take that back.
func (b *Book) Contradiction(unit plan.Unit, f verdict.Finding) error {
	cell := b.Cell(unit, f.Behaviour)
	if f.Kind == verdict.Unproven {
		f = f.LastResult()
	}
	switch standing := b.Standing(unit, f); {
	case standing == NowPasses && cell.Claim == NotApplicable:
		return errors.New("it is N/A, and passes on the current sources; `confrun record` replaces it")
	case standing == NowPasses && b.WithRemembered(unit, f).Kind == verdict.Flaky:
		return errors.New("it is Deferred as failing, and is now flaky; defer it again, or clear that with `confrun exec --repeat`")
	case standing == NowPasses:
		return errors.New("it is Deferred, and passes on the current sources; `confrun record --promote` promotes it")
	case standing == ChangedError:
		return fmt.Errorf("it is Deferred, and now fails with another error (%v); fix it, or defer it again", b.TellingError(unit, f))
	case (cell.Passes() || cell.Claim == NotApplicable) && f.Kind.Fails() && b.outranks(unit, f) == nil:
		return fmt.Errorf("it reads %s, and failed %d of %d on the current sources: %v", cell.Claim, f.Failures, f.Results, f.Failure)
	}
	return nil
}

// auditShape compares rows and columns with the config, and finds evidence that has no cell.
func (b *Book) auditShape() []Problem {
	var problems []Problem
	fail := func(line int, format string, args ...any) {
		problems = append(problems, Problem{File: b.plan.Ledger, Line: line, Message: fmt.Sprintf(format, args...)})
	}
	header := b.table.Header()
	for _, name := range header.Cells {
		if b.behaviours[table.Key(name)] == "" {
			fail(header.Line, "the column %s is no behaviour in the config; add it to a class, or drop it with `confrun ledger prune`", quoted(name))
		}
	}
	for _, row := range b.table.Rows() {
		name := row.Name
		if b.configurations[table.Key(name)] == nil && !b.isUndeclared(name) {
			fail(row.Line, "the row %s is not in the config; remove it, give it as a configuration's `row`, or use `confrun ledger rename-row`", quoted(name))
		}
		if surplus := row.Cells[min(len(row.Cells), len(header.Cells)):]; strings.Join(surplus, "") != "" {
			fail(row.Line, "the row %s has more cells than the header; remove them, or write a pipe within a cell as \\|", quoted(name))
		}
	}
	rows, columns := b.complete(b.copyOfTable())
	for _, name := range columns {
		fail(header.Line, "the column %s is missing; `confrun ledger add` adds it", quoted(name))
	}
	for _, name := range rows {
		fail(header.Line, "the row %s is missing; `confrun ledger add` adds it", quoted(name))
	}
	for _, e := range b.opened {
		if _, found := b.cellAt(e.address()); !found {
			problems = append(problems, Problem{File: b.plan.Evidence, Row: e.Row, Behaviour: e.Behaviour,
				Message: "the ledger has no cell for this evidence; restore the cell, or drop the evidence with `confrun ledger prune`"})
		}
	}
	return problems
}
