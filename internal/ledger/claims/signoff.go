package claims

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Defer signs off the named behaviours of one row. If any of them is refused, none is written.
func (e Editor) Defer(ctx context.Context, row string, behaviours []string, deferral ledger.Deferral) error {
	return e.signOff(ctx, row, behaviours, func(book *ledger.Book) error { return book.CheckDeferral(deferral) },
		func(book *ledger.Book, unit plan.Unit, f verdict.Finding, stamp ledger.Stamp) outcome {
			if !book.Cell(unit, f.Behaviour).Passes() { // the attempts that cleared an older failure are not kept
				f = book.WithRemembered(unit, f)
			}
			grounds, err := f.Grounds()
			o := outcome{because: describeGrounds(f), err: err}
			if err == nil && book.CheckDeferral(deferral) == nil {
				o.err = book.Defer(unit, f.Behaviour, grounds, deferral, stamp)
			}
			if o.err != nil && (!grounds.Valid() || grounds.Ground() == verdict.GroundBlocked) {
				o.advice = e.Advice(unit, f, e.Stale(unit))
			}
			return o
		})
}

// Exempt writes N/A for the named behaviours of one row. If any of them is refused, none is written.
func (e Editor) Exempt(ctx context.Context, row string, behaviours []string, signOff, reason string) error {
	return e.signOff(ctx, row, behaviours, func(book *ledger.Book) error { return book.CheckExemption(signOff, reason) },
		func(book *ledger.Book, unit plan.Unit, f verdict.Finding, stamp ledger.Stamp) outcome {
			exemption, err := e.Exemption(unit, f)
			o := outcome{because: f.Detail, err: err}
			switch {
			case err == nil && book.CheckExemption(signOff, reason) == nil:
				o.err = book.Exempt(unit, f.Behaviour, exemption, signOff, reason, stamp)
			case f.Cause != verdict.Unsettled && f.Kind == verdict.Unproven:
				o.advice = e.Advice(unit, f, e.Stale(unit))
			}
			return o
		})
}

// outcome is what came of signing one cell off.
type outcome struct {
	because string // what it rests on
	err     error
	advice  []string // for a refusal
}

// signOff changes each named cell of a row, or none. lacks names what is missing from the signature.
func (e Editor) signOff(ctx context.Context, row string, behaviours []string, lacks func(*ledger.Book) error,
	sign func(*ledger.Book, plan.Unit, verdict.Finding, ledger.Stamp) outcome,
) error {
	var selection plan.Selection
	if err := e.NarrowToRow(&selection, row, behaviours); err != nil {
		return err
	}
	units, findings, err := e.cells(selection)
	if err != nil {
		return err
	}
	return e.change(ctx, func(book *ledger.Book, stamp ledger.Stamp) ([]string, error) {
		var written, refused []string
		for i, unit := range units {
			for _, f := range findings[i] {
				name := ledger.ConfigurationID(unit) + " " + f.Behaviour
				if o := sign(book, unit, f, stamp); o.err != nil {
					refused = slices.Concat(refused, []string{name + ": " + o.err.Error()}, o.advice)
				} else {
					written = append(written, fmt.Sprintf("%s: %s", name, book.Cell(unit, f.Behaviour)), "  grounds: "+o.because)
				}
			}
		}
		if incomplete := lacks(book); incomplete != nil {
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
