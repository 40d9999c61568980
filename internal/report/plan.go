package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// PlanText lists units with their behaviours, expected tests, stack, budget and filter.
func PlanText(out io.Writer, units []plan.Unit, shards [][]plan.Unit) error {
	const longestUnit = 1 << 20
	w, shardOf := bufio.NewWriter(out), numbered(shards)
	for _, unit := range units {
		var text strings.Builder
		fmt.Fprintf(&text, "%s  (stack %s, budget %s", unit.ID, cmp.Or(stackName(unit.Stack), "none"), Duration(unit.Budget))
		if shardOf[unit.ID] > 0 {
			fmt.Fprintf(&text, ", shard %d", shardOf[unit.ID])
		}
		text.WriteString(")\n")
		previous := ""
		for _, e := range unit.Expected {
			label := cmp.Or(e.Behaviour, "control")
			if label == previous {
				label = ""
			}
			previous = cmp.Or(e.Behaviour, "control")
			fmt.Fprintf(&text, "    %-8s %s", label, e.Pattern.Text)
			if e.Count > 1 {
				fmt.Fprintf(&text, "  (at least %d)", e.Count)
			}
			text.WriteString("\n")
		}
		fmt.Fprintf(&text, "    %-8s %s\n", "filter", strings.Join(runners.Filter(unit), " "))
		fmt.Fprintln(w, logs.Clean(strings.TrimSpace(text.String()), longestUnit)+"\n")
	}
	fmt.Fprintln(w, plural(len(units), "unit"))
	return w.Flush()
}

func stackName(stack *plan.Stack) string {
	if stack == nil {
		return ""
	}
	return stack.Name
}

// PlanJSON is PlanText for programs.
func PlanJSON(out io.Writer, units []plan.Unit, shards [][]plan.Unit) error {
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
		Row           string     `json:"row"`
		Stack         string     `json:"stack,omitempty"`
		Budget        float64    `json:"budget_seconds"`
		Shard         int        `json:"shard,omitempty"`
		Expected      []expected `json:"expected"`
		Filter        []string   `json:"filter"`
	}
	all, shardOf := make([]planned, len(units)), numbered(shards)
	for i, unit := range units {
		all[i] = planned{
			ID: unit.ID, Transport: unit.Transport.Name, Configuration: unit.Configuration.Name, Class: unit.Class.Name,
			Row: unit.Configuration.Row, Stack: stackName(unit.Stack), Budget: unit.Budget.Seconds(), Shard: shardOf[unit.ID],
			Filter: runners.Filter(unit),
		}
		for _, e := range unit.Expected {
			all[i].Expected = append(all[i].Expected, expected{e.Behaviour, e.Control, e.Variant, e.Pattern.Text, e.Count})
		}
	}
	return writeUnits(out, all)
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
