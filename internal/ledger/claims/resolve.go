package claims

import (
	"context"
	"errors"
	"fmt"

	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/sys/exit"
)

// Resolve settles the conflicts that a git merge or rebase left in the ledger and its evidence.
func (e Editor) Resolve(ctx context.Context) error {
	both := e.Plan.Ledger + " and " + e.Plan.Evidence
	switch unsettled, err := ledgerfile.Resolve(ctx, e.Plan, e.CurrentSources); {
	case errors.Is(err, ledgerfile.ErrNoConflict):
		fmt.Fprint(e.Out, asLines([]string{"Nothing to resolve in " + both + ": " + err.Error() + "."}))
		return nil
	case err != nil:
		return exit.AsUsage(err)
	case len(unsettled) > 0:
		fmt.Fprint(e.Out, asLines(capped(unsettled, "`git diff` shows them all")))
		return exit.With(exit.Failure, errors.New("all else is merged. A cell that is named above is now Unknown, unless one side removed it: "+
			"earn it again with exec, and record, defer or exempt. Then `git add` "+both))
	}
	fmt.Fprint(e.Out, asLines([]string{"Resolved and staged " + both + ". `confrun audit --strict` says whether the merge made any evidence stale."}))
	return exit.AsUsage(ledgerfile.AfterChange(ctx, e.Plan, e.HookLog))
}
