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
	Base, Ours, Theirs *Book
	// Sources gives a unit's current fingerprints. Where both sides renewed a claim, evidence on those is preferred.
	Sources func(plan.Unit) []string
	// Newest vets a claim that follows its row to a renamed configuration.
	Newest Newest
}

// Resolve makes Ours the merged book, cell by cell. Each claim in it, and its evidence, is that of one side. It says
// which cells it could not settle: those are Unknown, or gone if one side removed them.
func (m Merge) Resolve() (unsettled []string) {
	b := m.Ours
	if b.table == nil || m.Theirs.table == nil {
		return []string{b.plan.Ledger + " has no table on one side; take the side that has one"}
	}
	doubted, guessed := m.followRenames()
	ours := &Book{table: b.copyOfTable(), entries: maps.Clone(b.entries)} // as it was, since b changes
	clashes := b.table.Merge(m.Base.table, m.Theirs.table, sameClaim)
	clashes = append(clashes, slices.DeleteFunc(guessed, func(at table.Address) bool { return slices.Contains(clashes, at) })...)
	for name, w := range m.Theirs.attempts {
		if own := b.attempts[name]; own == nil || !own.intact {
			b.attempts[name] = w
		}
	}
	b.hasEvidence = b.hasEvidence || m.Theirs.hasEvidence
	addresses := maps.Clone(ours.entries)
	maps.Copy(addresses, m.Theirs.entries)
	for at := range addresses {
		if !m.mergeEntry(at, ours.entries[at], doubted) && !slices.Contains(clashes, at) {
			clashes = append(clashes, at)
		}
	}
	slices.SortFunc(clashes, func(x, y table.Address) int {
		return cmp.Or(cmp.Compare(x.Row, y.Row), cmp.Compare(x.Column, y.Column))
	})
	for _, at := range clashes {
		row, column := ours.namesOf(at)
		if _, found := ours.cellAt(at); !found {
			row, column = m.Theirs.namesOf(at)
		}
		unsettled = append(unsettled, fmt.Sprintf("%s %s: %s on our side, and %s on theirs", row, column, ours.says(at, m.Theirs), m.Theirs.says(at, ours)))
		if _, found := b.cellAt(at); found {
			b.table.Set(row, column, Unknown.String())
			b.keepFailure(at, ours.entries[at], m.Theirs.entries[at])
		}
	}
	return append(unsettled, m.followRenamedColumns(ours)...)
}

// followRenamedColumns keeps on record each failure that one side saw in a column that the other has renamed. It
// withdraws, and names, a claim that such a failure contradicts.
func (m Merge) followRenamedColumns(ours *Book) (unsettled []string) {
	b := m.Ours
	for _, side := range []*Book{ours, m.Theirs} {
		for at, e := range side.entries {
			heir, renamed := b.cellOfSameTests(at, e)
			if base := m.Base.entries[at]; !renamed || base != nil && base.Seal == e.Seal || b.entries[heir].showsFailure() {
				continue
			}
			if cell, _ := b.cellAt(heir); cell.Claims() {
				row, column := b.namesOf(heir)
				unsettled = append(unsettled, fmt.Sprintf("%s %s: %s on one side, and its tests failed as %s on the other", row, column, quoted(cell.String()), e.Behaviour))
				b.table.Set(row, column, Unknown.String())
			}
			b.keepFailure(heir, e)
		}
	}
	slices.Sort(unsettled)
	return unsettled
}

func sameClaim(a, b string) bool { return parseCell(a) == parseCell(b) }

// mergeEntry gives a cell the evidence of the side whose claim it now holds. It reports false if the sides wrote evidence
// for different claims, as when one renewed a deferral that the other promoted, or if the only evidence is doubted.
func (m Merge) mergeEntry(at table.Address, ours *entry, doubted map[*entry]bool) (settled bool) {
	b, base, theirs := m.Ours, m.Base.entries[at], m.Theirs.entries[at]
	same := func(x, y *entry) bool { return x == nil && y == nil || x != nil && y != nil && x.Seal == y.Seal }
	candidates := []*entry{ours, theirs}
	switch {
	case same(theirs, base):
		candidates = candidates[:1]
	case same(ours, base):
		candidates = candidates[1:]
	case ours != nil && theirs != nil && table.Key(ours.Cell) != table.Key(theirs.Cell):
		return false
	}
	candidates = slices.DeleteFunc(candidates, func(e *entry) bool { return e == nil })
	cell, found := b.cellAt(at)
	if delete(b.entries, at); found && len(candidates) > 0 {
		b.entries[at] = slices.MaxFunc(candidates, func(x, y *entry) int {
			return cmp.Or(cmp.Compare(m.worth(x, cell), m.worth(y, cell)), cmp.Compare(x.Date, y.Date))
		})
	}
	if !doubted[b.entries[at]] {
		return true
	}
	for _, e := range []*entry{ours, theirs} {
		if e != nil && !doubted[e] && e.backs(cell) {
			b.entries[at] = e
			return true
		}
	}
	return false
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
	return with(m.Base), with(m.Ours), with(m.Theirs)
}
