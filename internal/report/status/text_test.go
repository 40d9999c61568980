package status

import (
	"regexp"
	"slices"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/dev/testproject"
)

func TestStatusOfEachKindOfCell(t *testing.T) {
	p := testproject.Showcase(t)
	text := must(Matrix(p, p.Plan.Units)).Text(Style{})
	testenv.Golden(t, "status", regexp.MustCompile(`\d+ days? old`).ReplaceAllString(text, "N days old"))
}

func TestLongIDsAreShownAsRows(t *testing.T) {
	for id, turned := range map[string]bool{"FR-1": false, "concurrent-subscribe": true} {
		if sheet := (Sheet{Columns: slices.Repeat([]string{id}, 12), Rows: make([]Row, 3)}); sheet.Turned() != turned {
			t.Errorf("twelve ids like %s: turned is %v", id, !turned)
		}
	}
}
