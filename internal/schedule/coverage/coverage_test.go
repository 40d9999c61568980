package coverage

import (
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func TestCoverageIsThatOfTheNewestAttemptThatRanThrough(t *testing.T) {
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config})
	unit := p.Plan.Units[1]
	for _, act := range []string{"pass", "fail", "hang", "pass"} {
		testproject.Attempt(t, p, unit, act)
	}
	findings, err := testproject.Open(t, p.Plan.Root, nil).FindingsOnStack(unit)
	if err != nil {
		t.Fatal(err)
	}
	attempts := findings[0].Attempts()
	for _, r := range attempts[:3] { // the last was not measured
		if err := Keep(p.Store, r, runners.Report{Coverage: []byte("mode: set\n")}); err != nil {
			t.Fatal(err)
		}
	}
	if got := Measured(p.Store, findings[0]); got != attempts[1] {
		t.Errorf("got %+v, want the attempt that failed", got)
	}
}
