package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
)

func newMerge(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "merge DIR... [transport...]",
		Short: "Add other machines' .confrun folders to this one, and judge the plan",
		Long: `Merge adds the attempts in every .confrun folder at or under each DIR, whatever it has been renamed
to, and then judges the selection as exec would. A unit that no machine finished is no result.`,
		Example:           "  confrun merge artifacts\n  confrun merge job-1/.confrun job-2/.confrun --class delay",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	scope, flags := a.scopeFlags(command), newOutcomeFlags(command)
	changedSinceFlag(command, scope)
	command.RunE = a.onProject(func(ctx context.Context, p *project.Project, arguments []string) (err error) {
		if scope.Transports, err = p.MergeFolders(arguments, a.notef); err != nil {
			return err
		}
		units, err := scope.Pick(p)
		if err != nil {
			return err
		}
		if err := flags.claimOutputs(ctx, p, units); err != nil {
			return err
		}
		scope.DoWithoutDocker(ctx, p, units, p.HasRun)
		units, narrowing, err := scope.Affected(ctx, p, units)
		if err != nil {
			return err
		}
		o, err := a.newOutcome(flags, p, units, narrowing)
		if err != nil {
			return err
		}
		o.gate.Merged = true
		return o.conclude(ctx, 0, asArguments(scope))
	})
	return command
}
