package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/claims"
)

func newLedger(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "ledger",
		Short:   "Add and rename the ledger's rows and columns, and settle its merge conflicts",
		Example: "  confrun ledger add\n  confrun ledger rename-row 'kafka / Standard' 'kafka / Classic'",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newLedgerAdd(a), newLedgerRenameRow(a), newLedgerPrune(a), newLedgerResolve(a))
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
		RunE:    a.onLedger(func(ctx context.Context, e claims.Editor, _ []string) error { return e.Add(ctx, undeclared) }),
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
		RunE: a.onLedger(func(ctx context.Context, e claims.Editor, args []string) error {
			return e.RenameRow(ctx, args[0], args[len(args)-1])
		}),
	}
}

func newLedgerPrune(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "prune",
		Short: "Drop removed behaviours' columns, and the evidence of claims that are gone",
		Long: `Use it after removing a behaviour from the config, or after removing a row or making a cell Unknown by
hand. A column that holds other text than claims is kept. For a cell that is still there, a failure stays on record.`,
		Example: "  confrun ledger prune",
		Args:    cobra.NoArgs,
		RunE:    a.onLedger(func(ctx context.Context, e claims.Editor, _ []string) error { return e.Prune(ctx) }),
	}
}

func newLedgerResolve(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "resolve",
		Short: "Settle git's conflicts in the ledger and its evidence, cell by cell",
		Long: `Use it when a merge, a rebase or a cherry-pick stops at these files. Each cell gets the claim and the evidence of the
side that changed it, and both sides' prose is kept. A cell that the sides claim differently is named and made Unknown (exit 1).`,
		Example: "  git merge main || confrun ledger resolve",
		Args:    cobra.NoArgs,
		RunE:    a.onLedger(func(ctx context.Context, e claims.Editor, _ []string) error { return e.Resolve(ctx) }),
	}
}
