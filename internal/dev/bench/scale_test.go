package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

func BenchmarkLargeProjects(benchmark *testing.B) {
	b := setUp(benchmark)
	small, large, edited := b.filledProject(27, 1000, false), b.filledProject(270, 10_000, false), b.filledProject(270, 10_000, true)
	for _, command := range []string{"plan", "status", "audit"} {
		b.Run(command, func(each *testing.B) {
			compare(each, "confrun "+command,
				contender{"27 rows, 1,000 attempts", shell{each, small, nil}.job(b.confrun, command)},
				contender{"270 rows, 10,000 attempts", shell{each, large, nil}.job(b.confrun, command)},
				contender{"the same, with an edit before each run", shell{each, edited, nil}.job(b.confrun, command)})
		})
	}
}

// filledProject makes a project of 12 behaviours in two variants, with a full ledger. Every attempt is on the
// current sources and must be read, or with edits only each unit's last.
func (b *bench) filledProject(rows, attempts int, edits bool) (dir string) {
	var config strings.Builder
	config.WriteString("version: 1\nclasses:\n")
	for class := range 4 {
		fmt.Fprintf(&config, "  class%d:\n    behaviours:\n", class)
		for i := range 3 {
			fmt.Fprintf(&config, "      FR-%d: {test: Behaviour%[1]d}\n", class*3+i+1)
		}
	}
	config.WriteString("transports:\n")
	for row := range rows {
		if row%3 == 0 {
			fmt.Fprintf(&config, "  broker%d:\n    runner: go\n    name: Test%[1]d/{{configuration}}/{{variant}}/{{test}}\n    variants: [Sync, Async]\n    configurations:\n", row/3)
		}
		fmt.Fprintf(&config, "      Setting%d: {}\n", row%3)
	}
	p := testproject.Open(b, b.TempDir(), map[string]string{plan.FileName: config.String(), "go.mod": "module scale\n"})
	for i := range attempts {
		unit := p.Plan.Units[i%len(p.Plan.Units)]
		now := time.Now()
		r := &attempt.Record{Unit: unit.ID, Started: now, Finished: now, Budget: unit.Budget, PastRequires: true, ReachedTests: true, Alone: true}
		for _, e := range unit.Expected {
			r.Checks = append(r.Checks, attempt.Check{
				Behaviour: e.Behaviour, Variant: e.Variant, Pattern: e.Pattern.Text, Want: 1, Tally: attempt.Tally{Passed: 1, Slowest: time.Second},
			})
		}
		sources, err := p.Sources(unit)
		b.must(err)
		r.Sources = sources
		if edits && i < attempts-len(p.Plan.Units) {
			r.Sources = fmt.Sprintf("%x%s", i/len(p.Plan.Units), r.Sources)
		}
		b.must(p.Store.Begin(r))
	}
	b.in(p.Plan.Root).do(b.confrun, "record")
	return p.Plan.Root
}
