package gate

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/plan"
)

func TestSignalOfAFindingBesideItsCell(t *testing.T) {
	const deferred = "Deferred -> #412 (sign-off: @messaging-team)"
	for _, c := range []struct {
		cell, acts    string
		evidence      []byte
		loose, strict Signal
	}{
		{"Unknown", "pass", nil, Green, Green},
		{"Pass", "fail", nil, Red, Red},
		{"Pass", "fail pass", nil, Red, Red},
		{"Pass", "pass hang", nil, NoResult, NoResult},
		{"Pass", "skip", nil, NoResult, NoResult},
		{"Pass", "", nil, NoResult, NoResult},
		{deferred, "fail", nil, Green, Green},
		{deferred, "pass", nil, Green, Red},
		{deferred, "fail hang", nil, NoResult, NoResult},
		{deferred, "fail", []byte(`{"version": 1}`), Red, Red},
	} {
		p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config})
		for act := range strings.FieldsSeq(c.acts) {
			testproject.Attempt(t, p, p.Plan.Units[1], act)
		}
		book, err := ledger.Open(p.Plan, []byte("| Row | FR-2 |\n|-|-|\n| bus / default | "+c.cell+" |\n"), c.evidence)
		if err != nil {
			t.Fatal(err)
		}
		for strict, want := range map[bool]Signal{false: c.loose, true: c.strict} {
			if unit, err := (Gate{Project: p, Book: book, Strict: strict}).Judge(p.Plan.Units[1]); err != nil || unit.Signal != want {
				t.Errorf("%s after %q, strict %v: got %v, %v; want %v", c.cell, c.acts, strict, unit.Signal, err, want)
			}
		}
	}
}

func TestAFailureWinsOverNoResultAndNothingIsNoResult(t *testing.T) {
	for want, units := range map[exit.Code][]Unit{
		exit.OK: {{Signal: Green}}, exit.Failure: {{Signal: Red}, {Signal: NoResult}, {Signal: Green}}, exit.NoResult: nil,
	} {
		if got := Overall(units).Exit(); got != want {
			t.Errorf("got exit %d, want %d", got, want)
		}
	}
}
