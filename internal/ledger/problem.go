package ledger

import (
	"fmt"

	"github.com/confrun/confrun/internal/ledger/table"
)

// Severity is how much a Problem counts. The zero value is Failure.
type Severity int

// The severities.
const (
	Failure Severity = iota
	// Doubt is a warning that fails a strict audit.
	Doubt
	// Remark is a warning that never fails one.
	Remark
)

// Problem is something wrong with the ledger or its evidence.
type Problem struct {
	Severity  Severity `json:"-"`
	File      string   `json:"file"`
	Line      int      `json:"line,omitempty"`
	Row       string   `json:"row,omitempty"`
	Behaviour string   `json:"behaviour,omitempty"`
	Message   string   `json:"message"`
}

// String gives the problem on one line.
func (p Problem) String() string {
	where := p.File
	if p.Line > 0 {
		where += fmt.Sprintf(":%d", p.Line)
	}
	if p.Row != "" {
		where += ": " + p.Row + " " + p.Behaviour
	}
	return table.Squeeze(where + ": " + p.Message)
}

// place is a cell as the ledger names it.
type place struct {
	row, behaviour string
	line           int
}

func (b *Book) problemAt(at place, severity Severity, message string) Problem {
	return Problem{Severity: severity, File: b.plan.Ledger, Line: at.line, Row: at.row, Behaviour: at.behaviour, Message: message}
}

func (b *Book) noTable() Problem {
	if b.text == "" {
		return Problem{File: b.plan.Ledger, Message: "there is no ledger; `confrun ledger add` starts one, and `ledger` in the config names another file"}
	}
	return Problem{File: b.plan.Ledger, Message: "no table outside code and comments has the config's behaviours as columns and claims as cells; " +
		"put the line " + table.Marker + " above yours, or start one with `confrun ledger add`"}
}

// eachCell visits the table's cells, row by row. As in Markdown, a row that stops short has empty cells.
func (b *Book) eachCell(visit func(place, Cell)) {
	columns := b.table.Header().Cells
	for _, row := range b.table.Rows() {
		for i, column := range columns {
			text := ""
			if i < len(row.Cells) {
				text = row.Cells[i]
			}
			visit(place{row.Name, column, row.Line}, parseCell(text))
		}
	}
}
