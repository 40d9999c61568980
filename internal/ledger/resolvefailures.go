package ledger

import (
	"fmt"
	"maps"
	"slices"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

// keepFailures puts on record in the merged book each failure that a side holds, unless the other side inherited it
// and has since replaced it. It names each claim that it withdraws for one, and each that a person must find a place for.
func (m Merge) keepFailures(side, other *Book) (unsettled []string) {
	b := m.Ours
	for _, at := range slices.SortedFunc(maps.Keys(side.entries), compareAddresses) {
		e := side.entries[at]
		replaced := sameEntry(e, m.ancestor().entries[at]) && !sameEntry(e, other.entries[at])
		if _, err := b.witnesses(e); !e.showsFailure() || replaced || err != nil {
			continue
		}
		heir, moved := m.heirOf(e, other)
		if b.entries[heir].showsFailure() {
			continue
		}
		row, column := moved.Row, e.Behaviour
		if heir.Column != at.Column {
			column = b.behaviours[heir.Column]
		}
		cell, found := b.cellAt(heir)
		switch {
		case b.configurations[heir.Row] == nil && !found, b.behaviours[heir.Column] == "" && !found, b.isOfAnother(heir, moved):
			unsettled = append(unsettled, fmt.Sprintf("%s %s: one side saw it fail as %s, which the other has removed or renamed. "+
				"The failure stays here, for `confrun ledger rename-row` to move or `confrun ledger prune` to drop", row, column, e.Configuration))
		case cell.Claims():
			unsettled = append(unsettled, fmt.Sprintf("%s %s: %s on one side, and it failed as %s %s on the other", row, column, quoted(cell.String()), e.Row, e.Behaviour))
		}
		if !found || cell.Claim != Unknown {
			b.table.Set(row, column, Unknown.String())
		}
		b.entries[heir] = b.memoryOf(moved, heir)
	}
	return unsettled
}

// heirOf gives the cell that a failure now belongs to, as far as evidence shows it, and the entry as that row would
// hold it. Where nothing shows it, that is the cell which it had.
func (m Merge) heirOf(e *entry, other *Book) (table.Address, *entry) {
	b := m.Ours
	if c := b.configurationOf(e, other); c != nil && (c.id != e.Configuration || table.Key(c.row) != table.Key(e.Row)) {
		// No newer attempt need vet a failure, which claims nothing.
		if moved, err := b.rebind(e, c, func(plan.Unit, string) *attempt.Record { return nil }); err == nil {
			e = moved
		}
	}
	if heir, renamed := b.cellOfSameTests(e.address(), e); renamed {
		return heir, e
	}
	return e.address(), e
}

// configurationOf finds an entry's configuration in the config: by its id, or by evidence that the other side moved
// from that id with `rename-row`.
func (b *Book) configurationOf(e *entry, other *Book) *configuration {
	if row, found := b.rowOfID(e.Configuration); found {
		return b.configurations[table.Key(row)]
	}
	for _, at := range slices.SortedFunc(maps.Keys(other.entries), compareAddresses) {
		moved := other.entries[at]
		if moved.RanAs != "" && (moved.RanAs == e.Configuration || moved.RanAs == e.RanAs) && !b.isOfAnother(at, moved) {
			return b.configurations[at.Row]
		}
	}
	return nil
}
