package status

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
)

const (
	longestName = 48
	headerEvery = 30 // rows, so that a header is always on the screen
)

// Style says how Text writes a sheet.
type Style struct {
	Colour bool
	All    bool // list everything beneath the matrix
}

// mark is one character of a cell in the matrix, and its line in the legend.
type mark struct {
	symbol, meaning string
	applies         func(*Cell) bool
}

func claimed(claim ledger.Claim) func(*Cell) bool {
	return func(c *Cell) bool { return c.Claimed.Claim == claim }
}

func found(kind verdict.Kind) func(*Cell) bool {
	return func(c *Cell) bool { return c.Finding == kind.String() }
}

func caused(cause verdict.Cause) func(*Cell) bool {
	return func(c *Cell) bool { return c.Cause == string(cause) }
}

var legend = []struct {
	title string
	marks []mark
}{
	{"claim", []mark{
		{"P", "Pass", claimed(ledger.Pass)},
		{"F", "Fixed", claimed(ledger.Fixed)},
		{"D", "Deferred", claimed(ledger.Deferred)},
		{"-", "N/A", claimed(ledger.NotApplicable)},
		{"?", "Unknown", claimed(ledger.Unknown)},
		{"X", "unreadable", claimed(ledger.Unreadable)},
	}},
	{"finding", []mark{
		{"✓", "passed", found(verdict.Passed)},
		{"✗", "failed", found(verdict.Failed)},
		{"~", "flaky", found(verdict.Flaky)},
		{"T", "timed out", caused(verdict.TimedOut)},
		{"B", "blocked", caused(verdict.Blocked)},
		{"·", "not run on these sources", caused(verdict.NotRun)},
		{"○", "skipped or absent", (*Cell).isExempt},
		{"N", "no result", func(c *Cell) bool {
			return found(verdict.Unproven)(c) && !c.isExempt() && !caused(verdict.TimedOut)(c) && !caused(verdict.Blocked)(c) && !caused(verdict.NotRun)(c)
		}},
	}},
	{"notes", []mark{
		{"i", "inherited", func(c *Cell) bool { return c.Inherited }},
		{"e", "from an emulator", func(c *Cell) bool { return c.Emulator }},
		{"s", "stale", func(c *Cell) bool { return c.Stale || c.Why == Stale }},
		{"p", "proved by a mutant", func(c *Cell) bool { return c.Proved }},
		{"!", "needs attention", (*Cell).needsAttention},
	}},
}

func (c *Cell) isExempt() bool { return c.Standing == ledger.AsExempt.String() }

func (c *Cell) needsAttention() bool {
	return c.Contradicted || c.Problem != "" || c.Claimed.Claim == ledger.Unreadable
}

// Text gives the sheet for a terminal.
func (s *Sheet) Text(style Style) string {
	var out strings.Builder
	used := map[string]bool{}
	if s.Turned() {
		s.turnedGrid(&out, used).write(&out, style)
	} else {
		s.uprightGrid(used).write(&out, style)
	}
	out.WriteString("\n")
	for _, part := range legend {
		var meanings []string
		for _, m := range part.marks {
			if used[m.symbol] {
				meanings = append(meanings, m.symbol+" "+m.meaning)
			}
		}
		if meanings != nil {
			fmt.Fprintf(&out, "%-8s %s\n", part.title, strings.Join(meanings, "   "))
		}
	}
	for _, column := range s.Columns {
		if title := s.Titles[column]; title != "" && !s.Turned() {
			fmt.Fprintf(&out, "%-8s %s\n", safe.Line(column, longestName), safe.Line(title, longestLine))
		}
	}
	s.writeLists(&out, style)
	return out.String()
}

// grid is a table of symbols, with a name at the start of each line.
type grid struct {
	header []string
	lines  []gridLine
}

type gridLine struct {
	texts []string
	cells []*Cell // one for each text but the first
	aside string
}

// uprightGrid has a line for each row of the ledger. It adds the symbols that it uses to a set.
func (s *Sheet) uprightGrid(used map[string]bool) grid {
	g := grid{header: []string{""}}
	for _, column := range s.Columns {
		g.header = append(g.header, safe.Line(column, longestName))
	}
	for _, row := range s.Rows {
		line := gridLine{texts: []string{safe.Line(row.Name, 2*longestName)}, cells: row.Cells}
		for _, cell := range row.Cells {
			line.texts = append(line.texts, symbols(cell, used))
		}
		g.lines = append(g.lines, line)
	}
	return g
}

func (g grid) write(out *strings.Builder, style Style) {
	header, widths := gridLine{texts: g.header}, make([]int, len(g.header))
	for _, line := range append(g.lines, header) {
		for i, text := range line.texts {
			widths[i] = max(widths[i], utf8.RuneCountInString(text))
		}
	}
	write := func(line gridLine) {
		var text strings.Builder
		for i, part := range line.texts {
			padding := strings.Repeat(" ", widths[i]+1-utf8.RuneCountInString(part))
			if style.Colour && i > 0 && line.cells != nil && line.cells[i-1] != nil {
				part = "\x1b[" + colour(line.cells[i-1]) + "m" + part + "\x1b[0m"
			}
			text.WriteString(part + padding)
		}
		out.WriteString(strings.TrimRight(text.String()+line.aside, " ") + "\n")
	}
	widths[0]++
	for i, line := range g.lines {
		if i%headerEvery == 0 {
			if i > 0 {
				out.WriteString("\n")
			}
			write(header)
		}
		write(line)
	}
}

func symbols(cell *Cell, used map[string]bool) string {
	text := ""
	for _, part := range legend {
		for _, m := range part.marks {
			if cell != nil && m.applies(cell) {
				text += m.symbol
				used[m.symbol] = true
			}
		}
	}
	return text
}

func colour(c *Cell) string {
	const red, green, yellow, dim = "31", "32", "33", "2"
	switch {
	case c.needsAttention(), c.Why == Failing, c.Why == Flaky:
		return red
	case c.Claimed.Passes():
		return green
	case c.Why == NeverRun, c.Why == Undeclared, c.Claimed.Claim == ledger.NotApplicable:
		return dim
	}
	return yellow
}
