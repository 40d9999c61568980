package ledger

import (
	"slices"
	"strings"
)

// CellList gathers what there is to say of cells, row by row. Cells of a row that have the same to say share a line.
type CellList struct {
	Cells int
	lines []listLine
}

type listLine struct {
	row, says  string
	behaviours []string
}

// Add takes one cell.
func (l *CellList) Add(row, behaviour, says string) {
	l.Cells++
	for i, line := range slices.Backward(l.lines) {
		if line.row != row {
			break
		}
		if line.says == says {
			l.lines[i].behaviours = append(l.lines[i].behaviours, behaviour)
			return
		}
	}
	l.lines = append(l.lines, listLine{row, says, []string{behaviour}})
}

// Lines gives each as "row behaviours: what there is to say".
func (l *CellList) Lines() (lines []string) {
	for _, line := range l.lines {
		lines = append(lines, strings.TrimSuffix(strings.TrimSpace(line.row+" "+strings.Join(line.behaviours, " "))+": "+line.says, ": "))
	}
	return lines
}
