package status

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/claims"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/plan"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// largeProject has 12 behaviours in 4 classes and 2 variants, and gives its config's path. FR-1 fails and
// is deferred, a day longer ago in each row, and all else is recorded as Pass.
func largeProject(t testing.TB, rows, attempts int) string {
	t.Helper()
	config := "version: 1\nclasses:\n"
	for class := range 4 {
		config += fmt.Sprintf("  class%d:\n    behaviours:\n", class)
		for n := 3*class + 1; n <= 3*class+3; n++ {
			config += fmt.Sprintf("      FR-%d: {test: Test%d}\n", n, n)
		}
	}
	config += `transports:
  kafka:
    runner: command
    command: [run, "{{results}}"]
    dir: suite
    name: "{{configuration}}.{{variant}}.{{test}}"
    variants: [Sync, Async]
    configurations:
`
	for row := range rows {
		config += fmt.Sprintf("      Configuration%d: {}\n", row)
	}
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"confrun.yaml": config, "suite/run": ""})
	path := filepath.Join(dir, "confrun.yaml")

	p, records := must(project.Open(path)), map[string]string{}
	for i := range attempts {
		r := storedAttempt(p, p.Plan.Units[i%len(p.Plan.Units)], time.Unix(int64(i), 0))
		records[fmt.Sprintf("attempts/%s/%s_%s.json", store.Slug(r.Unit), r.ID, r.Sources)] = string(must(json.Marshal(r)))
	}
	testenv.WriteFiles(t, p.Store.Dir, records)

	findings := must(p.AllFindings(p.Plan.Units))
	deferral := ledger.Deferral{Issue: "1", SignOff: "@messaging-team", Statements: ledger.Statements{Cause: "early", Attempted: "headers", Blocker: "no scheduler"}}
	must(ledgerfile.Change(t.Context(), p.Plan, func(book *ledger.Book) error {
		for i, unit := range p.Plan.Units {
			stamp := ledger.Stamp{Now: time.Now().Add(-time.Duration(i/4) * 24 * time.Hour), Redact: p.Redact}
			for _, f := range findings[i] {
				if grounds, _ := f.Grounds(); !grounds.Valid() {
					book.Record(unit, f, ledger.Request{}, stamp)
				} else if err := book.Defer(unit, f.Behaviour, grounds, deferral, stamp); err != nil {
					return err
				}
			}
		}
		return nil
	}))
	return path
}

func storedAttempt(p *project.Project, unit plan.Unit, at time.Time) *attempt.Record {
	r := &attempt.Record{
		Version: attempt.Version, ID: store.NewID(at), Unit: unit.ID, Sources: must(p.Sources(unit)),
		Started: at, Finished: at.Add(time.Second), PastRequires: true, ReachedTests: true, Alone: true,
	}
	for _, e := range unit.Expected {
		tally := attempt.Tally{Passed: 1}
		if e.Behaviour == "FR-1" {
			tally, r.ExitCode = attempt.Tally{Failed: 1, Failure: &attempt.Note{Test: e.Pattern.Text, Message: "it came after 3ms"}}, 1
		}
		r.Checks = append(r.Checks, attempt.Check{Behaviour: e.Behaviour, Variant: e.Variant, Pattern: e.Pattern.Text, Want: 1, Tally: tally})
	}
	return r
}

func TestALargeMatrixStaysReadable(t *testing.T) {
	const rows = 70
	p := must(project.Open(largeProject(t, rows, 4*rows)))
	sheet := must(Matrix(p, p.Plan.Units))
	text := sheet.Text(Style{})
	for line := range strings.Lines(text) {
		if utf8.RuneCountInString(line) > 100 {
			t.Errorf("too wide: %s", line)
		}
	}
	for part, want := range map[string]int{
		"FR-11 FR-12\n": 3, "D✗   P✓": rows, "days old": listed, "and 60 more lines": 1, "770 Pass, 0 Fixed, 70 Deferred, 0 Unknown": 1,
		"Deferred, failed (70)\n  kafka / Configuration69 FR-1: #1, @messaging-team, 69 days old: no scheduler\n": 1,
	} {
		if got := strings.Count(text, part); got != want {
			t.Errorf("%q is there %d times, want %d, in\n%s", part, got, want, text)
		}
	}
	if all := sheet.Text(Style{All: true}); strings.Count(all, "no scheduler") != rows {
		t.Errorf("--all gives\n%s", all)
	}
}

// BenchmarkScale should cost about ten times as much at ten times the size.
func BenchmarkScale(b *testing.B) {
	for _, size := range []struct{ rows, attempts int }{{27, 1_000}, {270, 10_000}} {
		path := largeProject(b, size.rows, size.attempts)
		b.Run(fmt.Sprintf("status/%d-rows", size.rows), func(b *testing.B) {
			for b.Loop() {
				p := must(project.Open(path))
				must(Matrix(p, p.Plan.Units)).Text(Style{})
			}
		})
		b.Run(fmt.Sprintf("audit/%d-rows", size.rows), func(b *testing.B) {
			for b.Loop() {
				p := must(project.Open(path))
				if report := must(claims.Audit(p, true, true)); report.Earned != 12*size.rows || !report.Passed {
					b.Fatal(report)
				}
			}
		})
	}
}
