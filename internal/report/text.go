package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
)

const (
	unitBytes    = 4 << 10  // the most that one unit prints
	detailsBytes = 24 << 10 // past this, a run's units get one line each
	summaryBytes = 48 << 10 // and past this, only a count
	passedLines  = 200      // passes never crowd out a failure
)

// Text prints a run's summary: one line for a unit that passed, and a bounded account of any other.
type Text struct {
	Out    io.Writer
	Place  Place
	Colour bool
	Began  time.Time // results from before it are marked as earlier

	written, passed, unlisted int
}

// Unit prints one unit.
func (t *Text) Unit(unit gate.Unit) {
	line, remarks := t.line(unit), Remarks(unit)
	for _, skip := range Skips(unit, remarks) {
		if t.written < detailsBytes {
			line += block(skip, unitBytes)
			t.written += len(skip)
		}
	}
	if len(remarks) == 0 {
		if t.passed++; t.passed <= passedLines {
			fmt.Fprint(t.Out, line)
		} else {
			t.unlisted++
		}
		return
	}
	switch {
	case t.written >= summaryBytes:
		t.unlisted++
		return
	case t.written < detailsBytes:
		line += t.details(unit, remarks, unitBytes-len(line))
	}
	t.written += len(line)
	fmt.Fprint(t.Out, line)
}

func (t *Text) line(unit gate.Unit) string {
	const longestID = 300
	var facts []string
	if unit.Newest != nil && unit.Newest.ReachedTests {
		passed, failed, skipped := unit.Tests()
		facts = append(facts, fmt.Sprintf("%d passed", passed))
		if failed > 0 {
			facts = append(facts, fmt.Sprintf("%d failed", failed))
		}
		if skipped > 0 {
			facts = append(facts, fmt.Sprintf("%d skipped", skipped))
		}
		facts = append(facts, Duration(unit.Newest.Duration))
		if exempt := exemptIDs(unit); exempt != nil {
			facts = append(facts, safe.Line(strings.Join(exempt, " "), longestID)+" N/A")
		}
		if unit.Newest.Rerun != "" {
			facts = append(facts, "in a re-run "+unit.Newest.Rerun)
		}
		if ran := slices.DeleteFunc(unit.BehaviourIDs(), func(id string) bool { return !unit.Newest.Covers(id) }); len(ran) < len(unit.Behaviours) {
			facts = append(facts, "counting only "+logs.Clean(strings.Join(ran, " "), longestID))
		}
		if unit.Newest.Started.Before(t.Began) {
			facts = append(facts, "from an earlier run")
		}
		if runs := unit.Results[0].Results; runs > 1 && unit.Outcome == verdict.UnitPassed && repeated(unit) {
			facts = append(facts, fmt.Sprintf("failed %d of %d", unit.Results[0].Failures, runs))
		}
		if unit.Newest.Stack.Emulator {
			facts = append(facts, "emulator")
		}
	}
	status := paint(t.Colour, unit.Signal, fmt.Sprintf("%-14s", statusOf(unit)))
	return strings.TrimRight(status+" "+safe.Inert(logs.Clean(unit.ID, longestID))+"  "+strings.Join(facts, ", "), " ") + "\n"
}

func exemptIDs(unit gate.Unit) (ids []string) {
	for _, b := range unit.Results {
		if b.Standing == ledger.AsExempt {
			ids = append(ids, b.Behaviour)
		}
	}
	return ids
}

func repeated(unit gate.Unit) bool {
	return slices.ContainsFunc(unit.Results[0].Attempts(), func(r *attempt.Record) bool {
		return r.Run == unit.Newest.Run && r != unit.Newest && r.Rerun == "" && unit.Newest.Rerun == ""
	})
}

// details shares the room among the remarks, so that each keeps the start of its real error.
func (t *Text) details(unit gate.Unit, remarks []Remark, room int) string {
	const longestPointer, longestLead, shortestRemark = 600, 900, 160
	var closing string
	if next := t.Place.Next(unit); next != "" {
		for _, lead := range t.Place.Leads(unit) {
			closing += block(lead, longestLead)
		}
		if log := t.Place.tellingLog(unit); log != "" {
			closing += block("log:  "+log, longestPointer)
		}
		closing += block("next: "+next, longestPointer)
	}
	room -= len(closing)
	var text strings.Builder
	for i, remark := range remarks {
		left := room - text.Len()
		if left < 2*shortestRemark && i < len(remarks)-1 {
			text.WriteString(block(fmt.Sprintf("and %d more; --format json has them all", len(remarks)-i), shortestRemark))
			break
		}
		story := remark.Headline()
		if remark.Detail != "" {
			story += "\n" + remark.Detail
		}
		text.WriteString(block(story, max(left/(len(remarks)-i), shortestRemark)))
	}
	return text.String() + closing
}

// block indents text and fits it into a number of bytes. Later lines get a margin of their own, so that
// what a test printed cannot pass for one of confrun's lines.
func block(text string, bytes int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	// An error is at the start of a failure's text, and at the end of a process's output.
	const first, last = 10, 6
	if len(lines) > first+last+1 {
		lines = slices.Concat(lines[:first], []string{"…"}, lines[len(lines)-last:])
	}
	return logs.Clean(safe.Inert("    "+strings.Join(lines, "\n      | ")), bytes-1) + "\n"
}

// End prints the totals, and what finishes the work if anything has no result.
func (t *Text) End(units []gate.Unit, took time.Duration, finish string) {
	if t.unlisted > 0 {
		fmt.Fprintf(t.Out, "%s not listed; `%s` shows them all\n", plural(t.unlisted, "more unit"), t.Place.Command("status"))
	}
	total := t.Place.Totals(units, took)
	fmt.Fprintln(t.Out, "\n"+paint(t.Colour, t.Place.Overall(units), total))
	for _, line := range renamed(units) {
		fmt.Fprintln(t.Out, line)
	}
	if finish != "" {
		fmt.Fprintln(t.Out, safe.Inert("To run what has no result: "+finish))
	}
	const mostExemptLines = 100
	lines := t.Place.ExemptLines(units)
	if lines != nil {
		fmt.Fprintln(t.Out, "\nA skipped or missing test is no result. If the behaviour does not apply to its row, sign that off:")
	}
	for _, line := range lines[:min(len(lines), mostExemptLines)] {
		fmt.Fprintln(t.Out, "  "+safe.Inert(line))
	}
	if len(lines) > mostExemptLines {
		fmt.Fprintf(t.Out, "  and %d more; --format json has them all\n", len(lines)-mostExemptLines)
	}
}

// Totals counts units by how they ended, and those that were left out.
func (p Place) Totals(units []gate.Unit, took time.Duration) string {
	counts := map[string]int{}
	for _, unit := range units {
		status := statusOf(unit)
		switch unit.Signal {
		case gate.NoResult:
			status = "with no result"
		case gate.Red:
			status = "failed"
		default:
		}
		counts[status]++
	}
	var parts []string
	for _, status := range []string{"passed", "deferred", "N/A", "failed", "with no result"} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	total := strings.TrimSuffix(plural(len(units), "unit")+": "+strings.Join(parts, ", "), ": ")
	if took > 0 {
		total += " in " + Duration(took)
	}
	return withLeftOut(total, p.Narrowing)
}

// Overall gives a run's signal. Only --changed-since can make a run of no units green.
func (p Place) Overall(units []gate.Unit) gate.Signal {
	if len(units) == 0 && p.Since != "" {
		return gate.Green
	}
	return gate.Overall(units)
}

// LeftOut counts the units that --changed-since left out, or gives "" if there are none.
func LeftOut(n schedule.Narrowing) string {
	const longestRef = 100
	if len(n.LeftOut) == 0 {
		return ""
	}
	return fmt.Sprintf("%d left out as unchanged since %s", len(n.LeftOut), safe.Line(n.Since, longestRef))
}

func withLeftOut(total string, n schedule.Narrowing) string {
	return strings.TrimSuffix(total+"; "+LeftOut(n), "; ")
}

func paint(colour bool, signal gate.Signal, text string) string {
	if !colour {
		return text
	}
	return "\x1b[" + map[gate.Signal]string{gate.Green: "32", gate.NoResult: "33", gate.Red: "31"}[signal] + "m" + text + "\x1b[0m"
}
