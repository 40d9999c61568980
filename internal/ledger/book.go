package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/plan"
)

// Book is a ledger with its evidence, as one plan sees them.
type Book struct {
	plan           *plan.Plan
	configurations map[string]*configuration // by the key of their row
	behaviours     map[string]string         // ids by key

	text  string       // as it was read
	table *table.Table // nil while the text has none

	entries     map[table.Address]*entry
	attempts    map[string]*witness // by digest
	opened      []*entry            // the entries as they were read
	withGrounds func() []*entry     // those of opened that rest on a failure or a block
	hasEvidence bool
}

// configuration is a row as the config has it.
type configuration struct {
	id    string // transport/configuration
	row   string
	units map[string]plan.Unit // by the key of each behaviour
}

// ConfigurationID gives the "transport/configuration" of a unit.
func ConfigurationID(unit plan.Unit) string {
	return unit.Transport.Name + "/" + unit.Configuration.Name
}

// Open reads a ledger and its evidence. Either is nil where there is no such file. An error is a
// *plan.Error.
func Open(p *plan.Plan, text, evidence []byte) (*Book, error) {
	b := &Book{
		plan: p, text: string(text), hasEvidence: evidence != nil,
		configurations: map[string]*configuration{}, behaviours: map[string]string{},
		entries: map[table.Address]*entry{}, attempts: map[string]*witness{},
	}
	b.withGrounds = sync.OnceValue(func() []*entry {
		return slices.DeleteFunc(slices.Clone(b.opened), func(e *entry) bool { return e.Ground == "" })
	})
	if err := cmp.Or(b.readPlan(), conflictError(p.Ledger, text), conflictError(p.Evidence, evidence)); err != nil {
		return nil, err
	}
	var err error
	if b.table, err = b.findTable(b.text); err != nil {
		return nil, err
	}
	if b.hasEvidence {
		if err := b.readEvidence(evidence); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *Book) readPlan() error {
	for _, unit := range plan.WithCells(b.plan.Units) {
		id, row := ConfigurationID(unit), unit.Configuration.Row
		c := b.configurations[table.Key(row)]
		if c == nil {
			c = &configuration{id: id, row: row, units: map[string]plan.Unit{}}
			b.configurations[table.Key(row)] = c
		}
		if c.id != id {
			return b.errorAt(0, "%s and %s would share the row %s; give one of them another `row`", c.id, id, quoted(row))
		}
		for _, behaviour := range unit.Behaviours {
			c.units[table.Key(behaviour.ID)] = unit
			b.behaviours[table.Key(behaviour.ID)] = behaviour.ID
		}
	}
	return nil
}

func (b *Book) errorAt(line int, format string, args ...any) error {
	return &plan.Error{File: b.plan.Ledger, Line: max(line, 1), Message: fmt.Sprintf(format, args...)}
}

// Cell gives what the ledger claims of a unit's behaviour: Unknown where it has no such cell.
func (b *Book) Cell(unit plan.Unit, behaviour string) Cell {
	if unit.Rest != nil {
		return Cell{}
	}
	return b.CellAt(unit.Configuration.Row, behaviour)
}

// CellAt is Cell for a row that may have no configuration.
func (b *Book) CellAt(row, behaviour string) Cell {
	cell, _ := b.cellAt(table.At(row, behaviour))
	return cell
}

// cellAt reports false where the ledger lacks the row or the column.
func (b *Book) cellAt(at table.Address) (Cell, bool) {
	if text, found := b.table.Cell(at); found {
		return parseCell(text), true
	}
	return Cell{}, false
}

// put leaves a cell that already says the same as it was typed.
func put(t *table.Table, row, behaviour string, cell Cell) {
	if text, found := t.Cell(table.At(row, behaviour)); !found || parseCell(text) != cell {
		t.Set(row, behaviour, cell.String())
	}
}

// Rows lists the names of the ledger's rows.
func (b *Book) Rows() (names []string) {
	for _, row := range b.table.Rows() {
		names = append(names, row.Name)
	}
	return names
}

// UndeclaredRows lists the `(not yet declared)` rows: transports that have no suite yet.
func (b *Book) UndeclaredRows() []string {
	return slices.DeleteFunc(b.Rows(), func(row string) bool { return !b.isUndeclared(row) })
}

func (b *Book) isUndeclared(row string) bool {
	return strings.HasSuffix(table.Key(row), "(not yet declared)") && b.configurations[table.Key(row)] == nil
}

// WithPass gives a copy of the ledger's text in which the units' cells read Pass, for suites that
// generate their skips from it. The Book itself does not change.
func (b *Book) WithPass(units []plan.Unit) []byte {
	t := b.copyOfTable()
	for _, unit := range plan.WithCells(units) {
		for _, behaviour := range unit.Behaviours {
			put(t, unit.Configuration.Row, behaviour.ID, Cell{Claim: Pass})
		}
	}
	return []byte(t.String())
}

// copyOfTable gives the table as it now reads, or where there is none, one of Unknown cells for the whole plan.
func (b *Book) copyOfTable() *table.Table {
	t, _ := b.findTable(string(b.Text()))
	if t == nil {
		t = table.New(b.text)
		b.complete(t)
	}
	return t
}

// complete adds the plan's columns and rows that the table lacks, and names them.
func (b *Book) complete(t *table.Table) (rows, columns []string) {
	for _, class := range b.plan.Classes {
		for _, behaviour := range class.Behaviours {
			if t.AddColumn(behaviour.ID) {
				columns = append(columns, behaviour.ID)
			}
		}
	}
	for _, unit := range plan.WithCells(b.plan.Units) {
		if t.AddRow(unit.Configuration.Row) {
			rows = append(rows, unit.Configuration.Row)
		}
	}
	return rows, columns
}

// Text gives the ledger as it now reads. It is empty if there was no file and nothing has changed.
func (b *Book) Text() []byte {
	if b.table == nil {
		return []byte(b.text)
	}
	return []byte(b.table.String())
}

// CheckText makes sure that the table would be found again in Text. It would not be after a code
// fence that is never closed, or beside another table that it has come to resemble.
func (b *Book) CheckText() error {
	if b.table == nil {
		return nil
	}
	found, err := b.findTable(b.table.String())
	if err == nil && (found == nil || found.Above != b.table.Above || len(found.Rows()) != len(b.table.Rows())) {
		return b.errorAt(0, "the table would not be found again after this change; close any open code fence or comment, and put the line %s above it", table.Marker)
	}
	return err
}
