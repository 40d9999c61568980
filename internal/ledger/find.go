package ledger

import (
	"fmt"
	"slices"
	"strings"
)

// maxCells bounds rows times columns, which short rows could otherwise make huge in a small file.
const maxCells = 250_000

// findTable picks the ledger from a document's tables. It gives nil if there is none.
func (b *Book) findTable(text string) (*table, error) {
	if i := strings.IndexByte(text, 0); i >= 0 {
		return nil, b.errorAt(1+strings.Count(text[:i], "\n"), "the ledger holds NUL bytes, as UTF-16 does; save it as UTF-8")
	}
	var best, rival *table
	var bestRank []int
	eachTable(text, func(t *table) {
		rank := b.rank(t)
		if rank == nil {
			return
		}
		switch order := slices.Compare(rank, bestRank); {
		case order > 0:
			best, rival, bestRank = t, nil, rank
		case order == 0:
			rival = t
		}
	})
	switch {
	case best == nil:
		return nil, nil
	case rival != nil:
		return nil, b.errorAt(rival.header.number,
			"this table and the one at line %d could both be the ledger; put the line %s above the right one only", best.header.number, marker)
	case len(best.rows)*len(best.header.cells) > maxCells:
		return nil, b.errorAt(best.header.number, "the table has more than the limit of %d cells; split it between configs", maxCells)
	case len(best.delimiter.cells) != len(best.header.cells):
		return nil, b.errorAt(best.delimiter.number, "this line has %d cells and the header has %d; Markdown needs as many in each",
			len(best.delimiter.cells), len(best.header.cells))
	}
	return best, b.index(best)
}

// rank says how much a table looks like this project's ledger; nil for not at all. A marker decides,
// then cells that read as claims, then the most behaviours as columns, then the most configured rows.
func (b *Book) rank(t *table) []int {
	if t.marked {
		return []int{1}
	}
	var columns, rows, cells, readable int
	for i := 1; i < len(t.header.cells); i++ {
		if b.behaviours[key(t.header.text(i))] != "" {
			columns++
		}
	}
	for _, row := range t.rows {
		if b.configurations[key(row.text(0))] != nil {
			rows++
		}
		for i := 1; i < len(row.cells); i++ {
			cells++
			if parseCell(row.text(i)).Claim != Unreadable {
				readable++
			}
		}
	}
	switch {
	case readable > 0 && readable*2 >= cells && (columns > 0 || rows > 0 && readable == cells && len(t.header.cells) > 2):
		return []int{0, 1, columns, rows}
	case columns > 0 && (columns == len(b.behaviours) && readable > 0 || columns == len(t.header.cells)-1 && (cells == 0 || columns == len(b.behaviours))):
		return []int{0, 0, columns, rows}
	}
	return nil
}

// index makes the table's cells addressable by name, which a name used twice would not be.
func (b *Book) index(t *table) error {
	t.columnAt, t.rowAt = map[string]int{}, make(map[string]*line, len(t.rows))
	for i := 1; i < len(t.header.cells); i++ {
		name := t.header.text(i)
		if _, twice := t.columnAt[key(name)]; twice {
			return b.errorAt(t.header.number, "the column %s is there twice; keep one", quoted(name))
		}
		t.columnAt[key(name)] = i
	}
	for _, row := range t.rows {
		name := row.text(0)
		if first := t.rowAt[key(name)]; first != nil {
			return b.errorAt(row.number, "the row %s is at line %d too; keep one", quoted(name), first.number)
		}
		t.rowAt[key(name)] = row
	}
	return nil
}

// quoted gives users' text for a message: bounded, and with nothing that a terminal would act on.
func quoted(text string) string {
	if runes := []rune(text); len(runes) > 80 {
		text = string(runes[:80]) + "…"
	}
	return fmt.Sprintf("%q", text)
}
