package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/claims"
)

func newAdopt(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "adopt",
		Short: "Take over the claims of a ledger that was kept by hand",
		Long: `Starts the evidence file, with each of the ledger's claims marked as inherited. The ledger itself does
not change. This works once, so do it before the first record or defer: it is refused (exit 4) where an
evidence file exists or is in git history, and for a claim whose newest attempt was no result.`,
		Example: "  confrun adopt\n  confrun audit",
		Args:    cobra.NoArgs,
		RunE:    a.onLedger(func(ctx context.Context, e claims.Editor, _ []string) error { return e.Adopt(ctx) }),
	}
}
