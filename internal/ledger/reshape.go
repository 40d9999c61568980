package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
)

// AddMissing gives the ledger each of the config's rows and columns that it lacks, all Unknown, and
// names them.
func (b *Book) AddMissing() (rows, columns []string) {
	if b.table == nil {
		b.table = table.New(b.text)
	}
	return b.complete(b.table)
}

// AddUndeclared adds the row of a transport that has no suite yet. It gives the row's name, and
// reports whether it is new.
func (b *Book) AddUndeclared(transport string) (row string, added bool) {
	if b.table == nil {
		b.table = b.copyOfTable()
	}
	row = table.Squeeze(transport) + " / (not yet declared)"
	return row, b.table.AddRow(row)
}

// HasRow reports whether the ledger has the row.
func (b *Book) HasRow(name string) bool { return b.table.HasRow(name) }

// RowOf gives the config's name for a row, given that name or its transport/configuration.
func (b *Book) RowOf(name string) (row string, found bool) {
	if c := b.configurations[table.Key(name)]; c != nil {
		return c.row, true
	}
	return b.rowOfID(name)
}

func (b *Book) rowOfID(id string) (row string, found bool) {
	for _, c := range b.configurations {
		if strings.EqualFold(c.id, id) {
			return c.row, true
		}
	}
	return "", false
}

// RenameRow gives a row, with its evidence, the name that the config now has for it. The two names
// are the same where only the transport or configuration behind the row was renamed.
func (b *Book) RenameRow(from, to string, newest Newest) error {
	if !b.HasRow(from) || b.configurations[table.Key(to)] == nil {
		return errors.New("the old name must be a row of the ledger, and the new one a row of the config")
	}
	target, occupied := b.configurations[table.Key(to)], b.HasRow(to) && table.Key(to) != table.Key(from)
	if c := b.configurations[table.Key(from)]; c != nil && c != target {
		return fmt.Errorf("%s is still the row of %s, and its claims say nothing of %s", quoted(from), c.id, target.id)
	}
	if occupied && !b.isUnused(to) {
		return fmt.Errorf("the row %s has claims or notes of its own, which would be lost", quoted(to))
	}

	moved := map[*entry]*entry{}
	for at, e := range b.entries {
		if at.Row != table.Key(from) {
			continue
		}
		renamed, err := b.rebind(e, target, newest)
		if err != nil {
			return fmt.Errorf("%s: %w", quoted(e.Behaviour), err)
		}
		moved[e] = renamed
	}
	for e, renamed := range moved {
		delete(b.entries, e.address())
		b.entries[renamed.address()] = renamed
	}
	if occupied {
		b.table.RemoveRow(to)
	}
	b.table.RenameRow(from, target.row)
	return nil
}

func (b *Book) isUnused(row string) bool {
	return !slices.ContainsFunc(b.table.Header().Cells, func(behaviour string) bool {
		return b.CellAt(row, behaviour) != (Cell{}) || b.entries[table.At(row, behaviour)] != nil
	})
}

// rebind seals an entry for another row, unless that would launder it.
func (b *Book) rebind(old *entry, target *configuration, newest Newest) (*entry, error) {
	if _, err := b.witnesses(old); err != nil {
		return nil, err
	}
	e := *old
	e.Row = target.row
	if e.Inherited {
		return e.sealed(), b.vetInherited(e.Row, e.Behaviour, parseCell(e.Cell), newest)
	}
	if owner, _ := b.rowOfID(e.Configuration); owner != "" && owner != target.row {
		return nil, fmt.Errorf("its evidence is from %s, which is still in the config, and says nothing of %s", e.Configuration, target.id)
	}
	if unit, found := target.units[table.Key(e.Behaviour)]; found && e.Configuration != target.id {
		if err := vetMoved(&e, newest(unit, b.behaviours[table.Key(e.Behaviour)])); err != nil {
			return nil, fmt.Errorf("%s %w, so it is not %s under a new name; run it again, or earn its claims anew", target.id, err, e.Configuration)
		}
	}
	e.RanAs, e.Configuration = cmp.Or(e.RanAs, e.Configuration), target.id
	if e.RanAs == e.Configuration {
		e.RanAs = ""
	}
	return e.sealed(), nil
}

// vetMoved compares a claim with the newest attempt of the configuration that it is to move to.
func vetMoved(e *entry, newest *attempt.Record) error {
	cell := parseCell(e.Cell)
	if newest == nil || !cell.Claims() {
		return nil
	}
	switch seen := verdict.Observe(newest, e.Behaviour); {
	case seen.Cause == verdict.Blocked && e.Ground == verdict.GroundBlocked:
	case seen.Cause == verdict.Unsettled && cell.Claim == NotApplicable:
	case seen.Kind == verdict.Unproven:
		return fmt.Errorf("had no result in its newest attempt (%s)", seen.Cause)
	case seen.Kind != verdict.Passed && cell.Claim != Deferred:
		return errors.New("failed in its newest attempt")
	}
	return nil
}

// DropRemovedColumns drops each column that is no behaviour of the config, and names them. It keeps one that
// holds any text but claims, since that may be somebody's notes.
func (b *Book) DropRemovedColumns() (dropped []string) {
	keep := map[string]bool{}
	b.eachCell(func(at place, cell Cell) {
		keep[at.behaviour] = keep[at.behaviour] || cell.Claim == Unreadable && cell.Note != ""
	})
	for _, column := range b.table.Header().Cells {
		if b.behaviours[table.Key(column)] == "" && !keep[column] && len(b.table.Header().Cells) > 1 {
			b.table.RemoveColumn(column)
			dropped = append(dropped, column)
		}
	}
	return dropped
}

// Prune drops the claims that the evidence holds and the ledger no longer makes, and counts them. A
// failure stays on record, as for a withdrawn Pass, so that no emulator or lucky run overrides it.
func (b *Book) Prune() (dropped int) {
	for at, e := range b.entries {
		cell, found := b.cellAt(at)
		if found && cell.Claim != Unknown {
			continue
		}
		if _, err := b.verify(e, cell); found && err == nil {
			continue
		}
		dropped++
		b.keepFailure(at, e)
		if heir, renamed := b.cellOfSameTests(at, e); renamed && b.entries[heir] == nil {
			b.keepFailure(heir, e)
		}
	}
	return dropped
}

// cellOfSameTests follows a failure whose column has gone to the behaviour that now has the very tests that failed.
func (b *Book) cellOfSameTests(at table.Address, e *entry) (heir table.Address, renamed bool) {
	c := b.configurations[at.Row]
	if _, found := b.cellAt(at); found || c == nil || !e.showsFailure() {
		return heir, false
	}
	records, _ := b.witnesses(e)
	for _, r := range records {
		failed := slices.IndexFunc(r.Checks, func(check attempt.Check) bool { return check.Behaviour == e.behaviourInAttempts() })
		for _, unit := range c.units {
			if checks := (verdict.Heir{Unit: unit}).Inherit(r).Checks; failed >= 0 && checks[failed].Behaviour != "" {
				heir = table.At(c.row, checks[failed].Behaviour)
				_, renamed = b.cellAt(heir)
				return heir, renamed
			}
		}
	}
	return heir, false
}

func (e *entry) showsFailure() bool {
	return e != nil && e.Ground != "" && e.Ground != verdict.GroundBlocked
}

// keepFailure drops the evidence of a cell that claims nothing, but for a failure that the entry shows.
func (b *Book) keepFailure(at table.Address, e *entry) {
	delete(b.entries, at)
	cell, found := b.cellAt(at)
	if _, err := b.witnesses(e); !found || !e.showsFailure() || err != nil {
		return
	}
	memory := b.memoryOf(e, at)
	if _, err := b.verify(memory, cell); err == nil {
		b.entries[at] = memory
	}
}

// memoryOf gives the entry with which an Unknown cell of the same row remembers the failure in an intact entry.
func (b *Book) memoryOf(e *entry, at table.Address) *entry {
	memory := *e
	memory.Cell, memory.Since, memory.Statements = Unknown.String(), "", Statements{}
	if e.address().Column != at.Column {
		memory.Behaviour, memory.BehaviourWas = b.behaviours[at.Column], e.behaviourInAttempts()
	}
	return memory.sealed()
}
