package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/report/status"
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
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := a.open()
			if err != nil {
				return err
			}
			before, err := ledgerfile.AdoptedBefore(command.Context(), p.Plan)
			if err != nil {
				return err
			}
			newest, err := status.Newest(p)
			if err != nil {
				return err
			}
			present, err := status.Present(p)
			if err != nil {
				return err
			}
			return a.ledgerChange(command.Context(), p, func(book *ledger.Book, stamp ledger.Stamp) ([]string, error) {
				adopted, refused := book.Adopt(newest, stamp)
				switch {
				case refused != nil:
					return nil, ledgerRefusal(p, auditLines("", refused)...)
				case before != "":
					return nil, ledgerRefusal(p, before)
				}
				return append(auditLines("warning: ", book.Audit(present, false).Problems),
					fmt.Sprintf("Claims adopted as inherited: %d. Commit %s.", adopted, p.Plan.Evidence)), nil
			})
		},
	}
}
