package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// Attempts lists a unit's attempts, oldest first.
func Attempts(out io.Writer, unit plan.Unit, records []*attempt.Record) {
	const longestCell = 1 << 10
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, r := range records {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\n", i+1, r.ID, logs.Clean(cmp.Or(r.Stack.Name, "-"), longestCell),
			Duration(r.Duration), logs.Clean(Story(r, unit.BehaviourIDs()), longestCell))
	}
	table.Flush()
}

// Story says in a few words what one attempt showed of some behaviours.
func Story(r *attempt.Record, behaviours []string) string {
	var parts []string
	cause, _ := verdict.Ending(r)
	for _, behaviour := range behaviours {
		if cause == "" && r.Covers(behaviour) {
			parts = append(parts, behaviour+" "+verdict.Observe(r, behaviour).Kind.String())
		}
	}
	story := cmp.Or(string(cause), strings.Join(parts, ", "))
	switch {
	case r.Mutant != "":
		story += " (a trial with " + r.Mutant + ")"
	case r.Rerun != "":
		story += " (a re-run " + r.Rerun + ")"
	}
	return story
}
