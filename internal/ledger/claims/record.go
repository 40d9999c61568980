package claims

import (
	"context"
	"fmt"
	"slices"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Record writes what the selection's findings earn. If nothing is earned, or if cells were named and any
// of them is not, it writes nothing.
func (e Editor) Record(ctx context.Context, selection plan.Selection, request ledger.Request) error {
	units, findings, err := e.cells(selection)
	if err != nil {
		return err
	}
	if err := ledger.CheckRef(request.Fixed); err != nil && request.WantsFixed {
		return e.refusal("--fixed: " + err.Error())
	}
	oneRow := !slices.ContainsFunc(units, func(u plan.Unit) bool { return u.Configuration != units[0].Configuration })
	request.Exemption = e.Exemption
	request.ByName = len(selection.Behaviours) > 0 && (oneRow || len(selection.Units) > 0)
	return e.change(ctx, func(book *ledger.Book, stamp ledger.Stamp) ([]string, error) {
		var done, left, notRun ledger.CellList
		var advice []string
		counts := map[ledger.Action]int{}
		for i, unit := range units {
			row := ledger.ConfigurationID(unit)
			for _, f := range findings[i] {
				step := book.Record(unit, f, request, stamp)
				counts[step.Action]++
				switch {
				case step.Action == ledger.Left && f.Cause == verdict.NotRun:
					notRun.Add(row, f.Behaviour, "left "+step.After.Claim.String()+": not run on the current sources")
				case step.Reason != nil:
					left.Add(row, f.Behaviour, fmt.Sprintf("left %s: %v", step.After.Claim, step.Reason))
				case step.Before != step.After:
					done.Add(row, f.Behaviour, fmt.Sprintf("%s, was %s", step.After, step.Before.Claim))
				case step.After.Claim == ledger.Fixed && request.Fixed != "" && step.After.Ref != request.Fixed:
					left.Add(row, f.Behaviour, "keeps its reference: "+step.After.String())
				}
				if step.Action == ledger.Left && advice == nil {
					advice = e.Advice(unit, f, e.Stale(unit))
				}
			}
		}
		const where = "`confrun status` shows them all"
		leftLines := capped(append(left.Lines(), notRun.Lines()...), where)
		if counts[ledger.Left] > 0 && (request.ByName || len(counts) == 1) {
			return nil, e.refusal(append(leftLines, advice...)...)
		}
		return slices.Concat(capped(done.Lines(), where), leftLines, []string{fmt.Sprintf(
			"%s: %d written, %d withdrawn, %d with renewed evidence, %d already recorded, %d left", e.Plan.Ledger,
			counts[ledger.Written], counts[ledger.Withdrawn], counts[ledger.Refreshed], counts[ledger.Kept], counts[ledger.Left])}), nil
	})
}
