package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/schedule"
)

func newDown(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "down",
		Short:   "Remove the stacks and processes that this project kept or left",
		Long:    "Down removes what --keep kept and what a killed confrun left. It never touches what a live run is using.",
		Example: "  confrun exec --keep\n  confrun down",
		Args:    cobra.NoArgs,
		RunE: a.onProject(func(ctx context.Context, p *project.Project, _ []string) error {
			removed, err := schedule.Down(ctx, p)
			for _, what := range removed {
				fmt.Fprintln(a.stdout, "removed "+what)
			}
			if len(removed) == 0 && err == nil {
				fmt.Fprintln(a.stdout, "nothing to remove")
			}
			return err
		}),
	}
}
