package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func TestBatches(t *testing.T) {
	for name, c := range map[string]struct {
		units    string // the letter is the configuration
		parallel int
		took     time.Duration // each, of a budget of a minute
		want     string
	}{
		"one place takes them all":             {"a1 a2 a3", 1, 0, "a1+a2+a3"},
		"each place gets one":                  {"a1 a2 a3 a4", 2, 0, "a1+a3 a2+a4"},
		"configurations never share a process": {"a1 a2 b1 b2", 2, 0, "a1+a2 b1+b2"},
		"a batch stays well within its budget": {"a1 a2 a3 a4", 1, 10 * time.Second, "a1+a3 a2+a4"},
		"slow units stay apart":                {"a1 a2", 1, 30 * time.Second, "a1 a2"},
		"nor do stacks":                        {"a1 aembedded a2", 1, 0, "a1+a2 aembedded"},
		"some can be in none":                  {"a1 arest arestart a2", 1, 0, "a1+a2 arest arestart"},
	} {
		stack, transport := &plan.Stack{Parallel: c.parallel}, &plan.Transport{Batch: true}
		rows := map[byte]*plan.Configuration{'a': {Name: "a"}, 'b': {Name: "b"}}
		var jobs []Job
		for _, id := range strings.Fields(c.units) {
			unit := unitOn(id[1:], stack)
			if unit.ID, unit.Transport, unit.Configuration = id, transport, rows[id[0]]; id == "arest" {
				unit.Rest = new(plan.Rest)
			} else if id == "aembedded" {
				unit.Stack = &plan.Stack{Parallel: 1}
			}
			jobs = append(jobs, Job{Unit: unit})
		}
		var got []string
		for _, batch := range batched(jobs, 2, mayBatch, func(plan.Unit) (time.Duration, bool) { return c.took, c.took > 0 }) {
			var ids []string
			for _, job := range batch.all() {
				ids = append(ids, job.Unit.ID)
			}
			got = append(got, strings.Join(ids, "+"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func expecting(budget time.Duration, test string) plan.Unit {
	return plan.Unit{Budget: budget, Behaviours: []*plan.Behaviour{{ID: test}}, Expected: []plan.Expectation{
		{Behaviour: test, Pattern: plan.Pattern{Text: test, Separator: "."}}, {Control: "up", Pattern: plan.Pattern{Text: "up", Separator: "."}},
	}}
}

func TestABatchHasTheLeastBudgetAndSharesOutItsTime(t *testing.T) {
	units := []plan.Unit{expecting(time.Hour, "a"), expecting(time.Minute, "b")}
	if joint := jointUnit(units); joint.Budget != time.Minute || len(joint.Patterns()) != 3 {
		t.Errorf("got %+v", joint)
	}
	report := runners.Report{Duration: 8 * time.Second, Tests: []runners.Test{{Name: "a", Duration: 2999 * time.Millisecond}, {Name: "b", Duration: 999 * time.Millisecond}}}
	if diff := cmp.Diff([]time.Duration{6 * time.Second, 2 * time.Second}, sharesOfTime(units, report)); diff != "" {
		t.Error(diff)
	}
}

func TestAUnitGetsItsOwnProcessIfItsBatchMayHaveCostItAResult(t *testing.T) {
	passed, skipped := attempt.Tally{Passed: 1}, attempt.Tally{Skipped: 1, Skip: new(attempt.Note)}
	imposed, failed := attempt.Tally{Skipped: 1, Imposed: 1, Skip: new(attempt.Note)}, attempt.Tally{Failed: 1, Failure: new(attempt.Note)}
	for name, c := range map[string]struct {
		own, siblings attempt.Tally
		faults        attempt.Faults
		want          bool
	}{
		"it passed beside a failure":         {own: passed, siblings: failed},
		"it skipped itself beside a failure": {own: skipped, siblings: failed},
		"it was passed over after a failure": {own: imposed, siblings: failed, want: true},
		"another crashed":                    {own: passed, faults: attempt.Faults{Crashed: "signal"}, want: true},
		"another hung":                       {own: passed, faults: attempt.Faults{TimedOut: "budget"}, want: true},
		"it crashed itself":                  {own: attempt.Tally{Open: []string{"a"}}, faults: attempt.Faults{Crashed: "signal"}},
		"it hung itself":                     {own: attempt.Tally{Open: []string{"a"}}, faults: attempt.Faults{TimedOut: "budget"}},
	} {
		record := &attempt.Record{
			Finished: time.Now(), ReachedTests: true, OpenKnown: true, Faults: c.faults, Siblings: c.siblings, ExitCode: c.siblings.Failed,
			Checks: []attempt.Check{{Behaviour: "a", Want: 1, Tally: c.own}},
		}
		if got := needsOwnProcess(expecting(time.Minute, "a"), record); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
