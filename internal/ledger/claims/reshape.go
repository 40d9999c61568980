package claims

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/suggest"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Adopt takes over the claims of a ledger that was kept by hand.
func (e Editor) Adopt(ctx context.Context) error {
	before, err := ledgerfile.AdoptedBefore(ctx, e.Plan)
	if err != nil {
		return err
	}
	present, err := presentOf(e.Project)
	if err != nil {
		return err
	}
	return e.change(ctx, func(book *ledger.Book, stamp ledger.Stamp) ([]string, error) {
		adopted, refused := book.Adopt(e.newestOrFailure, stamp)
		switch {
		case refused != nil:
			return nil, e.refusal(problemLines("", refused)...)
		case before != "":
			return nil, e.refusal(before)
		}
		return append(problemLines("warning: ", book.Audit(present, false).Problems),
			fmt.Sprintf("Claims adopted as inherited: %d. Commit %s.", adopted, e.Plan.Evidence)), nil
	})
}

// newest looks on any sources, so that touching a file hides no attempt. One that cannot be read stands as abandoned.
func (e Editor) newest(unit plan.Unit, behaviour string) *attempt.Record {
	r, err := e.Store.Newest(unit, func(r *attempt.Record) bool { return r.Mutant == "" && r.Covers(behaviour) })
	if err != nil {
		return new(attempt.Record)
	}
	return r
}

// newestOrFailure is newest, except that a skip does not hide an earlier failure on the same files.
func (e Editor) newestOrFailure(unit plan.Unit, behaviour string) *attempt.Record {
	newest := e.newest(unit, behaviour)
	if newest == nil || verdict.Observe(newest, behaviour).Cause != verdict.Unsettled {
		return newest
	}
	failure, _ := e.Store.Newest(unit, func(r *attempt.Record) bool {
		return r.Mutant == "" && sources.TreeOf(r.Sources) == sources.TreeOf(newest.Sources) && verdict.Observe(r, behaviour).Kind.Fails()
	})
	return cmp.Or(failure, newest)
}

// Add gives the ledger the config's missing rows and columns, and a row for each transport that has no suite yet.
func (e Editor) Add(ctx context.Context, undeclared []string) error {
	return e.change(ctx, func(book *ledger.Book, _ ledger.Stamp) (lines []string, _ error) {
		rows, columns := book.AddMissing()
		for _, transport := range undeclared {
			if strings.TrimSpace(transport) == "" {
				return nil, exit.Usagef("--undeclared needs the name of a transport")
			}
			if row, added := book.AddUndeclared(transport); added {
				rows = append(rows, row)
			}
		}
		for _, column := range columns {
			lines = append(lines, "added the column "+column)
		}
		for _, row := range rows {
			lines = append(lines, "added the row "+row)
		}
		if lines == nil {
			return []string{e.Plan.Ledger + " has every row and column already"}, nil
		}
		return capped(lines, "see "+e.Plan.Ledger), nil
	})
}

// RenameRow gives a row of the ledger, with its evidence, the name that the config now has for it.
func (e Editor) RenameRow(ctx context.Context, from, name string) error {
	return e.change(ctx, func(book *ledger.Book, _ ledger.Stamp) ([]string, error) {
		to, configured := book.RowOf(name)
		switch {
		case !book.HasRow(from):
			return nil, exit.Usagef("%s has no row %q; %s", e.Plan.Ledger, from, suggest.Choices(from, book.Rows()))
		case !configured:
			return nil, exit.Usagef("the config has no row %q; change the config first, and then rename the row", name)
		}
		if err := book.RenameRow(from, to, e.newest); err != nil {
			return nil, e.refusal(err.Error())
		}
		return []string{fmt.Sprintf("The row %s is now %s, with its evidence.", from, to)}, nil
	})
}

// Prune drops the columns that the config no longer has, and the evidence of claims that the ledger no longer makes.
func (e Editor) Prune(ctx context.Context) error {
	return e.change(ctx, func(book *ledger.Book, _ ledger.Stamp) ([]string, error) {
		if book.Rows() == nil {
			return nil, e.refusal(e.Plan.Ledger + " has no table, so all evidence would be lost; `confrun audit` says more")
		}
		var lines []string
		for _, column := range book.DropRemovedColumns() {
			lines = append(lines, fmt.Sprintf("dropped the column %s from %s", column, e.Plan.Ledger))
		}
		return append(lines, fmt.Sprintf("Claims dropped from %s: %d.", e.Plan.Evidence, book.Prune())), nil
	})
}
