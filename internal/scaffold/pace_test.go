package scaffold

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func TestOnlyWaysThatTheProjectsOwnRunSuggestsAreTried(t *testing.T) {
	for _, c := range []struct {
		broker                  string
		hasVariable, overlapped bool
		want                    []sharing
	}{
		{"kafka", false, true, []sharing{onOneStack, regrouped}},
		{"redis", true, true, []sharing{onOneStack, onCopies, regrouped}},
		{"redis", true, false, []sharing{onCopies, regrouped}},
		{"redis", false, false, []sharing{regrouped}},
		{"kafka", true, false, []sharing{regrouped}},
	} {
		env := map[bool]map[string]string{true: {"ADDRESS": "a"}}[c.hasVariable]
		st := stackOf(&survey.Service{Label: "s", Broker: broker.Named(c.broker), Env: env, Compose: []string{"a"}})
		p := pacer{
			scaffolding: &scaffolding{seen: observation{Up: []string{c.broker}}},
			safe:        draft{Transports: []*transport{{ID: "t", Stack: "s"}}}, workloads: map[string]workload{"t": {mayOverlap: c.overlapped}},
		}
		same(t, c.want, p.waysToShare(st))
	}
}

func TestNoMoreProcessesAreStartedThanPayForThemselves(t *testing.T) {
	for _, c := range []struct{ total, startUp, want int }{{3, 1, 1}, {8, 1, 4}, {600, 1, 8}, {8, 10, 1}, {30, 10, 2}, {19, 15, 1}} {
		same(t, c.want, workload{total: time.Duration(c.total) * time.Second, startUp: time.Duration(c.startUp) * time.Second}.places(0))
	}
}

// timed reads tests written as NAME=SECONDS.
func timed(text string) []test {
	return lists.Mapped(strings.Fields(text), func(entry string) test {
		name, seconds, _ := strings.Cut(entry, "=")
		took, _ := time.ParseDuration(seconds + "s")
		return test{testSeen: testSeen{Test: runners.Test{Name: name, Duration: took, Status: runners.Passed}}}
	})
}

func TestARestUnitIsSplitAtTheWidestNamesThatEvenItOut(t *testing.T) {
	for tests, want := range map[string]string{
		"a.x=2 a.y=2 b.x=1 b.y=1 c.x=1 c.y=1":     "[[a.y b]]",
		"a.T.x=3 a.T.y=3 b.x=0.1":                 "[[a.T.y]]",
		"a.x[1]=3 a.x[2]=3":                       "[]",
		"a.x=3 a.y[1.5]=1 a.y[2.5]=1":             "[[a.y]]",
		"a.x=3 a.y*=3":                            "[]",
		"a.K.x=5 a.B.x=2 a.B$Inner.x=2 a.C.x=1.5": "[[a.B a.C]]",
	} {
		same(t, want, fmt.Sprint(splitTests(timed(tests), new(plan.Rest), 2, false)))
	}
	same(t, "[[TestB]]", fmt.Sprint(splitTests(timed("TestA/x=3 TestA/y=3 TestB/x=2"), new(plan.Rest), 2, true)))
}

func TestARehearsalCountsOnlyIfEachTestDidAsBefore(t *testing.T) {
	before := timed("a=1 b=1")
	for want, tally := range map[string]attempt.Tally{
		"":                             {Passed: 2},
		"1 of the 2 tests of u passed": {Passed: 1, Skipped: 1},
		"hook failed":                  {Passed: 2, ParentsFailed: 1, Failure: &attempt.Note{Test: "hook"}},
	} {
		same(t, want, difference("u", before, &attempt.Record{Checks: []attempt.Check{{Tally: tally}}}))
	}
	same(t, "u had no result", difference("u", before, nil))
}
