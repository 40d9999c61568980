package verdict

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
)

var subject = Subject{Unit: "kafka/Classic/delay", Behaviour: "FR-2", Sources: "abc"}

// recordOf makes an attempt from a word. A "+" after it says that the stack was shared.
func recordOf(word string) *attempt.Record {
	word, shared := strings.CutSuffix(word, "+")
	r := &attempt.Record{
		Unit: subject.Unit, Sources: subject.Sources, Finished: time.Unix(1, 0),
		PastRequires: true, ReachedTests: true, OpenKnown: true, Alone: !shared,
		Checks: []attempt.Check{{Behaviour: "FR-2", Pattern: "Test/Delay", Want: 1}},
	}
	check := &r.Checks[0]
	switch word {
	case "pass":
		check.Passed = 1
	case "fail":
		check.Failed, check.Failure, r.ExitCode = 1, &attempt.Note{Test: "Test/Delay", Message: "timeout waiting for the message"}, 1
	case "retried":
		check.Passed, check.Retried = 1, 1
	case "skip":
		check.Skipped = 1
	case "absent":
	case "absentbesidefailure":
		r.Siblings.Failed, r.ExitCode = 1, 1
	case "xfail":
		check.Skipped, check.Imposed = 1, 1
	case "half":
		check.Passed, check.Skipped = 1, 1
	case "skiphang": // skipped, and then another behaviour hung
		check.Skipped, r.Faults.TimedOut = 1, "the budget ran out"
	case "hang":
		check.Open, r.Faults.TimedOut = []string{"Test/Delay"}, "the budget ran out"
	case "bystander": // passed, and then another behaviour hung
		check.Passed, r.Faults.TimedOut = 1, "the budget ran out"
	case "failhang":
		check.Failed, r.Faults.TimedOut = 1, "the budget ran out"
	case "blind": // timed out under a runner that cannot say what was open
		r.OpenKnown, r.Faults.TimedOut = false, "the budget ran out"
	case "blocked":
		r.PastRequires, r.ReachedTests, r.Faults.Blocked = false, false, "ASB is not set"
	case "nostack":
		r.ReachedTests, r.Faults.StackFailed = false, "no engine"
	case "abandoned":
		r.Finished = time.Time{}
	case "race", "sharedrace": // FR-9 raced too in a shared one
		r = recordOf("fail")
		r.Checks[0].Raced = 1
		if word == "sharedrace" {
			r.Checks = append(r.Checks, attempt.Check{Behaviour: "FR-9", Tally: r.Checks[0].Tally})
		}
	case "theirrace":
		r = recordOf("race")
		r.Checks[0].Behaviour = "FR-9"
	case "oldpass", "oldfail", "oldhang": // under another name
		r = recordOf(strings.TrimPrefix(word, "old"))
		r.RanAs = "kafka/Classic/later"
	case "mutant":
		r = recordOf("fail")
		r.Mutant = "ignore-delay.patch"
	case "stale":
		r = recordOf("fail")
		r.Sources = "other"
	case "editedpass", "editedfail", "editedskip":
		r = recordOf(strings.TrimPrefix(word, "edited"))
		r.Edited = "gateway.go"
	default:
		panic(word)
	}
	return r
}

func historyFrom(words string) []*attempt.Record {
	var records []*attempt.Record
	for i, word := range strings.Fields(words) {
		r := recordOf(word)
		r.ID = fmt.Sprintf("%03d", i)
		records = append(records, r)
	}
	return records
}

func earns(f Finding) string {
	proof, _ := f.Proof()
	grounds, _ := f.Grounds()
	if proof.Valid() {
		return "proof" + string(grounds.Ground())
	}
	return string(grounds.Ground())
}

func TestHistories(t *testing.T) {
	for _, c := range []struct {
		history string
		kind    Kind
		cause   Cause
		earns   string
	}{
		{"", Unproven, NotRun, ""},
		{"stale mutant", Unproven, NotRun, ""},
		{"pass", Passed, "", "proof"},
		{"pass stale mutant", Passed, "", "proof"},
		{"fail", Failed, "", "failed"},
		{"fail+", Failed, "", ""},
		{"fail+ fail", Failed, "", "failed"},
		{"fail+ pass", Flaky, "", ""},
		{"fail pass", Flaky, "", "flaky"},
		{"pass fail", Flaky, "", "flaky"},
		{"retried", Flaky, "", "flaky"},
		{"retried+", Flaky, "", ""},
		{"skip", Unproven, Unsettled, ""},
		{"fail skip", Unproven, Unsettled, ""},
		{"fail pass pass pass pass", Flaky, "", "flaky"},
		{"fail pass pass pass pass pass", Passed, "", "proof"},
		{"fail pass+ pass+ pass+ pass+ pass+", Flaky, "", "flaky"},
		{"fail pass pass pass hang pass pass", Flaky, "", "flaky"},
		{"fail pass pass pass pass pass fail+", Flaky, "", ""},
		{"hang hang hang hang hang hang", Unproven, TimedOut, ""},
		{"fail hang", Unproven, TimedOut, ""},
		{"pass abandoned", Unproven, Abandoned, ""},
		{"hang fail", Failed, "", "failed"},
		{"race", Failed, "", "failed"},
		{"sharedrace", Failed, "", ""},
		{"sharedrace race", Failed, "", "failed"},
		{"sharedrace pass", Flaky, "", ""},
		{"sharedrace theirrace", Unproven, Unsettled, ""},
		{"sharedrace pass theirrace", Passed, "", "proof"},
		{"oldpass", Unproven, NotRun, ""},
		{"oldfail", Unproven, NotRun, ""},
		{"oldfail pass", Flaky, "", "flaky"},
		{"oldhang pass", Unproven, Unsettled, ""},
		{"pass oldpass", Passed, "", "proof"},
		{"pass oldfail oldpass", Unproven, NotRun, ""},
		{"oldfail oldpass oldpass oldpass oldpass pass", Passed, "", "proof"},
		{"hang pass", Unproven, Unsettled, ""},
		{"pass hang pass", Unproven, Unsettled, ""},
		{"failhang pass", Unproven, Unsettled, ""},
		{"blind pass", Unproven, Unsettled, ""},
		{"hang pass pass", Passed, "", "proof"},
		{"bystander pass", Passed, "", "proof"},
		{"blocked", Unproven, Blocked, "blocked"},
		{"stale blocked", Unproven, Blocked, "blocked"},
		{"hang blocked", Unproven, Blocked, ""},
		{"nostack blocked", Unproven, Blocked, ""},
		{"abandoned blocked", Unproven, Blocked, ""},
		{"editedpass", Unproven, Edited, ""},
		{"editedfail", Unproven, Edited, ""},
		{"editedfail pass", Passed, "", "proof"},
		{"hang editedpass pass", Unproven, Unsettled, ""},
		{"editedpass pass", Passed, "", "proof"},
	} {
		t.Run(c.history, func(t *testing.T) {
			records := historyFrom(c.history)
			slices.Reverse(records)
			for _, given := range [][]*attempt.Record{records, slices.Concat(records, records)} {
				f := Judge(subject, given, Rules{})
				if f.Kind != c.kind || f.Cause != c.cause || earns(f) != c.earns {
					t.Errorf("got %v, cause %q, earning %q; want %v, %q, %q", f.Kind, f.Cause, earns(f), c.kind, c.cause, c.earns)
				}
			}
		})
	}
}

// everyEnding gives each combination of the facts that the judge reads from one attempt.
func everyEnding(visit func(*attempt.Record)) {
	tallies := []attempt.Tally{
		{}, {Passed: 1}, {Failed: 1}, {Skipped: 1}, {Passed: 1, Retried: 1}, {Passed: 1, ParentsFailed: 1}, {Open: []string{"Test"}},
	}
	for set := range 1 << 9 {
		for flags := range 1 << 4 {
			for _, own := range tallies {
				for _, control := range tallies[1:3] {
					for _, others := range []attempt.Tally{tallies[0], tallies[2]} {
						r := recordOf("pass")
						r.ID, r.ExitCode, r.Alone, r.OpenKnown, r.Others = "999", flags&1, flags&2 != 0, flags&4 != 0, others
						if flags&8 != 0 {
							r.Finished = time.Time{}
						}
						faults := &r.Faults
						for bit, field := range []*string{
							&faults.TimedOut, &faults.Interrupted, &faults.Blocked, &faults.StackFailed, &faults.BuildFailed,
							&faults.BrokerLost, &faults.LogLimit, &faults.Crashed, &faults.Harness,
						} {
							if set&(1<<bit) != 0 {
								*field = "seen"
							}
						}
						r.Checks[0].Tally = own
						r.Checks = append(r.Checks, attempt.Check{Control: "Wired", Want: 1, Tally: control})
						visit(r)
					}
				}
			}
		}
	}
}

func TestNoTimedOutAttemptGivesGroundsOrAPass(t *testing.T) {
	before := [][]*attempt.Record{nil, historyFrom("pass pass"), historyFrom("fail fail")}
	timedOut, results := 0, 0
	everyEnding(func(r *attempt.Record) {
		for _, earlier := range before {
			f := Judge(subject, append(slices.Clip(earlier), r), Rules{})
			if f.Kind != Unproven {
				results++
			}
			if r.Faults == (attempt.Faults{}) && !r.Finished.IsZero() {
				continue
			}
			if f.Kind != Unproven {
				t.Fatalf("%+v is a result: %v", r, f.Kind)
			}
			if r.Faults.TimedOut == "" {
				continue
			}
			timedOut++
			if earns(f) != "" {
				t.Fatalf("%+v earns %s", r, earns(f))
			}
			if f.Cause != TimedOut && f.Cause != Interrupted && f.Cause != Abandoned {
				t.Fatalf("%+v has the cause %s", r, f.Cause)
			}
		}
	})
	if timedOut == 0 || results == 0 {
		t.Fatalf("enumerated %d timeouts and %d results", timedOut, results)
	}
}

func TestCausesApplyInOrder(t *testing.T) {
	r := recordOf("pass")
	r.Checks = append(r.Checks, attempt.Check{Control: "Wired", Want: 1, Tally: attempt.Tally{Passed: 1}})
	if cause, _ := Ending(r); cause != "" {
		t.Fatalf("a clean attempt has the cause %s", cause)
	}
	for _, step := range []struct {
		cause Cause
		add   func()
	}{
		{ControlFailed, func() { r.Faults.Harness = "not implemented" }},
		{ControlFailed, func() { r.Faults.Harness, r.Checks[1].Passed = "", 0 }},
		{Inconsistent, func() { r.ExitCode = 1 }},
		{Inconsistent, func() { r.ExitCode, r.Checks[0].Failed = 0, 1 }},
		{Inconsistent, func() { r.ExitCode, r.Others.ParentsFailed = 1, 1 }},
		{Crashed, func() { r.Siblings.Open = []string{"Test/Other"} }},
		{LogLimit, func() { r.Faults.LogLimit, r.Faults.Crashed = "x", "x" }},
		{BrokerLost, func() { r.Faults.BrokerLost = "x" }},
		{BuildFailed, func() { r.Faults.BuildFailed = "x" }},
		{StackFailed, func() { r.Faults.StackFailed = "x" }},
		{Blocked, func() { r.Faults.Blocked = "x" }},
		{TimedOut, func() { r.Faults.TimedOut = "x" }},
		{Interrupted, func() { r.Faults.Interrupted = "x" }},
		{Abandoned, func() { r.Finished = time.Time{} }},
	} {
		step.add()
		if cause, _ := Ending(r); cause != step.cause {
			t.Fatalf("got %q, want %s, for %+v", cause, step.cause, r)
		}
	}
}

func TestEveryVariantNeedsItsResults(t *testing.T) {
	for name, second := range map[string]attempt.Tally{
		"none": {}, "too few": {Passed: 1}, "one skipped": {Passed: 2, Skipped: 1}, "parent skipped": {Passed: 2, Skip: &attempt.Note{}},
	} {
		r := recordOf("pass")
		r.Checks = append(r.Checks, attempt.Check{Behaviour: "FR-2", Variant: "Async", Want: 2, Tally: second})
		if seen := Observe(r, "FR-2"); seen.Kind != Unproven || seen.Cause != Unsettled {
			t.Errorf("%s: got %+v", name, seen)
		}
	}
}

func TestPolicyAsksMoreOfAProof(t *testing.T) {
	if got := earns(Judge(subject, historyFrom("pass pass"), Rules{PassAfter: 3})); got != "" {
		t.Errorf("two of three passes earn %s", got)
	}
	if got := earns(Judge(subject, historyFrom("pass pass pass"), Rules{PassAfter: 3})); got != "proof" {
		t.Errorf("three of three passes earn %q", got)
	}
	emulated := historyFrom("pass")
	emulated[0].Stack.Emulator = true
	if got := earns(Judge(subject, emulated, Rules{RealBroker: true})); got != "" {
		t.Errorf("an emulator earns %s", got)
	}
	if f := Judge(subject, historyFrom("fail pass pass"), Rules{FlakyClearsAfter: 2}); f.Kind != Passed {
		t.Errorf("two clean attempts leave it %v", f.Kind)
	}
}

func TestAlteredFindingEarnsNothing(t *testing.T) {
	f := Judge(subject, historyFrom("hang"), Rules{})
	for _, kind := range []Kind{Passed, Failed} {
		f.Kind, f.Cause, f.Clean, f.FailuresAlone = kind, "", 9, 9
		if earns(f) != "" || earns(Finding{Kind: kind}) != "" {
			t.Errorf("a finding set to %v earns something", kind)
		}
	}
}

func TestPrefer(t *testing.T) {
	for _, c := range []struct {
		own, embedded string
		embeddedFirst bool
		want          string
	}{
		{"", "pass", false, "proof"},
		{"nostack", "pass", false, "proof"},
		{"fail", "pass", false, "failed"},
		{"pass", "fail", false, "proof"},
		{"hang", "fail", false, ""},
		{"fail", "hang", false, ""},
		{"fail nostack", "pass", false, ""},
		{"nostack", "pass", true, ""},
		{"blocked", "pass", true, "blocked"},
		{"", "blocked", false, ""},
	} {
		own, embedded := historyFrom(c.own), historyFrom(c.embedded)
		for _, r := range embedded {
			r.Stack.Emulator, r.ID = true, map[bool]string{true: "-", false: "9"}[c.embeddedFirst]
		}
		if got := earns(Prefer(Judge(subject, own, Rules{}), Judge(subject, embedded, Rules{}))); got != c.want {
			t.Errorf("%+v earns %q", c, got)
		}
	}
}

func TestTry(t *testing.T) {
	for history, want := range map[string]Fate{
		"pass fail": Killed, "pass pass": Survived, "pass retried": Survived, "pass hang": NoProof, "pass failhang": NoProof,
		"pass skip": NoProof, "fail fail": AlreadyFailed, "hang fail": NoProof,
	} {
		records := historyFrom(history)
		records[0].Mutant = Unpatched
		records[1].Mutant, records[1].MutantOf = "m.patch", "FR-2"
		if got := Try(records, "FR-2", "m.patch").Fate; got != want {
			t.Errorf("%s: got %v, want %v", history, got, want)
		}
	}
}
