package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
)

func newPack(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "pack DIR",
		Short:             "Copy the records, and the logs with their secrets masked, for another machine to merge",
		Example:           "  confrun pack /tmp/upload",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: a.onProject(func(ctx context.Context, p *project.Project, args []string) error {
			records, err := p.Pack(ctx, args[0])
			if err == nil {
				fmt.Fprintf(a.stdout, "Attempts packed: %d.\n", records)
			}
			return err
		}),
	}
}
