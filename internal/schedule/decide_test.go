package schedule

import (
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

func unitOn(id string, stack *plan.Stack) plan.Unit {
	return plan.Unit{ID: id, Stack: stack, Class: &plan.Class{RestartsBroker: id == "restart"}, Budget: time.Minute}
}

func TestDealLanes(t *testing.T) {
	shared, other, fresh := &plan.Stack{Parallel: 4}, &plan.Stack{Parallel: 1}, &plan.Stack{Parallel: 2, Fresh: true}
	took := map[string]time.Duration{"a": time.Second, "b": 3 * time.Second, "c": 2 * time.Second}
	for name, c := range map[string]struct {
		stacks  []*plan.Stack // of the units a, b, c and new
		atOnce  int
		mutants bool
		want    string
	}{
		"longest first, and one that never ran counts its budget": {[]*plan.Stack{shared, shared, shared, shared}, 8, false, "new b c a"},
		"one at a time keeps the given order":                     {[]*plan.Stack{shared, shared, shared}, 1, false, "a b c"},
		"each stack has a lane":                                   {[]*plan.Stack{shared, other, shared}, 8, false, "b | c a"},
		"units with no stack share nothing":                       {[]*plan.Stack{nil, nil}, 8, false, "b | a"},
		"a fresh stack has as many copies as its parallel":        {[]*plan.Stack{fresh, fresh, fresh}, 8, false, "b | c a"},
		"trials take turns even with no stack":                    {[]*plan.Stack{nil, nil}, 8, true, "a b"},
	} {
		var jobs []Job
		for i, stack := range c.stacks {
			jobs = append(jobs, Job{Unit: unitOn([]string{"a", "b", "c", "new"}[i], stack)})
			if c.mutants {
				jobs[i].Mutant = new(Mutant)
			}
		}
		var lanes []string
		for _, lane := range dealLanes(jobs, c.atOnce, func(u plan.Unit) (time.Duration, bool) { return took[u.ID], took[u.ID] > 0 }) {
			var ids []string
			for _, job := range lane {
				ids = append(ids, job.Unit.ID)
			}
			lanes = append(lanes, strings.Join(ids, " "))
		}
		if got := strings.Join(lanes, " | "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMayStart(t *testing.T) {
	stack := &plan.Stack{Parallel: 2}
	first := func(id string, stack *plan.Stack) step { return step{job: new(Job), unit: unitOn(id, stack)} }
	a, b, c := first("a", stack), first("b", stack), first("c", stack)
	again, trial := step{b.job, b.unit, afterLoad}, step{job: &Job{Mutant: new(Mutant)}, unit: b.unit}
	for name, c := range map[string]struct {
		next          step
		running       []step
		spoiled, want bool
	}{
		"an idle lane":                  {again, nil, true, true},
		"room on the stack":             {b, []step{a}, false, true},
		"no room":                       {c, []step{a, b}, false, false},
		"a spoiled stack drains first":  {b, []step{a}, true, false},
		"a repeat waits for its unit":   {a, []step{a}, false, false},
		"a re-run waits":                {again, []step{a}, false, false},
		"nothing joins a re-run":        {a, []step{again}, false, false},
		"a trial waits":                 {trial, []step{a}, false, false},
		"a class that restarts waits":   {first("restart", stack), []step{a}, false, false},
		"a fresh stack serves one unit": {first("b", &plan.Stack{Parallel: 2, Fresh: true}), []step{a}, false, false},
		"a lane with no stack runs one": {first("b", nil), []step{a}, false, false},
	} {
		if got := mayStart(c.next, c.running, c.spoiled); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// recordOf makes an attempt from one letter for each of the behaviours A, B and C: p passed, f failed, r failed
// for a race, o was open at a timeout, and - did not run. After them, + is a shared stack, L a lost broker, X a crash.
func recordOf(number int, letters string) *attempt.Record {
	r := &attempt.Record{ID: strconv.Itoa(number), Finished: time.Unix(1, 0), ReachedTests: true, OpenKnown: true, Alone: true}
	for i, letter := range letters {
		check := attempt.Check{Behaviour: string(rune('A' + i)), Want: 1}
		switch letter {
		case 'p':
			check.Passed = 1
		case 'f', 'r':
			check.Failed, check.Raced, r.ExitCode = 1, strings.Count(string(letter), "r"), 1
		case 'o':
			check.Open, r.Faults.TimedOut = []string{"Test"}, "the budget ran out"
		case '+':
			r.Alone = false
		case 'L':
			r.Faults.BrokerLost = "it died"
		case 'X':
			r.Faults.Crashed = "SIGSEGV"
		}
		if unicode.IsLower(letter) {
			r.Checks = append(r.Checks, check)
		}
	}
	return r
}

func judge(history string) (findings []verdict.Finding, records []*attempt.Record) {
	for i, letters := range strings.Fields(history) {
		records = append(records, recordOf(i, letters))
	}
	for _, behaviour := range []string{"A", "B", "C"} {
		findings = append(findings, verdict.Judge(verdict.Subject{Behaviour: behaviour}, records, verdict.Rules{}))
	}
	return findings, records
}

func wantReruns(t *testing.T, name string, got []rerun, want ...string) {
	t.Helper()
	var described []string
	for _, r := range got {
		described = append(described, strings.Join(r.behaviours, "")+" "+r.reason)
	}
	if diff := cmp.Diff(want, described); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestNextReruns(t *testing.T) {
	for history, want := range map[string][]string{
		"ppp":         nil,
		"pfp":         nil,
		"ppfX":        nil,
		"ffp+":        {"AB " + afterLoad},
		"ffp+ pf-":    nil,
		"ffp+ ppp+":   {"AB " + afterLoad},
		"pppL":        {"ABC " + afterBrokerLoss},
		"opf":         {"B " + afterTimeout, "A " + afterTimeout, "C " + afterTimeout},
		"opp ppp":     {"A " + toConfirm},
		"opp ppp p--": nil,
		"rrp":         {"A " + afterRace, "B " + afterRace},
		"rrp r-- -p-": nil,
	} {
		wantReruns(t, history, nextReruns(judge(history)), want...)
	}
}

func TestAPassAfterATimeoutIsConfirmedOnce(t *testing.T) {
	findings, _ := judge("oop p--")
	wantReruns(t, "after a timeout", confirmations(rerun{afterTimeout, []string{"A"}}, findings), "A "+toConfirm)
	wantReruns(t, "another behaviour", confirmations(rerun{afterTimeout, []string{"C"}}, findings))
	wantReruns(t, "a confirmation", confirmations(rerun{toConfirm, []string{"A"}}, findings))
}

func TestTrialReruns(t *testing.T) {
	unit := plan.Unit{Behaviours: []*plan.Behaviour{{ID: "A"}, {ID: "B"}, {ID: "C"}}}
	jobs := []Job{
		{Unit: unit, Mutant: new(Mutant)}, {Unit: unit, Mutant: &Mutant{Path: "a.patch", Behaviour: "A"}}, {Unit: unit, Mutant: &Mutant{Path: "c.patch", Behaviour: "C"}},
	}
	wantReruns(t, "no patch", trialReruns(jobs[0], recordOf(0, "pop"), jobs), "A "+afterTimeout, "C "+afterTimeout)
	wantReruns(t, "a patch", trialReruns(jobs[2], recordOf(0, "pop"), jobs), "C "+afterTimeout)
	wantReruns(t, "a result", trialReruns(jobs[2], recordOf(0, "ppf"), jobs))
}

func TestSpoilsStack(t *testing.T) {
	plain := step{job: new(Job), unit: unitOn("a", new(plan.Stack))}
	for letters, want := range map[string]bool{"ppp": false, "pfp": false, "pop": true, "pppL": true, "popL": true, "pppX": true} {
		if got := spoilsStack(plain, recordOf(0, letters)); got != want {
			t.Errorf("%s: got %v", letters, got)
		}
	}
	for name, s := range map[string]step{
		"a restart":     {job: new(Job), unit: unitOn("restart", new(plan.Stack))},
		"a fresh stack": {job: new(Job), unit: unitOn("a", &plan.Stack{Fresh: true})},
		"a trial":       {job: &Job{Mutant: new(Mutant)}, unit: plain.unit},
	} {
		if !spoilsStack(s, recordOf(0, "ppp")) {
			t.Errorf("%s leaves its stack fit for use", name)
		}
	}
	if !spoilsStack(plain, nil) {
		t.Error("an attempt with no record leaves its stack fit for use")
	}
}

func TestTheLongestChainStartsFirstUnlessAJobAsksTo(t *testing.T) {
	took := map[string]time.Duration{"short": time.Second, "long": time.Minute}
	lanes := [][]Job{{{Unit: unitOn("new", nil)}}, {{Unit: unitOn("short", nil)}}, {{Unit: unitOn("long", nil)}}, {{Unit: unitOn("failed", nil), First: true}}}
	longestChainFirst(lanes, func(u plan.Unit) time.Duration { return took[u.ID] })
	var order []string
	for _, lane := range lanes {
		order = append(order, lane[0].Unit.ID)
	}
	if got := strings.Join(order, " "); got != "failed long short new" {
		t.Error(got)
	}
}

func TestMayBoot(t *testing.T) {
	const lull = 100 * time.Millisecond
	for name, c := range map[string]struct {
		starting         int
		testing          bool
		spare, sinceLast time.Duration
		want             bool
	}{
		"nothing else under way":             {0, false, 0, 0, true},
		"a start that fills the cores":       {1, false, 0, time.Second, false},
		"tests that fill the cores":          {0, true, 0, time.Second, false},
		"tests that only wait":               {0, true, time.Second, time.Second, true},
		"a lull in a start":                  {1, false, lull, time.Second, false},
		"a lull that another has just taken": {1, false, time.Second, 0, false},
		"starts that only wait":              {9, false, 2 * time.Second, 2 * time.Second, true},
		"cores that something else fills":    {2, true, 0, time.Minute, true},
	} {
		if got := mayBoot(c.starting, c.testing, c.spare, c.sinceLast); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
