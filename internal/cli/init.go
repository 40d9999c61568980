package cli

import (
	"cmp"
	"errors"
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
		Use:   "init [PATH...] [-- RUNNER FLAGS]",
		Short: "Write a first confrun.yaml from the repository's own tests",
		Long: `init reads how the project runs its tests and starts its brokers, and writes a confrun.yaml that runs every
test, or every one under the paths. Tests that several brokers share become behaviours. With --discover it watches one run to
find them, with --report it takes their names from an earlier run, and otherwise only from what the sources spell out.`,
		Example: `  confrun init --discover
  confrun init --discover tests/brokers -- -m "not slow"
  confrun init --discover --force --suite tests/base
  confrun init --report results.xml
  confrun init --recipe kafka --workflow`,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case command.Flags().Changed("timeout") && !options.Discover:
				return exit.Usagef("--timeout only limits --discover; give that too")
			case command.Flags().Changed("uses") && !options.Workflow:
				return exit.Usagef("--uses only names what --workflow calls; give that too")
			case options.Budget <= 0:
				return exit.Usagef("--timeout is %v; give a time such as 30m", options.Budget)
			}
			options.Config, options.Paths = cmp.Or(a.config, plan.FileName), args
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				options.Paths, options.Args = args[:dash], args[dash:]
			}
			result, err := scaffold.Init(command.Context(), options)
			a.showScaffold(result)
			switch _, unproven := errors.AsType[*scaffold.UnprovenError](err); {
			case unproven, command.Context().Err() != nil && err != nil:
				return err
			case err != nil:
				return exit.AsUsage(err)
			case len(result.Problems) > 0:
				return exit.With(exit.NoResult, errors.New("the run did not show that the config works; the cause is at the top"))
			case len(result.Written) == 0 && options.Force:
				return exit.Usagef("nothing was written, since --force replaces only what init wrote; edit %s, or move it away and run init again", result.Kept[0])
			case len(result.Written) == 0:
				return exit.Usagef("nothing was written, since init never overwrites a file unasked; edit %s, or add --force", result.Kept[len(result.Kept)-1])
			case result.Written[0] == options.Config:
				a.showFirstSteps(options.Config, result)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&options.Discover, "discover", false, "run the suite once, beside the project's brokers, to learn its tests and what they talk to")
	command.Flags().DurationVar(&options.Budget, "timeout", 20*time.Minute, "the budget of each transport's tests under --discover")
	command.Flags().StringArrayVar(&options.Reports, "report", nil, "learn the tests from this JUnit, TRX or go test -json `file` or folder")
	command.MarkFlagsMutuallyExclusive("discover", "report")
	command.Flags().StringVar(&options.Suite, "suite", "", "take the behaviours from the tests that this file or folder (`path`) defines")
	command.Flags().BoolVar(&options.Force, "force", false, "replace the files that an earlier init wrote, reusing its discovery if the sources are the same")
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
	for _, problem := range result.Problems {
		fmt.Fprintln(a.stdout, logs.Clean(problem, longestNote))
	}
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

func (a *app) showFirstSteps(config string, result scaffold.Result) {
	flag := ""
	if a.config != "" {
		flag = fmt.Sprintf(" --config %q", config)
	}
	fmt.Fprintf(a.stdout, `
Next:
  confrun plan%[1]s     # list the units
  confrun exec%[1]s     # run them
`, flag)
	if result.Named {
		fmt.Fprintf(a.stdout, "  confrun record%s   # write what passed into the ledger\n", flag)
	}
	if !result.Ran {
		fmt.Fprintf(a.stdout, "Only a run shows every test's name. To take the behaviours from one, run `confrun init%s --discover --force`.\n", flag)
	}
}
