package claims

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/plan"
)

var deferral = ledger.Deferral{Issue: "412", SignOff: "messaging-team", Statements: ledger.Statements{
	Cause: "it is not redelivered", Attempted: "nacked with and without requeue", Blocker: "the broker has no nack",
}}

// editorAfter gives an editor once FR-22 and FR-16 have done the acts.
func editorAfter(t *testing.T, acts ...string) Editor {
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config})
	testproject.Attempt(t, p, p.Plan.Units[0], acts...)
	return Editor{Project: p, Out: io.Discard, Advice: report.Place{}.Advice}
}

func wantRefused(t *testing.T, e Editor, err error, says string) {
	t.Helper()
	if coded, is := errors.AsType[*exit.Error](err); !is || coded.Code != exit.Refused || !strings.Contains(err.Error(), says) {
		t.Fatalf("got %v, want a refusal that says %q", err, says)
	}
	if _, err := os.Stat(e.Plan.Path(e.Plan.Ledger)); err == nil {
		t.Fatal("a refusal wrote the ledger")
	}
}

func TestNamedCellsAreAllOrNothing(t *testing.T) {
	e, both := editorAfter(t, "pass", "fail"), []string{"FR-22", "FR-16"}
	wantRefused(t, e, e.Record(t.Context(), plan.Selection{Behaviours: both}, ledger.Request{}), "FR-16: left Unknown")
	wantRefused(t, e, e.Defer(t.Context(), "bus", both, deferral), "nothing to defer")
	if err := errors.Join(e.Record(t.Context(), plan.Selection{}, ledger.Request{}), e.Defer(t.Context(), "bus", both[1:], deferral)); err != nil {
		t.Fatal(err)
	}
	if audited, err := Audit(e.Project, false, true); err != nil || !audited.Passed || audited.Counts != (ledger.Counts{Earned: 2, Unknown: 1}) {
		t.Fatalf("got %v, %v", audited, err)
	}
}

func TestStaleEvidenceFailsOnlyAStrictAudit(t *testing.T) {
	e := editorAfter(t)
	if err := e.Record(t.Context(), plan.Selection{}, ledger.Request{}); err != nil {
		t.Fatal(err)
	}
	edited := testproject.Open(t, e.Plan.Root, map[string]string{"gateway.go": "x"})
	for _, strict := range []bool{false, true} {
		if audited, err := Audit(edited, false, strict); err != nil || audited.Passed == strict {
			t.Errorf("strict %v: got %v, %v", strict, audited, err)
		}
	}
}
