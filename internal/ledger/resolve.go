package ledger

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/plan"
)

var conflictMarkers = regexp.MustCompile(`(?ms)^<{7} .*?^={7}\r?$.*?^>{7} `)

// HasConflict reports whether git has left a conflict in a file.
func HasConflict(content []byte) bool {
	return bytes.Contains(content, []byte("<<<<<<< ")) && conflictMarkers.Match(content)
}

func conflictError(name string, content []byte) error {
	if !HasConflict(content) {
		return nil
	}
	at := conflictMarkers.FindIndex(content)
	return &plan.Error{File: name, Line: 1 + bytes.Count(content[:at[0]], []byte("\n")), Message: "git has left a conflict here; `confrun ledger resolve` settles it"}
}

// Merge is the three versions of a ledger and its evidence in a git merge.
type Merge struct {
	Base, Ours, Theirs *Book
	// Sources gives a unit's current fingerprints. Where both sides renewed a claim, evidence on those is preferred.
	Sources func(plan.Unit) []string
}

// Resolve makes Ours the merged book, cell by cell. Each claim in it, and its evidence, is that of one side. It says
// which cells it could not settle: those are Unknown, or gone if one side removed them.
func (m Merge) Resolve() (unsettled []string) {
	b := m.Ours
	ours, _ := Open(b.plan, b.Text(), b.EvidenceFile()) // as it was, since b changes
	if b.table == nil || m.Theirs.table == nil {
		return []string{b.plan.Ledger + " has no table on one side; take the side that has one"}
	}
	clashes := b.table.Merge(m.Base.table, m.Theirs.table, sameClaim)
	for name, w := range m.Theirs.attempts {
		if own := b.attempts[name]; own == nil || !own.intact {
			b.attempts[name] = w
		}
	}
	b.hasEvidence = b.hasEvidence || m.Theirs.hasEvidence
	addresses := maps.Clone(ours.entries)
	maps.Copy(addresses, m.Theirs.entries)
	for at := range addresses {
		if !m.mergeEntry(at, ours.entries[at]) && !slices.Contains(clashes, at) {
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
		unsettled = append(unsettled, fmt.Sprintf("%s %s: %s on our side, and %s on theirs", row, column, ours.says(at), m.Theirs.says(at)))
		if _, found := b.cellAt(at); found {
			b.table.Set(row, column, Unknown.String())
			b.keepFailure(at, ours.entries[at], m.Theirs.entries[at])
		}
	}
	return unsettled
}

func sameClaim(a, b string) bool { return parseCell(a) == parseCell(b) }

// mergeEntry gives a cell the evidence of the side whose claim it now holds. It reports false if the sides wrote evidence
// for different claims, as when one renewed a deferral that the other promoted.
func (m Merge) mergeEntry(at table.Address, ours *entry) (settled bool) {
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
	return true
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

// says gives what one side claims of a cell. Its evidence tells where git has merged the table by itself.
func (b *Book) says(at table.Address) string {
	text, found := b.table.Cell(at)
	if e := b.entries[at]; e != nil && found {
		text = e.Cell
	} else if !found {
		return "removed"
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
