// Package html writes a project's matrix, evidence and timeline as one self-contained HTML page.
package html

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/status"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

const historyShown = 10

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
)

type page struct {
	Style     template.CSS
	Made      time.Time
	Commit    string
	Sheet     *status.Sheet
	Totals    []total
	Rows      []row
	Timelines []timeline
}

type total struct {
	Claim string
	Count int
}

type row struct {
	RanOn string
	Name  string
	Cells []*cell
}

type cell struct {
	*status.Cell
	Anchor, Row string
	Tone, Aside string
	History     []past
	Older       int
}

type past struct {
	When               time.Time
	Stack, Took, Story string
	Detail             string
	OtherSources       bool
}

// Render gives the page for some units.
func Render(p *project.Project, units []plan.Unit) ([]byte, error) {
	sheet, err := status.Matrix(p, units)
	if err != nil {
		return nil, err
	}
	records, current := map[string][]*attempt.Record{}, map[string][]string{}
	for _, unit := range units {
		if records[unit.ID], err = p.Store.Attempts(unit, ""); err != nil {
			return nil, err
		}
		current[unit.ID] = p.CurrentSources(unit)
	}

	content := page{Style: template.CSS(style), Made: time.Now().UTC(), Commit: p.Commit(), Sheet: sheet, Timelines: timelines(records)}
	counts := map[string]int{}
	for i, sheetRow := range sheet.Rows {
		r := row{Name: sheetRow.Name, RanOn: sheetRow.RanOn(), Cells: make([]*cell, len(sheetRow.Cells))}
		for j, c := range sheetRow.Cells {
			if c == nil {
				continue
			}
			counts[c.Claim]++
			r.Cells[j] = &cell{Cell: c, Anchor: fmt.Sprintf("cell-%d-%d", i+1, j+1), Row: r.Name, Tone: tone(c), Aside: aside(c)}
			r.Cells[j].addHistory(records[c.Unit], current[c.Unit])
		}
		content.Rows = append(content.Rows, r)
	}
	for _, claim := range []string{"Pass", "Fixed", "Deferred", "N/A", "Unknown", "Unreadable"} {
		if counts[claim] > 0 {
			content.Totals = append(content.Totals, total{claim, counts[claim]})
		}
	}

	layout, err := template.New("page").Parse(markup)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, content)
	return out.Bytes(), err
}

func tone(c *status.Cell) string {
	switch {
	case c.Problem != "", c.Contradicted, c.Why == status.Failing, c.Why == status.Flaky:
		return "bad"
	case c.Claimed.Passes():
		return "good"
	case c.Claimed.Claim == ledger.Deferred:
		return "deferred"
	case c.Why == status.TimedOut, c.Why == status.NoResult, c.Why == status.Blocked:
		return "open"
	}
	return "unknown"
}

// aside gives the words under a claim, so that colour never speaks alone.
func aside(c *status.Cell) string {
	var words []string
	for _, mark := range []struct {
		applies bool
		word    string
	}{
		{c.Why == status.Unrecorded, "passed"},
		{c.Why == status.NoResult, c.Cause},
		{c.Why != "" && c.Why != status.NoResult, string(c.Why)},
		{c.Problem != "", "no valid evidence"},
		{c.Contradicted && c.Cause == "", "now " + c.Finding},
		{c.Contradicted && c.Cause != "", "contradicted"},
		{c.Inherited, "inherited"},
		{c.Emulator, "emulator"},
		{c.Stale, "stale"},
		{c.Proved, "proved"},
	} {
		if mark.applies {
			words = append(words, mark.word)
		}
	}
	return strings.Join(words, ", ")
}

func (c *cell) addHistory(records []*attempt.Record, current []string) {
	for _, r := range slices.Backward(records) {
		switch {
		case !r.Covers(c.Behaviour) || r.Mutant != "" && r.MutantOf != c.Behaviour:
			continue
		case len(c.History) == historyShown:
			c.Older++
			continue
		}
		seen := verdict.Observe(r, c.Behaviour)
		if seen.Failure != nil {
			seen.Detail = seen.Failure.String()
		}
		c.History = append(c.History, past{
			When: r.Started, Stack: cmp.Or(r.Stack.Name, "no stack"), Took: report.Duration(r.Duration),
			Story: report.Story(r, []string{c.Behaviour}), Detail: seen.Detail, OtherSources: !slices.Contains(current, r.Sources),
		})
	}
}
