package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/plan"
)

func newUp(a *app) *cobra.Command {
	var isolate bool
	scope := &schedule.Scope{Selection: new(plan.Selection), Notef: a.notef}
	command := &cobra.Command{
		Use:   "up TRANSPORT[/CONFIGURATION]",
		Short: "Start a transport's stack, keep it, and print the tests' variables",
		Long: `Up starts the stack as exec would, and leaves it up, so that you can run one test by hand or in a
debugger. The variables go to stdout, with any secrets that they hold. confrun down removes the stack.`,
		Example: `  eval "$(confrun up kafka)"
  confrun up kafka/Consumer --format dotenv > /tmp/kafka.env`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.complete(func(u plan.Unit) []string { return []string{u.Transport.Name} }),
	}
	format := formatFlag(command, "sh", "dotenv", "json")
	command.Flags().StringArrayVar(&scope.Configurations, "configuration", nil, "use the stack and variables of this `configuration` (default: the first)")
	command.Flags().BoolVar(&scope.Embedded, "embedded", false, "use the embedded stack")
	command.Flags().BoolVar(&isolate, "isolate", false, "rewrite the stack's ports and names, so that checkouts can run at once")
	command.RunE = a.onProject(func(ctx context.Context, p *project.Project, args []string) error {
		if err := selectArguments(p, scope.Selection, args); err != nil {
			return err
		}
		unit, err := scope.PickOne(ctx, p)
		if err != nil {
			return err
		}
		variables, err := schedule.Up(ctx, p, unit, isolate, a.notef)
		if err != nil {
			return err
		}
		return a.print(*format, variables, func() string {
			text, leftOut := report.Variables(variables, *format)
			if leftOut != nil {
				a.notef("left out, since %s has no such names: %s; --format json has them", *format, strings.Join(leftOut, ", "))
			}
			return text
		})
	})
	return command
}
