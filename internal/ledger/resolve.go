package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/plan"
)

// Merge is the three versions of a ledger and its evidence in a git merge.
type Merge struct {
	// Base is nil where git could not make one common ancestor. Nothing then shows which side changed a cell.
	Base         *Book
	Ours, Theirs *Book
	// Sources gives a unit's current fingerprints. Where both sides renewed a claim, evidence on those is preferred.
	Sources func(plan.Unit) []string
}

// Resolve makes Ours the merged book, cell by cell. Each claim in it, and its evidence, is that of one side, and a
// renamed row is one that was removed and one that was added. It says which cells it could not settle: those are
// Unknown, or gone if one side removed them and they hold no failure.
func (m Merge) Resolve() (unsettled []string) {
	b := m.Ours
	if b.table == nil || m.Theirs.table == nil {
		return []string{b.plan.Ledger + " has no table on one side; take the side that has one"}
	}
	ours := &Book{table: b.copyOfTable(), entries: maps.Clone(b.entries)} // as it was, since b changes
	for name, w := range m.Theirs.attempts {
		if own := b.attempts[name]; own == nil || !own.intact {
			b.attempts[name] = w
		}
	}
	b.hasEvidence = b.hasEvidence || m.Theirs.hasEvidence

	clashes := b.table.Merge(m.ancestor().table, m.Theirs.table, sameClaim)
	if m.Base == nil {
		clashes = append(clashes, b.table.Differences(ours.table, m.Theirs.table, sameClaim)...)
	}
	addresses := maps.Clone(ours.entries)
	maps.Copy(addresses, m.Theirs.entries)
	for at := range addresses {
		if !m.mergeEntry(at, ours) {
			clashes = append(clashes, at)
		}
	}
	slices.SortFunc(clashes, compareAddresses)
	for _, at := range slices.Compact(clashes) {
		row, column := ours.namesOf(at)
		if _, found := ours.cellAt(at); !found {
			row, column = m.Theirs.namesOf(at)
		}
		unsettled = append(unsettled, fmt.Sprintf("%s %s: %s on our side, and %s on theirs", row, column, ours.says(at, m.Theirs), m.Theirs.says(at, ours)))
		if _, found := b.cellAt(at); found {
			b.table.Set(row, column, Unknown.String())
			delete(b.entries, at)
		}
	}
	return slices.Concat(unsettled, m.keepFailures(ours, m.Theirs), m.keepFailures(m.Theirs, ours))
}

func (m Merge) ancestor() *Book { return cmp.Or(m.Base, &Book{}) }

func compareAddresses(x, y table.Address) int {
	return cmp.Or(cmp.Compare(x.Row, y.Row), cmp.Compare(x.Column, y.Column))
}

func sameClaim(a, b string) bool { return parseCell(a) == parseCell(b) }

func sameEntry(x, y *entry) bool {
	return x == nil && y == nil || x != nil && y != nil && x.Seal == y.Seal
}

// mergeEntry gives a cell the evidence of the side whose claim it now holds. It reports false if the sides wrote evidence
// for different claims, as when one renewed a deferral that the other promoted, or if the evidence does not fit the
// merged cell, as when the other side gave its row to another configuration.
func (m Merge) mergeEntry(at table.Address, ourSide *Book) (settled bool) {
	b, base, ours, theirs := m.Ours, m.ancestor().entries[at], ourSide.entries[at], m.Theirs.entries[at]
	candidates := []*entry{ours, theirs}
	switch {
	case sameEntry(theirs, base):
		candidates = candidates[:1]
	case sameEntry(ours, base):
		candidates = candidates[1:]
	case ours != nil && theirs != nil && table.Key(ours.Cell) != table.Key(theirs.Cell):
		return false
	}
	candidates = slices.DeleteFunc(candidates, func(e *entry) bool { return e == nil })
	delete(b.entries, at)
	cell, found := b.cellAt(at)
	if !found || len(candidates) == 0 {
		return true
	}
	best := slices.MaxFunc(candidates, func(x, y *entry) int {
		return cmp.Or(cmp.Compare(m.worth(x, cell), m.worth(y, cell)), cmp.Compare(x.Date, y.Date))
	})
	b.entries[at] = best

	ourCell, _ := ourSide.cellAt(at)
	theirCell, _ := m.Theirs.cellAt(at)
	if ourCell == theirCell && sameEntry(ours, theirs) {
		return true // if it does not fit, that is not the merge's doing
	}
	return best.backs(cell) && !b.isOfAnother(at, best)
}

// isOfAnother reports whether an entry comes from another configuration than the one that has the cell's row.
func (b *Book) isOfAnother(at table.Address, e *entry) bool {
	c := b.configurations[at.Row]
	return c != nil && !e.Inherited && e.Configuration != c.id
}

// worth puts first evidence that holds, then that from the real broker, and then that which is fresh.
func (m Merge) worth(e *entry, cell Cell) (worth int) {
	evidence, err := m.Ours.verify(e, cell)
	if err != nil {
		return 0
	}
	unit, configured := m.Ours.unitAt(e.Row, e.Behaviour)
	for _, holds := range []bool{true, !evidence.Emulator, !evidence.Inherited, configured && !evidence.IsStale(m.Sources(unit))} {
		if worth *= 2; holds {
			worth++
		}
	}
	return worth
}

// says gives what one side claims of a cell. Git may have merged either file by itself, so the evidence tells only
// where the two tables agree.
func (b *Book) says(at table.Address, other *Book) string {
	text, found := b.table.Cell(at)
	if !found {
		return "removed"
	}
	if rival, _ := other.table.Cell(at); sameClaim(text, rival) && b.entries[at] != nil {
		text = b.entries[at].Cell
	}
	return quoted(text)
}

func (b *Book) namesOf(at table.Address) (row, column string) {
	rows, columns := b.Rows(), b.table.Header().Cells
	if i := slices.IndexFunc(rows, func(name string) bool { return table.Key(name) == at.Row }); i >= 0 {
		row = rows[i]
	}
	if i := slices.IndexFunc(columns, func(name string) bool { return table.Key(name) == at.Column }); i >= 0 {
		column = columns[i]
	}
	return cmp.Or(row, at.Row), cmp.Or(column, at.Column)
}

// Texts gives the three documents, each with the merged table, so that only their prose differs. Call it after Resolve.
func (m Merge) Texts() (base, ours, theirs []byte) {
	with := func(b *Book) []byte {
		if b.table == nil || m.Ours.table == nil {
			return b.Text()
		}
		return []byte(b.table.Holding(m.Ours.table))
	}
	return with(m.ancestor()), with(m.Ours), with(m.Theirs)
}
