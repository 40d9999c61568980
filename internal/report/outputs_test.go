package report_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/plan"
)

const finish = "confrun exec --resume"

var place = report.Place{Log: func(r *attempt.Record) string { return "logs/" + r.Unit + "/output.log" }}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var attemptID = regexp.MustCompile(`--attempt [\w.-]+`)

func golden(t *testing.T, name, output string) {
	t.Helper()
	testenv.Golden(t, name, attemptID.ReplaceAllString(output, "--attempt ID"))
}

func judgedShowcase(t *testing.T) (*plan.Plan, []gate.Unit) {
	t.Helper()
	p := testproject.Showcase(t)
	book, err := ledgerfile.Read(p.Plan)
	must(t, err)
	g, units := gate.Gate{Project: p, Book: book}, make([]gate.Unit, len(p.Plan.Units))
	for i, unit := range p.Plan.Units {
		units[i], err = g.Judge(unit)
		must(t, err)
	}
	g.ExplainUntested(units)
	return p.Plan, units
}

func TestARunInEachFormat(t *testing.T) {
	p, units := judgedShowcase(t)
	t.Run("summary", func(t *testing.T) {
		var out strings.Builder
		text := report.Text{Out: &out, Place: place}
		for _, unit := range units {
			text.Unit(unit)
		}
		text.End(units, 83*time.Second, finish)
		golden(t, "summary", out.String())
	})
	t.Run("JSON", func(t *testing.T) {
		var out strings.Builder
		must(t, report.JSON(&out, place, units))
		golden(t, "run.json", out.String())
	})
	t.Run("JUnit", func(t *testing.T) {
		document, err := report.JUnit(units)
		must(t, err)
		golden(t, "junit.xml", string(document))
	})
	t.Run("GitHub Actions", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "summary")
		t.Setenv("GITHUB_ACTIONS", "true")
		t.Setenv("GITHUB_WORKSPACE", p.Root)
		t.Setenv("GITHUB_STEP_SUMMARY", file)
		var annotations strings.Builder
		must(t, github.Report(&annotations, p, place, units, finish))
		summary, err := os.ReadFile(file)
		must(t, err)
		golden(t, "annotations", annotations.String())
		golden(t, "step-summary.md", string(summary))
	})
}
