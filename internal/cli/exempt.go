package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/claims"
)

func newExempt(a *app) *cobra.Command {
	var signOff, reason string
	command := &cobra.Command{
		Use:   "exempt TRANSPORT/CONFIGURATION BEHAVIOUR...",
		Short: "Sign off that behaviours do not apply to a row",
		Long: `Writes N/A, with its evidence, for behaviours whose tests skipped themselves on the current sources,
or that have no test in this row while another row has one. Another behaviour of the row must have
passed on that stack. A failure, a timeout or any other attempt that is no result never earns N/A.
If any of the behaviours is refused, none is written (exit 4). An exempt behaviour keeps running.`,
		Example:           `  confrun exempt redis/default FR-16 --sign-off @messaging-team --reason "Redis Pub/Sub has no nack"`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeCells,
		RunE: a.onLedger(func(ctx context.Context, e claims.Editor, args []string) error {
			return e.Exempt(ctx, args[0], args[1:], signOff, reason)
		}),
	}
	command.Flags().StringVar(&signOff, "sign-off", "", "the `@handle` of whoever accepts that it does not apply")
	command.Flags().StringVar(&reason, "reason", "", "why it does not apply")
	return command
}
