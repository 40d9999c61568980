package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// Plan is what `confrun plan` shows.
type Plan struct {
	Units  []plan.Unit
	Shards [][]plan.Unit
	schedule.Narrowing
	// Stale says what has changed since a unit last ran.
	Stale func(plan.Unit) string
}

func (p Plan) change(unit plan.Unit) string {
	if p.Since != "" {
		return p.Changes[unit.ID]
	}
	return p.Stale(unit)
}

// Text gives each unit one line, with its stack, budget and behaviours. With tests it adds their names and the filter.
func (p Plan) Text(out io.Writer, tests bool) error {
	const longestName, longestList, longestUnit = 300, 100, 1 << 20
	w, shardOf := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), numbered(p.Shards)
	for _, unit := range p.Units {
		facts := fmt.Sprintf("stack %s\tbudget %s", safe.Line(cmp.Or(stackName(unit.Stack), "none"), longestName), Duration(unit.Budget))
		if shardOf[unit.ID] > 0 {
			facts += fmt.Sprintf("\tshard %d", shardOf[unit.ID])
		}
		holds := safe.Line(strings.Join(unit.BehaviourIDs(), " "), longestList)
		switch {
		case unit.Rest == nil:
		case unit.Rest.IsPart:
			holds = "the tests that split names"
		case unit.Rest.InParts != nil:
			holds = "every test that no other unit takes"
		default:
			holds = "every test that no behaviour or control takes"
		}
		if change := p.change(unit); change != "" {
			holds += "  (" + safe.Line(change, longestName) + ")"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", safe.Line(unit.ID, longestName), facts, holds)
		if tests {
			fmt.Fprintln(w, logs.Clean(testsOf(unit), longestUnit)+"\n")
		}
	}
	fmt.Fprintln(w, withLeftOut(plural(len(p.Units), "unit"), p.Narrowing))
	return w.Flush()
}

func testsOf(unit plan.Unit) string {
	var text strings.Builder
	titles, previous := map[string]string{}, ""
	for _, b := range unit.Behaviours {
		titles[b.ID] = b.Title
	}
	for _, e := range unit.Expected[:len(unit.Patterns())] {
		label, title := cmp.Or(e.Behaviour, "control"), titles[e.Behaviour]
		if label == previous {
			label, title = "", ""
		}
		previous = cmp.Or(label, previous)
		if e.Count > 1 {
			title = strings.TrimSpace(fmt.Sprintf("(at least %d) %s", e.Count, title))
		}
		text.WriteString(strings.TrimRight(fmt.Sprintf("    %-8s %s  %s", label, e.Pattern.Text, title), " ") + "\n")
	}
	return text.String() + fmt.Sprintf("    %-8s %s", "filter", strings.Join(runners.Filter(unit), " "))
}

func stackName(stack *plan.Stack) string {
	if stack == nil {
		return ""
	}
	return stack.Name
}

// JSON is Text for programs.
func (p Plan) JSON(out io.Writer) error {
	type expected struct {
		Behaviour string `json:"behaviour,omitempty"`
		Control   string `json:"control,omitempty"`
		Variant   string `json:"variant,omitempty"`
		Name      string `json:"name"`
		Count     int    `json:"count"`
	}
	type planned struct {
		ID            string     `json:"id"`
		Transport     string     `json:"transport"`
		Configuration string     `json:"configuration"`
		Class         string     `json:"class"`
		Row           string     `json:"row,omitempty"`
		Stack         string     `json:"stack,omitempty"`
		Budget        float64    `json:"budget_seconds"`
		Shard         int        `json:"shard,omitempty"`
		Expected      []expected `json:"expected"`
		Filter        []string   `json:"filter"`
		Changed       string     `json:"changed,omitempty"`
	}
	all, shardOf := make([]planned, len(p.Units)), numbered(p.Shards)
	for i, unit := range p.Units {
		all[i] = planned{
			ID: unit.ID, Transport: unit.Transport.Name, Configuration: unit.Configuration.Name, Class: unit.Class.Name,
			Row: unit.Configuration.Row, Stack: stackName(unit.Stack), Budget: unit.Budget.Seconds(), Shard: shardOf[unit.ID],
			Filter: runners.Filter(unit), Changed: p.change(unit),
		}
		all[i].Expected = []expected{}
		for _, e := range unit.Expected[:len(unit.Patterns())] {
			all[i].Expected = append(all[i].Expected, expected{e.Behaviour, e.Control, e.Variant, e.Pattern.Text, e.Count})
		}
	}
	return writeUnits(out, all, p.LeftOut...)
}

// numbered gives the number, from 1, of each unit's shard.
func numbered(shards [][]plan.Unit) map[string]int {
	shardOf := map[string]int{}
	for i, shard := range shards {
		for _, unit := range shard {
			shardOf[unit.ID] = i + 1
		}
	}
	return shardOf
}
