// Package table reads and edits one table in a Markdown document, and keeps every other byte as it is.
package table

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// blank is what a new cell reads.
const blank = "Unknown"

// Table is a document cut open at one of its tables. Edits touch only the cells concerned.
type Table struct {
	Above, below      string // the rest of the document
	Marked            bool   // Marker stands above it
	header, delimiter *line
	rows              []*line

	rowAt    map[string]*line // by key
	columnAt map[string]int   // by key
}

// New starts an empty table at the end of text.
func New(text string) *Table {
	_, end, _ := cutLine(text)
	end = cmp.Or(end, "\n")
	switch {
	case strings.TrimPrefix(text, byteOrderMark) == "":
		text += "# Conformance status" + end
	case !strings.HasSuffix(text, end):
		text += end
	}
	return &Table{
		Above:     text + end,
		header:    &line{lead: "|", cells: []string{" Configuration "}, tail: "|", end: end},
		delimiter: &line{lead: "|", cells: []string{"---"}, tail: "|", end: end},
		rowAt:     map[string]*line{},
		columnAt:  map[string]int{},
	}
}

// String gives the whole document.
func (t *Table) String() string {
	var out strings.Builder
	out.WriteString(t.Above)
	t.header.writeTo(&out)
	t.delimiter.writeTo(&out)
	for _, row := range t.rows {
		row.writeTo(&out)
	}
	out.WriteString(t.below)
	return out.String()
}

// Address names a cell by the keys of its row and column.
type Address struct{ Row, Column string }

// At gives the address of a cell.
func At(row, column string) Address { return Address{Key(row), Key(column)} }

// Cell gives a cell's plain text, and reports false where the table lacks the row or the column. A nil table
// lacks them all.
func (t *Table) Cell(at Address) (string, bool) {
	if t == nil || t.rowAt[at.Row] == nil || t.columnAt[at.Column] == 0 {
		return "", false
	}
	return t.rowAt[at.Row].text(t.columnAt[at.Column]), true
}

// Set writes a cell, adding its row and its column where they are absent.
func (t *Table) Set(row, column, text string) {
	t.AddColumn(column)
	t.AddRow(row)
	t.write(t.rowAt[Key(row)], t.columnAt[Key(column)], text)
}

// write keeps the cell's padding, or, in a column whose pipes line up, its width.
func (t *Table) write(row *line, column int, text string) {
	row.extend(column + 1)
	left, right := " ", " "
	if old := row.cells[column]; strings.TrimSpace(old) != "" {
		left, right, _ = strings.Cut(old, strings.TrimSpace(old))
	}
	text = left + Escape(text)
	if width := utf8.RuneCountInString(t.header.cells[column]); width == len(t.delimiter.cells[column]) && right != "" {
		right = strings.Repeat(" ", max(1, width-utf8.RuneCountInString(text)))
	}
	row.cells[column] = text + right
}

// AddColumn appends a column of Unknown cells, unless it is there.
func (t *Table) AddColumn(name string) bool {
	if t.columnAt[Key(name)] != 0 {
		return false
	}
	column := len(t.header.cells)
	t.columnAt[Key(name)] = column
	t.header.cells = append(t.header.cells, " "+Escape(name)+" ")
	t.delimiter.cells = append(t.delimiter.cells, t.delimiter.cells[column-1])
	for _, row := range t.rows {
		row.extend(column)
		row.cells = slices.Insert(row.cells, column, " "+blank+" ")
	}
	return true
}

// AddRow appends a row of Unknown cells, unless it is there.
func (t *Table) AddRow(name string) bool {
	if t.rowAt[Key(name)] != nil {
		return false
	}
	last := t.last()
	row := &line{lead: cmp.Or(t.header.lead, "|"), tail: strings.TrimSpace(t.header.tail), end: last.end}
	last.end = cmp.Or(last.end, t.header.end)
	t.write(row, 0, name)
	for column := 1; column < len(t.header.cells); column++ {
		t.write(row, column, blank)
	}
	t.rows = append(t.rows, row)
	t.rowAt[Key(name)] = row
	return true
}

// RemoveRow removes a row that the table has.
func (t *Table) RemoveRow(name string) {
	row := t.rowAt[Key(name)]
	i := slices.Index(t.rows, row)
	t.rows = slices.Delete(t.rows, i, i+1)
	if i < len(t.rows) {
		t.rows[i].before = row.before + t.rows[i].before
	} else {
		t.below = row.before + t.below
	}
	delete(t.rowAt, Key(name))
}

// RemoveColumn removes a column that the table has.
func (t *Table) RemoveColumn(name string) {
	column := t.columnAt[Key(name)]
	for _, l := range append([]*line{t.header, t.delimiter}, t.rows...) {
		if column < len(l.cells) {
			l.cells = slices.Delete(l.cells, column, column+1)
		}
	}
	delete(t.columnAt, Key(name))
	for key, at := range t.columnAt {
		if at > column {
			t.columnAt[key]--
		}
	}
}

// RenameRow renames a row that the table has.
func (t *Table) RenameRow(from, name string) {
	row := t.rowAt[Key(from)]
	delete(t.rowAt, Key(from))
	if row.text(0) != name {
		t.write(row, 0, name)
	}
	t.rowAt[Key(name)] = row
}

func (t *Table) last() *line {
	if len(t.rows) == 0 {
		return t.delimiter
	}
	return t.rows[len(t.rows)-1]
}
