package status

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/verdict"
)

const (
	listed      = 10 // lines under each heading
	longestLine = 300
)

var whyOrder = []Why{Failing, Flaky, TimedOut, Blocked, NoResult, Stale, Unrecorded, NeverRun, Undeclared}

var nextStep = map[Why]string{
	Failing:    "fix it, or `confrun defer`",
	Flaky:      "fix it, or `confrun defer`",
	TimedOut:   "no result: `confrun exec --resume`",
	Blocked:    "give the stack what it requires, or `confrun defer`",
	NoResult:   "mend a skipped or missing test or a control; then `confrun exec --resume`",
	Stale:      "it ran on other sources: `confrun exec --resume`",
	Unrecorded: "it passed: `confrun record`",
	NeverRun:   "`confrun exec --resume`",
	Undeclared: "the transport has no suite",
}

// list is the lines under one heading. Cells of a row that have the same to say share a line.
type list struct {
	cells int
	items []item
}

type item struct {
	row, says  string
	behaviours []string
}

func (l *list) add(row, behaviour, says string) {
	l.cells++
	for i := len(l.items) - 1; i >= 0 && l.items[i].row == row; i-- {
		if l.items[i].says == says {
			l.items[i].behaviours = append(l.items[i].behaviours, behaviour)
			return
		}
	}
	l.items = append(l.items, item{row, says, []string{behaviour}})
}

func (l *list) write(out *strings.Builder, heading, note string, style Style) {
	if l == nil || l.cells == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s (%d)%s\n", heading, l.cells, note)
	for i, it := range l.items {
		if i == listed && !style.All {
			fmt.Fprintf(out, "  and %d more lines; --all shows them\n", len(l.items)-listed)
			return
		}
		line := OneLine(it.row+" "+strings.Join(it.behaviours, " "), longestLine)
		if it.says != "" {
			line += ": " + OneLine(it.says, longestLine)
		}
		out.WriteString("  " + line + "\n")
	}
}

func (s *Sheet) writeLists(out *strings.Builder, style Style) {
	var attention list
	unknown := map[Why]*list{}
	counts := map[ledger.Claim]int{}
	for _, row := range s.Rows {
		for _, cell := range row.Cells {
			if cell == nil {
				continue
			}
			counts[cell.Claimed.Claim]++
			if cell.needsAttention() {
				attention.add(row.Name, cell.Behaviour, cell.trouble())
			}
			if cell.Why != "" {
				unknown[cell.Why] = cmp.Or(unknown[cell.Why], new(list))
				says := cell.reason()
				if note := cell.Claimed.Note; note != "" {
					says = "(" + note + ") " + says
				}
				unknown[cell.Why].add(row.Name, cell.Behaviour, says)
			}
		}
	}
	attention.write(out, "Needs attention", ": `confrun audit` says what to do", style)
	for _, why := range whyOrder {
		unknown[why].write(out, "Unknown, "+string(why), ": "+nextStep[why], style)
	}
	for _, ground := range groundOrder {
		var deferred list
		for _, d := range s.Deferrals {
			if d.Ground == ground {
				deferred.add(d.Row, d.Behaviour, d.summary())
			}
		}
		deferred.write(out, "Deferred, "+ground, "", style)
	}
	fmt.Fprintf(out, "\n%d Pass, %d Fixed, %d Deferred, %d Unknown\n",
		counts[ledger.Pass], counts[ledger.Fixed], counts[ledger.Deferred], counts[ledger.Unknown])
}

func (c *Cell) trouble() string {
	switch {
	case c.Claimed.Claim == ledger.Unreadable:
		return fmt.Sprintf("%q is unreadable", c.Text)
	case c.Problem != "":
		return c.Claim + ", and " + c.Problem
	case c.Finding == verdict.Unproven.String():
		return c.contradiction
	case c.Standing == ledger.NowPasses.String():
		return "Deferred, and now passes"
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
