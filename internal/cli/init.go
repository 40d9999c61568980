package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/scaffold"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

func newInit(a *app) *cobra.Command {
	var options scaffold.Options
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a first confrun.yaml from what the repository holds",
		Long: `init looks at the tests, project files and compose files in this folder and below, and writes a
confrun.yaml with the four standard classes. It never overwrites a file.`,
		Example: "  confrun init\n  confrun init --recipe kafka --workflow",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Config = cmp.Or(a.config, plan.FileName)
			result, err := scaffold.Init(command.Context(), options)
			a.showScaffold(result)
			if err != nil {
				return exit.AsUsage(err)
			}
			if len(result.Written) == 0 {
				return exit.Usagef("nothing was written, since init never overwrites a file; edit %s, or move it away and run init again", result.Kept[len(result.Kept)-1])
			}
			a.showFirstSteps(options.Config)
			return nil
		},
	}
	command.Flags().StringSliceVar(&options.Recipes, "recipe", nil, "add a compose file for this `broker`: "+strings.Join(scaffold.Recipes(), ", "))
	command.Flags().BoolVar(&options.Workflow, "workflow", false, "add a GitHub Actions workflow")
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

func (a *app) showFirstSteps(config string) {
	flag := ""
	if a.config != "" {
		flag = fmt.Sprintf(" --config %q", config)
	}
	fmt.Fprintf(a.stdout, `
Check that name and each test in %s fit your tests. Then:
  confrun plan%[2]s                 # the units, and the tests that each expects
  confrun plan%[2]s --report FILE   # check them against a JUnit, TRX or go test -json report of the suite
  confrun exec%[2]s                 # run them
  confrun record%[2]s               # write what passed into the ledger
`, config, flag)
}
