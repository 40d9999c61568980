package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/claims"
)

func newDefer(a *app) *cobra.Command {
	var deferral ledger.Deferral
	command := &cobra.Command{
		Use:   "defer TRANSPORT/CONFIGURATION BEHAVIOUR...",
		Short: "Sign off a known gap, on the grounds of a complete failure",
		Long: `Writes Deferred, with its evidence, for behaviours that failed or were flaky on the current sources,
or whose stack lacks something that it requires. A timeout, a crash or any other attempt that is no
result gives no grounds. If any of the behaviours is refused, none is written (exit 4).

A deferred behaviour keeps running, and its failure leaves exit 0.`,
		Example: `  confrun defer rabbitmq/Native FR-5 --issue 412 --sign-off @messaging-team \
    --cause "the rejected message arrives on the DLQ, not on the invalid channel" \
    --attempted "routed on the reason, which basic.reject does not carry" \
    --blocker "a queue has one dead-letter exchange"`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeCells,
		RunE: a.onLedger(func(ctx context.Context, e claims.Editor, args []string) error {
			return e.Defer(ctx, args[0], args[1:], deferral)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&deferral.Issue, "issue", "", "the `number` of the issue that tracks the gap")
	flags.StringVar(&deferral.SignOff, "sign-off", "", "the `@handle` of whoever accepts the gap")
	flags.StringVar(&deferral.Cause, "cause", "", "the cause, as read from the real error")
	flags.StringVar(&deferral.Attempted, "attempted", "", "what was attempted")
	flags.StringVar(&deferral.Blocker, "blocker", "", "what still blocks")
	return command
}
