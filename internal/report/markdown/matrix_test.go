package markdown

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
)

func TestTheMatrixOfEachKindOfClaim(t *testing.T) {
	p := testproject.Showcase(t)
	book, err := ledgerfile.Read(p.Plan)
	if err != nil {
		t.Fatal(err)
	}
	testenv.Golden(t, "matrix.md", Render(book, p.Plan, p.Plan.Units, "https://example.test/bus/issues/"))
}

func TestTheMatrixReplacesOnlyWhatLiesBetweenItsMarks(t *testing.T) {
	first, err := Place("", "old\n")
	if err != nil {
		t.Fatal(err)
	}
	got, err := Place("Above\n"+first+"Below\n", "new\n")
	if want := "Above\n" + strings.Replace(first, "old", "new", 1) + "Below\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := Place("A README with no marks\n", "new\n"); err == nil {
		t.Error("want an error for a document with no marks")
	}
}
