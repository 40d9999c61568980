package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/project/names"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/plan"
)

const mostShards = 10_000

type planCommand struct {
	*app
	scope   *schedule.Scope
	format  *string
	shards  int
	resume  bool
	check   bool
	tests   bool
	reports []string
}

func newPlan(a *app) *cobra.Command {
	c := &planCommand{app: a}
	command := &cobra.Command{
		Use:   "plan [transport...]",
		Short: "List the units, without building or starting anything",
		Example: `  confrun plan kafka
  confrun plan kafka --class delay --tests
  confrun plan --class delay --format json
  confrun plan --check --report results.xml
  confrun plan --format github --shards 8 >> "$GITHUB_OUTPUT"`,
	}
	c.scope, c.format = a.scopeFlags(command), formatFlag(command, "text", "json", "github")
	command.Flags().StringVar(&c.scope.Durations, "durations", "", "balance --shards by this `file` (default: the config's durations)")
	command.Flags().IntVar(&c.shards, "shards", 0, "split the units into this many balanced parts")
	command.Flags().BoolVar(&c.resume, "resume", false, "plan only what has no result for the current sources")
	command.Flags().BoolVarP(&c.tests, "tests", "v", false, "also show each unit's tests and its runner's filter")
	command.Flags().BoolVar(&c.check, "check", false, "check the names against the tests that the newest attempts reported")
	command.Flags().StringArrayVar(&c.reports, "report", nil, "check the names against this JUnit, TRX or go test -json `file` or folder")
	changedSinceFlag(command, c.scope)
	for _, other := range []string{"format", "shards", "resume", "tests", "changed-since"} {
		command.MarkFlagsMutuallyExclusive("check", other)
		command.MarkFlagsMutuallyExclusive("report", other)
	}
	command.RunE = a.onProject(func(ctx context.Context, p *project.Project, transports []string) error {
		switch split := command.Flags().Changed("shards"); {
		case split && (c.shards < 1 || c.shards > mostShards):
			return exit.Usagef("--shards is %d; give a number from 1 to %d", c.shards, mostShards)
		case !split && c.scope.Durations != "":
			return exit.Usagef("--durations only balances --shards; give that too")
		}
		c.scope.Transports = transports
		return c.run(ctx, p)
	})
	return command
}

func (c *planCommand) run(ctx context.Context, p *project.Project) error {
	selected, err := c.scope.Pick(p)
	if err != nil {
		return err
	}
	for _, warning := range p.Plan.Warnings(selected) {
		c.notef("warning: %s", warning)
	}
	if c.check || len(c.reports) > 0 {
		return c.checkNames(p, selected)
	}
	selected, narrowing, err := c.scope.Affected(ctx, p, selected)
	if err != nil {
		return err
	}
	units := selected
	if c.resume {
		book, err := ledgerfile.Read(p.Plan)
		if err != nil {
			return exit.AsUsage(err)
		}
		if units, err = c.scope.Unfinished(ctx, p, selected, book.IsExempt); err != nil {
			return err
		}
	}
	if *c.format == "github" {
		jobs, err := github.Split(p, c.scope, units, c.shards)
		if err != nil {
			return err
		}
		if leftOut := report.LeftOut(narrowing); leftOut != "" {
			c.notef("%s", leftOut)
		}
		return github.WriteMatrix(c.stdout, p.Plan, jobs)
	}
	var shards [][]plan.Unit
	if c.shards > 0 { // of all that is selected, as `exec --shard` splits before it resumes
		if shards, err = c.scope.Shards(p, selected, c.shards); err != nil {
			return err
		}
	}
	planned := report.Plan{Units: units, Shards: shards, Narrowing: narrowing, Stale: p.Stale}
	if *c.format == "json" {
		return planned.JSON(c.stdout)
	}
	return planned.Text(c.stdout, c.tests)
}

func (c *planCommand) checkNames(p *project.Project, units []plan.Unit) error {
	existing, err := names.InReports(p, c.reports)
	if len(c.reports) == 0 {
		existing, err = names.InAttempts(p, units)
	}
	if err != nil {
		return err
	}
	check := names.Compare(p.Plan, units, existing)
	if check.Print(c.stdout); check.Fits() {
		return nil
	}
	if len(c.reports) == 0 {
		c.notef("a run reports only what its filter let through. To check against every test, pass --report with a report of the whole suite (for Go: go test -json ./... > all.json)")
	}
	return exit.With(exit.Usage, nil)
}
