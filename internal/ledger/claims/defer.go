package claims

import (
	"context"
	"fmt"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Defer signs off the named behaviours of one row. If any of them is refused, none is written.
func (e Editor) Defer(ctx context.Context, row string, behaviours []string, deferral ledger.Deferral) error {
	var selection plan.Selection
	if err := e.NarrowToRow(&selection, row, behaviours); err != nil {
		return err
	}
	units, err := e.Select(selection)
	if err != nil {
		return err
	}
	findings, err := e.AllFindings(units)
	if err != nil {
		return err
	}
	return e.change(ctx, func(book *ledger.Book, stamp ledger.Stamp) ([]string, error) {
		var written, refused []string
		incomplete := book.CheckDeferral(deferral)
		for i, unit := range units {
			for _, f := range findings[i] {
				name := ledger.ConfigurationID(unit) + " " + f.Behaviour
				if !book.Cell(unit, f.Behaviour).Passes() { // the attempts that cleared an older failure are not kept
					f = book.WithRemembered(unit, f)
				}
				grounds, err := f.Grounds()
				if err == nil && incomplete == nil {
					err = book.Defer(unit, f.Behaviour, grounds, deferral, stamp)
				}
				if err == nil {
					written = append(written, fmt.Sprintf("%s: %s", name, book.Cell(unit, f.Behaviour)), "  grounds: "+describeGrounds(f))
					continue
				}
				refused = append(refused, name+": "+err.Error())
				if !grounds.Valid() || grounds.Ground() == verdict.GroundBlocked {
					refused = append(refused, e.Advice(unit, f, e.Stale(unit))...)
				}
			}
		}
		if incomplete != nil {
			refused = append(refused, strings.Split(incomplete.Error(), "\n")...)
		}
		if refused != nil {
			return nil, e.refusal(refused...)
		}
		return append(written, fmt.Sprintf("Commit %s and %s together.", e.Plan.Ledger, e.Plan.Evidence)), nil
	})
}

func describeGrounds(f verdict.Finding) string {
	if f.Cause == verdict.Blocked {
		return "blocked: " + f.Detail
	}
	grounds := fmt.Sprintf("failed %d of %d", f.Failures, f.Results)
	if f.Kind == verdict.Flaky {
		grounds = fmt.Sprintf("flaky, failed %d of %d", f.Failures, f.Results)
	}
	if f.Failure != nil {
		grounds += ": " + f.Failure.String()
	}
	return grounds
}
