package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// table is a document cut open at one of its tables. Edits touch only the cells concerned.
type table struct {
	above, below      string
	marked            bool
	header, delimiter *line
	rows              []*line

	rowAt    map[string]*line // by key
	columnAt map[string]int   // by key
}

// newTable starts an empty table at the end of text.
func newTable(text string) *table {
	_, end, _ := cutLine(text)
	end = cmp.Or(end, "\n")
	switch {
	case strings.TrimPrefix(text, byteOrderMark) == "":
		text += "# Conformance status" + end
	case !strings.HasSuffix(text, end):
		text += end
	}
	return &table{
		above:     text + end,
		header:    &line{lead: "|", cells: []string{" Configuration "}, tail: "|", end: end},
		delimiter: &line{lead: "|", cells: []string{"---"}, tail: "|", end: end},
		rowAt:     map[string]*line{},
		columnAt:  map[string]int{},
	}
}

func (t *table) String() string {
	var out strings.Builder
	out.WriteString(t.above)
	t.header.writeTo(&out)
	t.delimiter.writeTo(&out)
	for _, row := range t.rows {
		row.writeTo(&out)
	}
	out.WriteString(t.below)
	return out.String()
}

// cell reports false where the table lacks the row or the column. A nil table lacks them all.
func (t *table) cell(at address) (Cell, bool) {
	if t == nil {
		return Cell{}, false
	}
	row, column := t.rowAt[at.row], t.columnAt[at.behaviour]
	if row == nil || column == 0 {
		return Cell{}, false
	}
	return parseCell(row.text(column)), true
}

// put writes a cell, adding its row and its column where they are absent.
func (t *table) put(rowName, behaviour string, cell Cell) {
	t.addColumn(behaviour)
	t.addRow(rowName)
	row, column := t.rowAt[key(rowName)], t.columnAt[key(behaviour)]
	if parseCell(row.text(column)) != cell {
		t.write(row, column, cell.String())
	}
}

// write keeps the cell's padding, or, in a column whose pipes line up, its width.
func (t *table) write(row *line, column int, text string) {
	row.extend(column + 1)
	left, right := " ", " "
	if old := row.cells[column]; strings.TrimSpace(old) != "" {
		left, right, _ = strings.Cut(old, strings.TrimSpace(old))
	}
	text = left + escape(text)
	if width := utf8.RuneCountInString(t.header.cells[column]); width == len(t.delimiter.cells[column]) && right != "" {
		right = strings.Repeat(" ", max(1, width-utf8.RuneCountInString(text)))
	}
	row.cells[column] = text + right
}

// addColumn appends a column of Unknown cells, unless it is there.
func (t *table) addColumn(behaviour string) bool {
	if t.columnAt[key(behaviour)] != 0 {
		return false
	}
	column := len(t.header.cells)
	t.columnAt[key(behaviour)] = column
	t.header.cells = append(t.header.cells, " "+escape(behaviour)+" ")
	t.delimiter.cells = append(t.delimiter.cells, t.delimiter.cells[column-1])
	for _, row := range t.rows {
		row.extend(column)
		row.cells = slices.Insert(row.cells, column, " Unknown ")
	}
	return true
}

// addRow appends a row of Unknown cells, unless it is there.
func (t *table) addRow(name string) bool {
	if t.rowAt[key(name)] != nil {
		return false
	}
	last := t.last()
	row := &line{lead: cmp.Or(t.header.lead, "|"), tail: strings.TrimSpace(t.header.tail), end: last.end}
	last.end = cmp.Or(last.end, t.header.end)
	t.write(row, 0, name)
	for column := 1; column < len(t.header.cells); column++ {
		t.write(row, column, Unknown.String())
	}
	t.rows = append(t.rows, row)
	t.rowAt[key(name)] = row
	return true
}

func (t *table) removeRow(row *line) {
	i := slices.Index(t.rows, row)
	t.rows = slices.Delete(t.rows, i, i+1)
	if i < len(t.rows) {
		t.rows[i].before = row.before + t.rows[i].before
	} else {
		t.below = row.before + t.below
	}
	delete(t.rowAt, key(row.text(0)))
}

func (t *table) renameRow(row *line, name string) {
	delete(t.rowAt, key(row.text(0)))
	t.write(row, 0, name)
	t.rowAt[key(name)] = row
}

func (t *table) last() *line {
	if len(t.rows) == 0 {
		return t.delimiter
	}
	return t.rows[len(t.rows)-1]
}

func (t *table) clone() *table {
	copyOf := func(l *line) *line {
		c := *l
		c.cells = slices.Clone(l.cells)
		return &c
	}
	c := &table{
		above: t.above, below: t.below, header: copyOf(t.header), delimiter: copyOf(t.delimiter),
		rowAt: make(map[string]*line, len(t.rows)), columnAt: maps.Clone(t.columnAt),
	}
	for _, row := range t.rows {
		row = copyOf(row)
		c.rows = append(c.rows, row)
		c.rowAt[key(row.text(0))] = row
	}
	return c
}
