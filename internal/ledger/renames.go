package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

// rename says what one side of a merge has made of a row.
type rename struct {
	to      *configuration // as Ours has it, so that two can be compared
	guessed bool
}

// followRenames repeats each side's `rename-row` in the books that lack it, so that a row has one name in all three.
// It gives the entries that it had to move to merge them, but that may not stand in their new row, and the cells
// that a side changed under a name that is only guessed to be their old one.
func (m Merge) followRenames() (doubted map[*entry]bool, clashes []table.Address) {
	books := []*Book{m.Base, m.Ours, m.Theirs}
	shown, all := make([]map[string]rename, len(books)), map[string]rename{}
	asWritten := map[string]bool{} // by seal
	for i, b := range books {
		shown[i] = m.renamesShownBy(b)
		maps.Copy(all, shown[i])
		for _, e := range b.entries {
			asWritten[e.Seal] = true
		}
	}
	m.guessRenames(all, m.Ours, m.Theirs)
	m.guessRenames(all, m.Theirs, m.Ours)
	// A name that is still in the config may have passed to another row, so there a book goes by its own evidence.
	maps.DeleteFunc(all, func(row string, r rename) bool { c := m.Ours.configurations[row]; return c != nil && c != r.to })

	for row, r := range all {
		for behaviour := range r.to.units {
			was, _ := m.Base.table.Cell(table.At(row, behaviour))
			for _, side := range books[1:] {
				if is, found := side.table.Cell(table.At(row, behaviour)); r.guessed && found && !side.HasRow(r.to.row) && !sameClaim(is, was) {
					clashes = append(clashes, table.At(r.to.row, behaviour))
				}
			}
		}
	}
	doubted = map[*entry]bool{}
	for i, b := range books {
		maps.Copy(shown[i], all)
		for old, moved := range b.follow(shown[i], b == m.Base) {
			r := shown[i][old.address().Row]
			_, err := b.rebind(old, r.to, m.Newest)
			doubted[moved] = moved == old || !asWritten[moved.Seal] && (r.guessed || err != nil)
		}
	}
	return doubted, clashes
}

// renamesShownBy finds, by their keys, the book's rows whose configuration now has another row or another id.
func (m Merge) renamesShownBy(b *Book) map[string]rename {
	owners := map[string]*configuration{} // by the key of an id, past or present
	for _, side := range []*Book{m.Ours, m.Theirs} {
		for at, e := range side.entries {
			if c := m.Ours.configurations[at.Row]; c != nil && c.id == e.Configuration && e.RanAs != "" {
				owners[table.Key(e.RanAs)] = c
			}
		}
	}
	for _, c := range m.Ours.configurations {
		owners[table.Key(c.id)] = c
	}
	renames := map[string]rename{}
	for at, e := range b.entries {
		c := cmp.Or(owners[table.Key(e.Configuration)], owners[table.Key(e.RanAs)])
		if m.hasRenamed(at.Row, c) && !e.isOf(c) {
			renames[at.Row] = rename{to: c}
		}
	}
	return renames
}

// hasRenamed reports whether one side has the configuration's row in place of the given one.
func (m Merge) hasRenamed(row string, c *configuration) bool {
	return c != nil && slices.ContainsFunc([]*Book{m.Ours, m.Theirs}, func(side *Book) bool {
		return side.HasRow(c.row) && (!side.HasRow(row) || m.Ours.configurations[row] != nil)
	})
}

// guessRenames adds the renamings that no evidence shows, because it is inherited or was renewed since. A renamed
// row keeps its place, but so may one that replaces it.
func (m Merge) guessRenames(renames map[string]rename, side, other *Book) {
	taken := map[*configuration]bool{}
	for _, r := range renames {
		taken[r.to] = true
	}
	rows, place, next := side.Rows(), map[string]int{}, 0
	for i, name := range rows {
		place[table.Key(name)] = i
	}
	for _, name := range m.Base.Rows() {
		row := table.Key(name)
		c := m.Ours.configurations[row]
		switch {
		case renames[row].to != nil:
		case c != nil && m.Base.hasEntry(c, false) && !m.Base.hasEntry(c, true) && side.hasEntry(c, true):
			renames[row] = rename{to: c, guessed: true}
		case c == nil && !side.HasRow(row) && other.HasRow(row) && next < len(rows) && !m.Base.HasRow(rows[next]):
			if c = m.Ours.configurations[table.Key(rows[next])]; c != nil && !taken[c] {
				renames[row] = rename{to: c, guessed: true}
			}
		}
		if to := renames[row].to; to != nil {
			row = table.Key(to.row)
		}
		if i, found := place[row]; found {
			next = i + 1
		}
	}
}

// hasEntry reports whether a configuration's row has evidence that is its own, or else another's.
func (b *Book) hasEntry(c *configuration, own bool) bool {
	for behaviour := range c.units {
		if e := b.entries[table.At(c.row, behaviour)]; e != nil && e.isOf(c) == own {
			return true
		}
	}
	return false
}

func (e *entry) isOf(c *configuration) bool {
	return table.Key(e.Row) == table.Key(c.row) && (e.Inherited || e.Configuration == c.id)
}

// follow renames rows all at once, since one may take another's name. It gives each entry that moved with what it
// became, which is itself if it cannot be sealed again. The table may be one that git has merged, and so be ahead.
func (b *Book) follow(renames map[string]rename, isAncestor bool) map[*entry]*entry {
	const aside = " (renamed)"
	rows := map[string]bool{}
	names := slices.DeleteFunc(b.Rows(), func(name string) bool {
		to := renames[table.Key(name)].to
		return to == nil || table.Key(to.row) == table.Key(name)
	})
	for _, name := range names {
		b.table.RenameRow(name, name+aside)
	}
	for _, name := range names {
		to := renames[table.Key(name)].to.row
		if b.HasRow(to) && !b.isUnused(to) {
			delete(renames, table.Key(name))
			to = name
		} else if b.HasRow(to) {
			b.table.RemoveRow(to)
		}
		b.table.RenameRow(name+aside, to)
		rows[table.Key(name)] = true
	}

	moved := map[*entry]*entry{}
	for at, e := range b.entries {
		if r, found := renames[at.Row]; found && !e.isOf(r.to) {
			renamed, _ := b.rebind(e, r.to, func(plan.Unit, string) *attempt.Record { return nil })
			moved[e] = cmp.Or(renamed, e)
			delete(b.entries, at)
		}
	}
	for old, e := range moved {
		// Evidence that git has merged can hold the cell under both names. Each side then takes its own.
		switch at := table.At(renames[old.address().Row].to.row, e.Behaviour); {
		case b.entries[at] != nil && isAncestor:
			delete(b.entries, at)
		case b.entries[at] == nil || rows[old.address().Row]:
			b.entries[at] = e
		}
	}
	return moved
}
