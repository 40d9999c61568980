package status

import (
	"regexp"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/dev/testproject"
)

func TestStatusOfEachKindOfCell(t *testing.T) {
	p := testproject.Showcase(t)
	text := must(Matrix(p, p.Plan.Units)).Text(Style{})
	testenv.Golden(t, "status", regexp.MustCompile(`\d+ days? old`).ReplaceAllString(text, "N days old"))
}
