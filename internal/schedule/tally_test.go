package schedule

import (
	"testing"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func TestARestUnitOwnsAFailureThatNoOtherUnitDoes(t *testing.T) {
	named := func(text string) plan.Pattern { return plan.Pattern{Text: text, Separator: "."} }
	rest := &plan.Rest{Within: []plan.Pattern{named("kafka")}, Taken: []plan.Taken{{Pattern: named("kafka.nack")}}}
	for name, own := range map[string]int{"teardown after kafka.other": 1, "kafka.nack": 0} {
		record := &attempt.Record{Checks: make([]attempt.Check, 1)}
		tallyRest(record, rest, []runners.Test{{Name: name, Status: runners.Failed, Parent: true}}, nil)
		if got := record.Checks[0].Failures(); got != own {
			t.Errorf("%s: the unit has %d failures, want %d", name, got, own)
		}
	}
}
