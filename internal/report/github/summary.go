package github

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/verdict"
)

// A summary over 1 MiB is lost whole.
const summaryLimit = 1<<20 - 16<<10

var marks = map[gate.Signal]string{gate.Green: "✅", gate.NoResult: "⚠️", gate.Red: "❌"}

// summary gives the matrix and the failures in at most room bytes. Users' text appears only inside HTML
// blocks, escaped, where Markdown is not read.
func summary(place report.Place, units []gate.Unit, finish string, room int) string {
	const cut = "\n_Cut short to fit a step summary. `confrun status` shows everything._\n"
	totals, leftOut, _ := strings.Cut(place.Totals(units, 0), "; ")
	head := fmt.Sprintf("## %s confrun: %s\n\n", marks[place.Overall(units)], totals)
	if leftOut != "" {
		head += "<p>" + html.EscapeString(leftOut) + "</p>\n\n"
	}
	if finish != "" {
		head += "To run what has no result:\n\n<pre>" + html.EscapeString(finish) + "</pre>\n\n"
	}
	if lines := strings.Join(place.ExemptLines(units), "\n"); lines != "" && len(lines) < room/20 {
		head += "To sign off what does not apply, in a checkout with these records:\n\n<pre>" + html.EscapeString(lines) + "</pre>\n\n"
	}
	room -= len(head) + len(cut)
	if room < 0 {
		return ""
	}

	// Failures have the first call on the room, and the matrix comes first on the page.
	var failures strings.Builder
	whole := true
	worstFirst := slices.Clone(units)
	slices.SortStableFunc(worstFirst, func(a, b gate.Unit) int { return int(b.Signal - a.Signal) })
	for _, unit := range worstFirst {
		account := unitAccount(place, unit)
		if failures.Len()+len(account) > room*2/3 {
			whole = false
			break
		}
		failures.WriteString(account)
	}
	table, wholeTable := matrix(units, room-failures.Len())
	if whole && wholeTable {
		return head + table + failures.String()
	}
	return head + table + failures.String() + cut
}

func matrix(units []gate.Unit, room int) (string, bool) {
	var rows, columns []string
	cells := map[[2]string]string{}
	for _, unit := range units {
		row := cmp.Or(unit.Configuration.Row, unit.ID)
		if !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
		for _, b := range unit.Results {
			column := strings.TrimSuffix(b.Behaviour+": "+b.Declared.Title, ": ")
			if !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
			word := b.Kind.String()
			if b.Kind == verdict.Unproven {
				word = string(b.Cause)
			}
			if b.Signal == gate.Green && b.Kind != verdict.Passed {
				word = strings.Replace(b.Cell.Claim.String(), "Deferred", "deferred", 1)
			}
			cells[[2]string{row, column}] = marks[b.Signal] + " " + word
		}
	}
	const end = "</table>\n\n"
	line := func(tag string, texts []string) string {
		var text strings.Builder
		for _, cell := range texts {
			text.WriteString("<" + tag + ">" + html.EscapeString(cell) + "</" + tag + ">")
		}
		return "<tr>" + text.String() + "</tr>\n"
	}
	var table strings.Builder
	table.WriteString("<table>\n" + line("th", append([]string{"Configuration"}, columns...)))
	if table.Len()+len(end) > room {
		return "", false
	}
	for _, row := range rows {
		texts := []string{row}
		for _, column := range columns {
			texts = append(texts, cells[[2]string{row, column}])
		}
		next := line("td", texts)
		if table.Len()+len(next)+len(end) > room {
			return table.String() + end, false
		}
		table.WriteString(next)
	}
	return table.String() + end, true
}

func unitAccount(place report.Place, unit gate.Unit) string {
	remarks := report.Remarks(unit)
	skips := report.Skips(unit, remarks)
	if len(remarks)+len(skips) == 0 {
		return ""
	}
	lines := append([]string{marks[unit.Signal] + " " + unit.ID}, skips...)
	for _, remark := range remarks {
		lines = append(lines, strings.TrimSpace(remark.Headline()+"\n"+remark.Detail))
	}
	if next := place.Next(unit); next != "" {
		lines = append(append(lines, place.Leads(unit)...), "next: "+next)
	}
	// A block that starts with <pre> runs to its closing tag, blank lines and all.
	return "<pre>" + html.EscapeString(strings.Join(lines, "\n")) + "</pre>\n\n"
}
