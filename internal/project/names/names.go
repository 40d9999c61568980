// Package names checks a plan's patterns against the tests that really exist.
package names

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/suggest"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

const (
	nearestShown = 3
	mostShown    = 50
	longestLine  = 600
)

// Check is how patterns and real names fit together.
type Check struct {
	patterns  int
	gaps      []gap
	unclaimed []string
}

type gap struct {
	unit    string
	want    plan.Expectation
	matches int
}

// Compare finds the units' patterns that match too few of the names, and the names that belong to no
// unit of the whole plan.
func Compare(p *plan.Plan, units []plan.Unit, names []string) Check {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	selected := map[string][]plan.Expectation{}
	for _, unit := range units {
		selected[unit.ID] = unit.Expected
	}
	var check Check
	deepest := 0
	claimed := make([]bool, len(names))
	for _, unit := range plan.WithCells(p.Units) {
		for _, e := range unit.Expected {
			// Whatever a pattern matches starts with its text up to the first star.
			prefix, _, _ := strings.Cut(e.Pattern.Text, "*")
			if e.Pattern.Separator == "/" {
				deepest = max(deepest, strings.Count(e.Pattern.Text, "/")+1)
			}
			matches := 0
			for i, _ := slices.BinarySearch(names, prefix); i < len(names) && strings.HasPrefix(names[i], prefix); i++ {
				if e.Pattern.Match(names[i]) {
					claimed[i] = true
					matches++
				}
			}
			if slices.Contains(selected[unit.ID], e) {
				check.patterns++
				if matches < e.Count {
					check.gaps = append(check.gaps, gap{unit.ID, e, matches})
				}
			}
		}
	}
	for i, name := range names {
		// Once some pattern fits, their level is right, and Go subtests beneath it come with their parents.
		if segments := strings.SplitAfter(name, "/"); deepest > 0 && len(segments) > deepest && check.patterns > len(check.gaps) {
			name = strings.TrimSuffix(strings.Join(segments[:deepest], ""), "/")
		}
		if !claimed[i] {
			check.unclaimed = append(check.unclaimed, name)
		}
	}
	check.unclaimed = slices.Compact(check.unclaimed)
	return check
}

// Fits reports whether every pattern has its tests.
func (c Check) Fits() bool { return len(c.gaps) == 0 }

// Print lists the gaps with the nearest real names, and then the tests that belong to no class.
func (c Check) Print(out io.Writer) {
	line := func(format string, args ...any) {
		fmt.Fprintln(out, logs.Clean(fmt.Sprintf(format, args...), longestLine))
	}
	for _, g := range c.gaps[:min(len(c.gaps), mostShown)] {
		found := "nothing"
		if g.matches > 0 {
			found = fmt.Sprintf("%d of the %d tests it needs", g.matches, g.want.Count)
		}
		line("%s %s: %s matches %s", g.unit, cmp.Or(g.want.Behaviour, "control"), g.want.Pattern.Text, found)
		for _, name := range suggest.Nearest(g.want.Pattern.Text, c.unclaimed, nearestShown) {
			line("    nearest: %s", name)
		}
	}
	if len(c.gaps) > mostShown {
		line("and %d more; select fewer units to see them", len(c.gaps)-mostShown)
	}
	if len(c.unclaimed) > 0 {
		line("\nTests that belong to no class:")
	}
	for _, name := range c.unclaimed[:min(len(c.unclaimed), mostShown)] {
		line("    - %s", name)
	}
	if len(c.unclaimed) > mostShown {
		line("    and %d more", len(c.unclaimed)-mostShown)
	}
	line("\n%d of %d names match their tests; %d tests belong to no class", c.patterns-len(c.gaps), c.patterns, len(c.unclaimed))
}

// InReports lists the tests in reports of a whole suite.
func InReports(p *project.Project, paths []string) (names []string, err error) {
	for _, path := range paths {
		tests, err := runners.ReadReport(path)
		if err != nil {
			return nil, exit.Usagef("cannot read the report %s: %v", path, err)
		}
		for _, test := range tests {
			if !test.Parent {
				names = append(names, p.Redact(test.Name))
			}
		}
	}
	return names, nil
}

// InAttempts lists the tests that each unit's newest whole attempt reported.
func InAttempts(p *project.Project, units []plan.Unit) (names []string, err error) {
	for _, unit := range units {
		whole := len(p.Whole(unit).Expected)
		newest, err := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.ReachedTests && len(r.Checks) >= whole })
		if newest == nil {
			return nil, cmp.Or(err, exit.Usagef("%s has not run as a whole, so its tests are unknown; run `confrun exec` first, or name a report of the suite with --report", unit.ID))
		}
		reported, _ := os.ReadFile(p.Store.TestNames(newest))
		names = append(names, strings.FieldsFunc(p.Redact(string(reported)), func(r rune) bool { return r == '\n' })...)
	}
	return names, nil
}
