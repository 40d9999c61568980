package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/schedule"
)

func newDown(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "down",
		Short:   "Remove the stacks and processes that this project kept or left",
		Long:    "Down removes what --keep kept and what a killed confrun left. It never touches what a live run is using.",
		Example: "  confrun exec --keep\n  confrun down",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := a.open()
			if err != nil {
				return err
			}
			if err := p.Store.Create(); err != nil {
				return err
			}
			host := schedule.NewHost(p, compose.Options{})
			defer host.Close()
			removed, err := schedule.Sweep(command.Context(), p, host, true)
			for _, what := range removed {
				fmt.Fprintln(a.stdout, "removed "+what)
			}
			if len(removed) == 0 && err == nil {
				fmt.Fprintln(a.stdout, "nothing to remove")
			}
			return err
		},
	}
}
