package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/claims"
	"github.com/confrun/confrun/internal/sys/exit"
)

func newRecord(a *app) *cobra.Command {
	var request ledger.Request
	command := &cobra.Command{
		Use:   "record [transport... | TRANSPORT/CONFIGURATION BEHAVIOUR...]",
		Short: "Write Pass where the findings earn it",
		Long: `Turns Unknown into Pass, or with --fixed into Fixed, where every variant passed on the current
sources. It renews the evidence of cells that already say so, and of deferrals that fail as before.

A Deferred cell is promoted, and a Pass that now fails is withdrawn, only by flag or by name. Cells are
named by behaviour within one configuration; if any named cell is not earned, nothing is written (exit 4).`,
		Example: `  confrun record
  confrun record kafka --class delay
  confrun record rabbitmq/Native FR-5 --fixed '#412'
  confrun record --promote --withdraw`,
	}
	selection := a.selectionFlags(command)
	command.Flags().StringVar(&request.Fixed, "fixed", "", "write Fixed, with this `reference` to the fix")
	command.Flags().BoolVar(&request.Promote, "promote", false, "promote each Deferred cell that now passes")
	command.Flags().BoolVar(&request.Withdraw, "withdraw", false, "make each Pass that now fails Unknown")
	command.RunE = a.onLedger(func(ctx context.Context, e claims.Editor, args []string) error {
		if len(selection.Configurations) > 0 && namesRow(args) {
			return exit.Usagef("%s names the configuration already; leave out --configuration", args[0])
		}
		if err := selectArguments(e.Project, selection, args); err != nil {
			return err
		}
		request.WantsFixed = command.Flags().Changed("fixed")
		return e.Record(ctx, *selection, request)
	})
	return command
}
