package cli

import (
	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/plan"
)

const mostShards = 10_000

type planCommand struct {
	*app
	scope   *scope
	format  *string
	shards  int
	resume  bool
	check   bool
	reports []string
}

func newPlan(a *app) *cobra.Command {
	c := &planCommand{app: a}
	command := &cobra.Command{
		Use:   "plan [transport...]",
		Short: "List the units, without building or starting anything",
		Example: `  confrun plan kafka
  confrun plan --class delay --format json
  confrun plan --check --report results.xml
  confrun plan --format github --shards 8 >> "$GITHUB_OUTPUT"`,
		RunE: c.run,
	}
	c.scope, c.format = a.scopeFlags(command), formatFlag(command, "text", "json", "github")
	c.scope.durationsFlag(command, "balance --shards by this `file` (default: the config's durations)")
	command.Flags().IntVar(&c.shards, "shards", 0, "split the units into this many balanced parts")
	command.Flags().BoolVar(&c.resume, "resume", false, "plan only what has no result for the current sources")
	command.Flags().BoolVar(&c.check, "check", false, "check the names against the tests that the newest attempts reported")
	command.Flags().StringArrayVar(&c.reports, "report", nil, "check the names against this JUnit, TRX or go test -json `file` or folder")
	for _, other := range []string{"format", "shards", "resume"} {
		command.MarkFlagsMutuallyExclusive("check", other)
		command.MarkFlagsMutuallyExclusive("report", other)
	}
	return command
}

func (c *planCommand) run(command *cobra.Command, transports []string) error {
	switch split := command.Flags().Changed("shards"); {
	case split && (c.shards < 1 || c.shards > mostShards):
		return usagef("--shards is %d; give a number from 1 to %d", c.shards, mostShards)
	case !split && c.scope.durations != "":
		return usagef("--durations only balances --shards; give that too")
	}
	p, units, err := c.openScope(c.scope, transports)
	if err != nil {
		return err
	}
	for _, warning := range p.Plan.Warnings(units) {
		c.notef("warning: %s", warning)
	}
	if c.check || len(c.reports) > 0 {
		return c.checkNames(p, units)
	}
	split := units // `exec --shard` splits before it resumes; a matrix job is told its units
	if c.resume {
		if units, err = unfinished(p, units); err != nil {
			return err
		}
	}
	if *c.format == "github" {
		split = units
	}

	var shards [][]plan.Unit
	if *c.format == "github" && c.shards == 0 {
		if shards = github.ByStack(units); len(shards) > github.MostJobs {
			c.shards = github.MostJobs
		}
	}
	if *c.format == "github" && c.shards > github.MostJobs {
		c.notef("a matrix holds at most %d jobs, so that is how many there are", github.MostJobs)
		c.shards = github.MostJobs
	}
	if c.shards > 0 {
		if shards, err = c.scope.shards(p, split, c.shards); err != nil {
			return err
		}
	}
	if *c.format == "github" {
		return github.WriteMatrix(c.stdout, p.Plan, shards)
	}

	shardOf := map[string]int{}
	for i, shard := range shards {
		for _, unit := range shard {
			shardOf[unit.ID] = i + 1
		}
	}
	planned := make([]report.Planned, len(units))
	for i, unit := range units {
		planned[i] = report.Planned{Unit: unit, Shard: shardOf[unit.ID]}
	}
	if *c.format == "json" {
		return report.PlanJSON(c.stdout, planned)
	}
	return report.PlanText(c.stdout, planned)
}
