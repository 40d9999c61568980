package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

func TestUnfinishedKeepsJustWhatHasNoResult(t *testing.T) {
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config})
	testproject.Attempt(t, p, p.Plan.Units[0], "fail", "skip")
	testproject.Attempt(t, p, p.Plan.Units[1], "pass")
	left, err := new(Scope).Unfinished(t.Context(), p, p.Plan.Units, func(plan.Unit, verdict.Finding) bool { return false })
	if err != nil || len(left) != 1 || !slices.Equal(left[0].BehaviourIDs(), []string{"FR-16"}) {
		t.Fatalf("got %v, %v", left, err)
	}
}

func TestEmbeddedLeavesOutAndNamesUnitsThatHaveNoSuchStack(t *testing.T) {
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config + `  cloud: {runner: command, command: [./suite.sh, "{{results}}"], name: "Cloud{{test}}", stack: real}
stacks:
  real: {requires: {env: [ADDRESS]}}
`})
	var said string
	scope := Scope{Selection: new(plan.Selection), Embedded: true, Notef: func(format string, args ...any) { said = fmt.Sprintf(format, args...) }}
	if units, err := scope.Pick(p); err != nil || len(units) != 2 || !strings.HasSuffix(said, ": cloud") {
		t.Fatalf("got %d units, %v and the note %q", len(units), err, said)
	}
	scope.Transports = []string{"cloud"}
	if _, err := scope.Pick(p); err == nil {
		t.Fatal("an empty selection was accepted")
	}
}
