package cli

import (
	"os"
	"strings"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/report/names"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func (c *planCommand) checkNames(p *project.Project, units []plan.Unit) error {
	var existing []string
	for _, path := range c.reports {
		tests, err := runners.ReadReport(path)
		if err != nil {
			return usagef("cannot read the report %s: %v", path, err)
		}
		for _, test := range tests {
			if !test.Parent {
				existing = append(existing, p.Redact(test.Name))
			}
		}
	}
	if len(c.reports) == 0 {
		for _, unit := range units {
			whole := len(p.Whole(unit).Expected)
			newest, err := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.ReachedTests && len(r.Checks) >= whole })
			if err != nil {
				return err
			}
			if newest == nil {
				return usagef("%s has not run as a whole, so its tests are unknown; run `confrun exec` first, or name a report of the suite with --report", unit.ID)
			}
			reported, _ := os.ReadFile(p.Store.TestNames(newest))
			existing = append(existing, strings.FieldsFunc(p.Redact(string(reported)), func(r rune) bool { return r == '\n' })...)
		}
	}
	check := names.Compare(p.Plan, units, existing)
	check.Print(c.stdout)
	if check.Fits() {
		return nil
	}
	if len(c.reports) == 0 {
		c.notef("a run reports only what its filter let through. To check against every test, pass --report with a report of the whole suite (for Go: go test -json ./... > all.json)")
	}
	return withExit(exitUsage, nil)
}
