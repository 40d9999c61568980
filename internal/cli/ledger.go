package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/report/status"
	"github.com/confrun/confrun/internal/sys/suggest"
)

func newLedger(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "ledger",
		Short:   "Add and rename the ledger's rows and columns",
		Example: "  confrun ledger add\n  confrun ledger rename-row 'kafka / Standard' 'kafka / Classic'",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newLedgerAdd(a), newLedgerRenameRow(a), newLedgerPrune(a))
	return command
}

func newLedgerAdd(a *app) *cobra.Command {
	var undeclared []string
	command := &cobra.Command{
		Use:     "add",
		Short:   "Add the config's rows and columns that the ledger lacks, all Unknown",
		Long:    "Adds the config's rows and columns that the ledger lacks, all Unknown. It creates the ledger if absent.",
		Example: "  confrun ledger add\n  confrun ledger add --undeclared Pulsar",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := a.open()
			if err != nil {
				return err
			}
			return a.ledgerChange(command.Context(), p, func(book *ledger.Book, _ ledger.Stamp) ([]string, error) {
				rows, columns := book.AddMissing()
				for _, transport := range undeclared {
					if strings.TrimSpace(transport) == "" {
						return nil, usagef("--undeclared needs the name of a transport")
					}
					if row, added := book.AddUndeclared(transport); added {
						rows = append(rows, row)
					}
				}
				var lines []string
				for _, column := range columns {
					lines = append(lines, "added the column "+column)
				}
				for _, row := range rows {
					lines = append(lines, "added the row "+row)
				}
				if lines == nil {
					return []string{p.Plan.Ledger + " has every row and column already"}, nil
				}
				return ledgerCapped(lines, "see "+p.Plan.Ledger), nil
			})
		},
	}
	command.Flags().StringArrayVar(&undeclared, "undeclared", nil, "also add a (not yet declared) row for this `transport`; repeatable")
	return command
}

func newLedgerRenameRow(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rename-row OLD [NEW]",
		Short: "Rename a row, and keep its evidence",
		Long: `Change confrun.yaml first. OLD is the row's name in the ledger, and NEW its name in the config, or its
transport/configuration. Leave NEW out where the row keeps its name, and only the transport or the
configuration behind it was renamed. Claims never move away from a configuration that still exists.`,
		Example: "  confrun ledger rename-row 'kafka / Standard' 'kafka / Classic'\n  confrun ledger rename-row 'Kafka / Consumer'",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			p, err := a.open()
			if err != nil {
				return err
			}
			newest, err := status.Newest(p)
			if err != nil {
				return err
			}
			return a.ledgerChange(command.Context(), p, func(book *ledger.Book, _ ledger.Stamp) ([]string, error) {
				from, name := args[0], args[len(args)-1]
				to, configured := book.RowOf(name)
				switch {
				case !book.HasRow(from):
					return nil, usagef("%s has no row %q; %s", p.Plan.Ledger, from, suggest.Choices(from, book.Rows()))
				case !configured:
					return nil, usagef("the config has no row %q; change the config first, and then rename the row", name)
				}
				if err := book.RenameRow(from, to, newest); err != nil {
					return nil, ledgerRefusal(p, err.Error())
				}
				return []string{fmt.Sprintf("The row %s is now %s, with its evidence.", from, to)}, nil
			})
		},
	}
}

func newLedgerPrune(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "prune",
		Short: "Drop the evidence of claims that the ledger no longer makes",
		Long: `Use it after removing a row or a column, or making a cell Unknown, by hand. It changes no cell. For a
cell that is still there, a failure stays on record.`,
		Example: "  confrun ledger prune",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := a.open()
			if err != nil {
				return err
			}
			return a.ledgerChange(command.Context(), p, func(book *ledger.Book, _ ledger.Stamp) ([]string, error) {
				if book.Rows() == nil {
					return nil, ledgerRefusal(p, p.Plan.Ledger+" has no table, so all evidence would be lost; `confrun audit` says more")
				}
				return []string{fmt.Sprintf("Claims dropped from %s: %d.", p.Plan.Evidence, book.Prune())}, nil
			})
		},
	}
}
