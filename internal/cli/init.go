package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/scaffold"
	"github.com/confrun/confrun/internal/scaffold/workflow"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

func newInit(a *app) *cobra.Command {
	options := scaffold.Options{Progress: a.notef}
	command := &cobra.Command{
		Use:   "init [-- RUNNER FLAGS]",
		Short: "Write a first confrun.yaml from the repository's own tests",
		Long: `init finds the tests and compose files in this folder and below, and writes a confrun.yaml that runs
every test. Names that recur become behaviours. With --discover or --report it takes them from a real run,
and otherwise only from what the sources spell out. It never overwrites a file.`,
		Example: `  confrun init --discover
  confrun init --discover -- -tags integration
  confrun init --report results.xml
  confrun init --recipe kafka --workflow`,
		Args: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() == 0 {
				return nil
			}
			return cobra.NoArgs(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case command.Flags().Changed("timeout") && !options.Discover:
				return exit.Usagef("--timeout only limits --discover; give that too")
			case command.Flags().Changed("uses") && !options.Workflow:
				return exit.Usagef("--uses only names what --workflow calls; give that too")
			case options.Budget <= 0:
				return exit.Usagef("--timeout is %v; give a time such as 30m", options.Budget)
			}
			options.Config, options.Args = cmp.Or(a.config, plan.FileName), args
			result, err := scaffold.Init(command.Context(), options)
			a.showScaffold(result)
			switch {
			case command.Context().Err() != nil && err != nil:
				return err
			case err != nil:
				return exit.AsUsage(err)
			case len(result.Written) == 0:
				return exit.Usagef("nothing was written, since init never overwrites a file; edit %s, or move it away and run init again", result.Kept[len(result.Kept)-1])
			case result.Written[0] == options.Config:
				a.showFirstSteps(options, result.Named)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&options.Discover, "discover", false, "run the suite once, on the stack that was found, to learn its tests")
	command.Flags().DurationVar(&options.Budget, "timeout", 20*time.Minute, "the budget of each transport's tests under --discover")
	command.Flags().StringArrayVar(&options.Reports, "report", nil, "learn the tests from this JUnit, TRX or go test -json `file` or folder")
	command.MarkFlagsMutuallyExclusive("discover", "report")
	command.Flags().StringSliceVar(&options.Recipes, "recipe", nil, "add a compose file for this `broker`: "+strings.Join(scaffold.Recipes(), ", "))
	command.Flags().BoolVar(&options.Workflow, "workflow", false, "add a GitHub Actions workflow")
	command.Flags().Func("uses", "have that workflow call your copy of confrun at `OWNER/REPOSITORY@REF`", func(uses string) error {
		options.Uses = uses
		return workflow.CheckUses(uses)
	})
	_ = command.RegisterFlagCompletionFunc("recipe", cobra.FixedCompletions(scaffold.Recipes(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (a *app) showScaffold(result scaffold.Result) {
	const longestNote = 4 << 10
	for _, file := range result.Written {
		fmt.Fprintf(a.stdout, "Wrote %s.\n", file)
	}
	for _, file := range result.Kept {
		fmt.Fprintf(a.stdout, "Kept %s, which exists already.\n", file)
	}
	for _, note := range result.Notes {
		fmt.Fprintln(a.stdout, logs.Clean(note, longestNote))
	}
}

func (a *app) showFirstSteps(options scaffold.Options, named bool) {
	flag := ""
	if a.config != "" {
		flag = fmt.Sprintf(" --config %q", options.Config)
	}
	fmt.Fprintf(a.stdout, `
Next:
  confrun plan%[1]s     # list the units
  confrun exec%[1]s     # run them
`, flag)
	if named {
		fmt.Fprintf(a.stdout, "  confrun record%s   # write what passed into the ledger\n", flag)
	}
	if !options.Discover && len(options.Reports) == 0 {
		fmt.Fprintf(a.stdout, "Only a run shows every test's name. To take the behaviours from one, remove %s and run `confrun init%s --discover`.\n", options.Config, flag)
	}
}
