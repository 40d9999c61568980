package table

import "fmt"

// maxCells bounds rows times columns, which short rows could otherwise make huge in a small file.
const maxCells = 250_000

// Row is one line of a table, as plain text.
type Row struct {
	Name  string
	Line  int      // in the file as it was read; 0 for a row added since
	Cells []string // those that follow the name, as far as the line goes
}

func (l *line) asRow() Row {
	row := Row{Name: l.text(0), Line: l.number}
	for i := 1; i < len(l.cells); i++ {
		row.Cells = append(row.Cells, l.text(i))
	}
	return row
}

// Header gives the line whose cells name the columns.
func (t *Table) Header() Row { return t.header.asRow() }

// Rows lists the lines beneath the header. A nil table has none.
func (t *Table) Rows() (rows []Row) {
	if t != nil {
		for _, l := range t.rows {
			rows = append(rows, l.asRow())
		}
	}
	return rows
}

// HasRow reports whether the table has the row.
func (t *Table) HasRow(name string) bool { return t != nil && t.rowAt[Key(name)] != nil }

// Index makes the cells addressable by name, or says at which line something prevents that.
func (t *Table) Index() (atLine int, err error) {
	switch {
	case len(t.rows)*len(t.header.cells) > maxCells:
		return t.header.number, fmt.Errorf("the table has more than the limit of %d cells; split it between configs", maxCells)
	case len(t.delimiter.cells) != len(t.header.cells):
		return t.delimiter.number, fmt.Errorf("this line has %d cells and the header has %d; Markdown needs as many in each",
			len(t.delimiter.cells), len(t.header.cells))
	}
	t.columnAt, t.rowAt = map[string]int{}, make(map[string]*line, len(t.rows))
	for i, name := range t.Header().Cells {
		if t.columnAt[Key(name)] != 0 {
			return t.header.number, fmt.Errorf("the column %.80q is there twice; keep one", name)
		}
		t.columnAt[Key(name)] = i + 1
	}
	for _, row := range t.rows {
		name := row.text(0)
		if first := t.rowAt[Key(name)]; first != nil {
			return row.number, fmt.Errorf("the row %.80q is at line %d too; keep one", name, first.number)
		}
		t.rowAt[Key(name)] = row
	}
	return 0, nil
}
