package status

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
)

const (
	listed      = 10 // lines under each heading
	longestLine = 400
)

// nextSteps gives the reasons in the order in which they are listed, each with what to do about it.
var nextSteps = []struct {
	why  Why
	step string
}{
	{Failing, "fix it, or `confrun defer`"},
	{Flaky, "fix it, or `confrun defer`"},
	{TimedOut, "no result: `confrun exec --resume`"},
	{Blocked, "give the stack what it requires, or `confrun defer`"},
	{NoResult, "mend a skipped or missing test or a control, or `confrun exempt` what does not apply; then `confrun exec --resume`"},
	{Stale, "it ran on other sources: `confrun exec --resume`"},
	{Unrecorded, "it passed: `confrun record`"},
	{NeverRun, "`confrun exec --resume`"},
	{Undeclared, "the transport has no suite"},
}

func writeList(out *strings.Builder, list *ledger.CellList, heading, note string, style Style) {
	if list == nil || list.Cells == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s (%d)%s\n", heading, list.Cells, note)
	lines := list.Lines()
	if len(lines) > listed && !style.All {
		lines = append(lines[:listed], fmt.Sprintf("and %d more lines; --all shows them", len(lines)-listed))
	}
	for _, line := range lines {
		out.WriteString("  " + safe.Line(line, longestLine) + "\n")
	}
}

func (s *Sheet) writeLists(out *strings.Builder, style Style) {
	var attention, stale, exempt, rest, settings ledger.CellList
	unknown := map[Why]*ledger.CellList{}
	counts := map[ledger.Claim]int{}
	for _, row := range s.Rows {
		if row.RanOn() != "" {
			settings.Add(row.Name, "", row.RanOn())
		}
		for _, cell := range row.Cells {
			if cell == nil {
				continue
			}
			counts[cell.Claimed.Claim]++
			if cell.needsAttention() {
				attention.Add(row.Name, cell.Behaviour, cell.concern())
			}
			if cell.Stale {
				stale.Add(row.Name, cell.Behaviour, cell.Changed)
			}
			if cell.Claimed.Claim == ledger.NotApplicable {
				exempt.Add(row.Name, cell.Behaviour, cell.exemption())
			}
			if cell.Why != "" {
				unknown[cell.Why] = cmp.Or(unknown[cell.Why], new(ledger.CellList))
				says := cell.reason()
				if note := cell.Claimed.Note; note != "" {
					says = "(" + note + ") " + says
				}
				unknown[cell.Why].Add(row.Name, cell.Behaviour, says)
			}
		}
	}
	writeList(out, &attention, "Needs attention", ": `confrun audit` says what to do", style)
	writeList(out, &stale, "Stale evidence", ": `confrun exec --resume`, then `confrun record`", style)
	for _, next := range nextSteps {
		writeList(out, unknown[next.why], "Unknown, "+string(next.why), ": "+next.step, style)
	}
	for _, ground := range groundOrder {
		var deferred ledger.CellList
		for _, d := range s.Deferrals {
			if d.Ground == ground {
				deferred.Add(d.Row, d.Behaviour, d.summary())
			}
		}
		writeList(out, &deferred, "Deferred, "+ground, "", style)
	}
	writeList(out, &exempt, "N/A", "", style)
	for _, unit := range s.Rest {
		rest.Add(unit.ID, cmp.Or(string(unit.Cause), unit.Outcome), "")
	}
	style.All = true // a row's image is not to be found elsewhere
	writeList(out, &settings, "Images and toolchains", "", style)
	writeList(out, &rest, "Rest units", "", style)
	fmt.Fprintf(out, "\n%d Pass, %d Fixed, %d Deferred, ", counts[ledger.Pass], counts[ledger.Fixed], counts[ledger.Deferred])
	if exempt.Cells > 0 {
		fmt.Fprintf(out, "%d N/A, ", exempt.Cells)
	}
	fmt.Fprintf(out, "%d Unknown\n", counts[ledger.Unknown])
}

func (c *Cell) exemption() string {
	if c.Evidence == nil || c.Evidence.Inherited {
		return cmp.Or(c.Claimed.SignOff, c.Claimed.Note)
	}
	return c.Claimed.SignOff + ": " + c.Evidence.Reason
}

func (c *Cell) concern() string {
	switch {
	case c.Claimed.Claim == ledger.Unreadable:
		return fmt.Sprintf("%q is unreadable", c.Text)
	case c.Problem != "":
		return c.Claim + ", and " + c.Problem
	case c.Finding == verdict.Unproven.String():
		return c.contradiction
	case c.Standing == ledger.NowPasses.String():
		return c.Claim + ", and now passes"
	case c.Standing == ledger.ChangedError.String():
		return "Deferred, and now fails with another error: " + c.Detail
	}
	return fmt.Sprintf("%s, and failed %d of %d: %s", c.Claim, c.Failures, c.Results, c.Detail)
}

func (c *Cell) reason() string {
	switch c.Why {
	case NeverRun, Undeclared:
		return ""
	case NoResult:
		return c.Cause + ": " + c.Detail
	default:
		return c.Detail
	}
}

func (d Deferral) summary() string {
	text := fmt.Sprintf("#%s, %s", d.Issue, d.SignOff)
	switch {
	case d.Since == "":
	case d.Days == 1:
		text += ", 1 day old"
	default:
		text += fmt.Sprintf(", %d days old", d.Days)
	}
	if d.Blocker != "" {
		text += ": " + d.Blocker
	}
	return text
}
