package testproject

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/plan"
)

const showcaseConfig = `version: 1
classes:
  requeue: {behaviours: {FR-22: {test: Requeue, title: A requeued message comes back}, FR-16: {test: Nack}}}
transports:
  bus:
    runner: command
    command: [./suite.sh, "{{results}}"]
    name: "{{configuration}}.{{test}}"
    configurations: {Passes: {}, Fails: {}, Broke: {}, Deferred: {}, Mended: {}, Flaky: {}, Hangs: {}, Skips: {}, Unrun: {}}
`

// showcaseRows say what FR-16 did in each row before the ledger was written, and since. FR-22 always passed.
var showcaseRows = map[string]struct{ before, since string }{
	"Passes": {before: "pass"}, "Fails": {since: "fail"}, "Broke": {before: "pass", since: "fail"},
	"Deferred": {before: "fail"}, "Mended": {before: "fail", since: "pass"}, "Flaky": {since: "fail pass"},
	"Hangs": {since: "hang"}, "Skips": {since: "skip"},
}

// Showcase gives a project with a row for each kind of result and claim, for tests of whole outputs.
func Showcase(t testing.TB) *project.Project {
	t.Helper()
	p := Open(t, t.TempDir(), map[string]string{plan.FileName: showcaseConfig})
	for _, unit := range p.Plan.Units {
		for act := range strings.FieldsSeq(showcaseRows[unit.Configuration.Name].before) {
			Attempt(t, p, unit, "pass", act)
		}
	}
	claimAll(t, Open(t, p.Plan.Root, nil))
	for _, unit := range p.Plan.Units {
		for act := range strings.FieldsSeq(showcaseRows[unit.Configuration.Name].since) {
			Attempt(t, p, unit, "pass", act)
		}
	}
	return Open(t, p.Plan.Root, nil)
}

// claimAll records each pass, and defers each failure.
func claimAll(t testing.TB, p *project.Project) {
	stamp := ledger.Stamp{Now: time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC), Redact: p.Redact}
	deferral := ledger.Deferral{Issue: "412", SignOff: "@messaging-team", Statements: ledger.Statements{
		Cause: "it is not redelivered", Attempted: "nacked with and without requeue", Blocker: "the broker has no nack",
	}}
	_, err := ledgerfile.Change(t.Context(), p.Plan, func(book *ledger.Book) error {
		findings, err := p.AllFindings(p.Plan.Units)
		for i, unit := range p.Plan.Units {
			for _, f := range findings[i] {
				if grounds, _ := f.Grounds(); grounds.Valid() {
					err = errors.Join(err, book.Defer(unit, f.Behaviour, grounds, deferral, stamp))
				} else {
					book.Record(unit, f, ledger.Request{}, stamp)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
