package ledger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger/table"
)

// findTable picks the ledger from a document's tables. It gives nil if there is none.
func (b *Book) findTable(text string) (*table.Table, error) {
	if i := strings.IndexByte(text, 0); i >= 0 {
		return nil, b.errorAt(1+strings.Count(text[:i], "\n"), "the ledger holds NUL bytes, as UTF-16 does; save it as UTF-8")
	}
	var best, rival *table.Table
	var bestRank []int
	table.Each(text, func(t *table.Table) {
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
		return nil, b.errorAt(rival.Header().Line,
			"this table and the one at line %d could both be the ledger; put the line %s above the right one only", best.Header().Line, table.Marker)
	}
	if line, err := best.Index(); err != nil {
		return nil, b.errorAt(line, "%v", err)
	}
	return best, nil
}

// rank says how much a table looks like this project's ledger; nil for not at all. A marker decides,
// then cells that read as claims, then the most behaviours as columns, then the most configured rows.
func (b *Book) rank(t *table.Table) []int {
	if t.Marked {
		return []int{1}
	}
	var columns, rows, cells, readable int
	header := t.Header().Cells
	for _, name := range header {
		if b.behaviours[table.Key(name)] != "" {
			columns++
		}
	}
	for _, row := range t.Rows() {
		if b.configurations[table.Key(row.Name)] != nil {
			rows++
		}
		for _, text := range row.Cells {
			cells++
			if parseCell(text).Claim != Unreadable {
				readable++
			}
		}
	}
	switch {
	case readable > 0 && readable*2 >= cells && (columns > 0 || rows > 0 && readable == cells && len(header) > 1):
		return []int{0, 1, columns, rows}
	case columns > 0 && (columns == len(b.behaviours) && readable > 0 || columns == len(header) && (cells == 0 || columns == len(b.behaviours))):
		return []int{0, 0, columns, rows}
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
