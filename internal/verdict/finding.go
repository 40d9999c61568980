package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

// Kind is what attempts show of a behaviour. The zero value is Unproven.
type Kind int

// The kinds of finding.
const (
	Unproven Kind = iota
	Passed
	Failed
	Flaky
)

func (k Kind) String() string {
	return [...]string{"unproven", "passed", "failed", "flaky"}[k]
}

// Fails reports whether a test failed, even if it has also passed.
func (k Kind) Fails() bool { return k == Failed || k == Flaky }

// Subject is what a finding is about: one behaviour of one unit, on given sources. The sources
// include the stack.
type Subject struct {
	Unit      string
	Behaviour string
	Sources   string
}

// Rules are the project's thresholds. Zero values stand for the defaults.
type Rules struct {
	FlakyClearsAfter int  // clean attempts alone that clear a flaky finding
	PassAfter        int  // clean attempts that a Proof needs
	RealBroker       bool // an emulator's pass is no Proof
	// StackWasReached says that an attempt outside the finding's history, another unit's or a mutant's,
	// got past the stack's `requires` on these sources.
	StackWasReached bool
}

// RulesOf gives the thresholds that a config sets.
func RulesOf(p *plan.Plan) Rules {
	return Rules{FlakyClearsAfter: p.Policy.FlakyClearsAfter, PassAfter: p.Policy.PassAfter, RealBroker: p.Policy.RealBroker}
}

const (
	defaultFlakyClearsAfter = 5
	cleanAfterTimeout       = 2
)

// LongestLookBack is the most attempts in a row that any rule counts. More that go the same way change only the totals.
func (r Rules) LongestLookBack() int {
	return max(cmp.Or(r.FlakyClearsAfter, defaultFlakyClearsAfter), r.PassAfter, cleanAfterTimeout)
}

// Finding is what the attempts show of one behaviour. Its fields are for reading: Proof and Grounds
// judge the attempts again, so changing a field earns nothing.
type Finding struct {
	Subject
	Kind   Kind
	Cause  Cause  // why it is Unproven
	Detail string // the cause, in a sentence

	Newest  *attempt.Record // nil when it never ran
	Failure *attempt.Note   // the newest real error, when Failed or Flaky
	Timeout *attempt.Record // the newest attempt that timed out while the behaviour was open or failing

	Results       int // attempts in which it passed or failed
	Failures      int // of Results
	FailuresAlone int // of Failures: seen alone, and not since cleared
	Clean         int // passes since the last failure or Timeout
	CleanAlone    int // of Clean: while no other unit used the stack

	// SharedRace says that its newest failure, or the reason for its having no result, is a data race that
	// another behaviour may have caused.
	SharedRace bool

	subject  Subject
	rules    Rules
	history  []*attempt.Record // the unit's attempts on these sources, oldest first
	attempts []*attempt.Record // those of them that count for the behaviour
	stacks   []Finding         // the two of which Prefer chose this one
}

// Judge derives a behaviour's finding. The records may come in any order; those of other units, of
// other sources and of mutants are ignored.
func Judge(subject Subject, records []*attempt.Record, rules Rules) Finding {
	if rules.FlakyClearsAfter < 1 {
		rules.FlakyClearsAfter = defaultFlakyClearsAfter
	}
	f := Finding{Subject: subject, subject: subject, rules: rules, history: historyOf(subject, records)}
	f.attempts = slices.DeleteFunc(slices.Clone(f.history), func(r *attempt.Record) bool { return !r.Covers(subject.Behaviour) })
	f.attempts = inNewestSetting(f.attempts)
	// An inherited pass may clear an older failure, but only the unit's own attempt can earn it anything.
	f.attempts = trimNewest(f.attempts, func(r *attempt.Record) bool { return r.RanAs != "" && Observe(r, subject.Behaviour).Kind == Passed })
	f.weigh()
	if f.Newest != nil && f.Newest.RanAs != "" {
		f.Detail = "its newest attempt ran as " + f.Newest.RanAs + ", before the config changed"
		f.Kind, f.Cause, f.Newest, f.Failure = Unproven, NotRun, nil, nil
	}
	return f
}

// LastResult gives the finding as it stood before any newer attempts that were no result. It tells whether
// a claim is in doubt, and earns nothing that the finding itself does not.
func (f Finding) LastResult() Finding {
	if f.stacks != nil {
		return Prefer(f.stacks[0].LastResult(), f.stacks[1].LastResult())
	}
	last := Finding{Subject: f.subject, subject: f.subject, rules: f.rules, history: f.history}
	last.attempts = trimNewest(f.attempts, func(r *attempt.Record) bool { return f.observe(r).Kind == Unproven })
	last.weigh()
	return last
}

func trimNewest(records []*attempt.Record, drop func(*attempt.Record) bool) []*attempt.Record {
	for len(records) > 0 && drop(records[len(records)-1]) {
		records = records[:len(records)-1]
	}
	return records
}

// observe is Observe, with what the rest of the history tells of a data race.
func (f Finding) observe(r *attempt.Record) Observation {
	seen := Observe(r, f.Behaviour)
	if owner := f.raceOwner(r); owner != "" && seen.Kind.Fails() {
		return Observation{Cause: Unsettled, Detail: "the race detector failed it for a data race in " + owner + ", so it has to run alone"}
	}
	return seen
}

// weigh adds the attempts up.
func (f *Finding) weigh() {
	var doubted, everPassed bool
	for _, r := range f.attempts {
		f.Newest = r
		seen := f.observe(r)
		f.Cause, f.Detail = seen.Cause, seen.Detail
		times := 1 + r.AlikeBefore
		switch {
		case seen.Kind == Passed:
			everPassed = true
			f.Results, f.Clean = f.Results+times, f.Clean+times
			if r.Alone {
				f.CleanAlone += times
			}
			if f.CleanAlone >= f.rules.FlakyClearsAfter {
				doubted, f.FailuresAlone = false, 0
			}
		case seen.Kind != Unproven:
			doubted, everPassed = true, everPassed || seen.Kind == Flaky
			f.Results, f.Failures = f.Results+times, f.Failures+times
			f.Failure, f.Clean, f.CleanAlone = seen.Failure, 0, 0
			f.SharedRace = SharedRace(r, f.Behaviour)
			if FailedAlone(r, f.Behaviour) {
				f.FailuresAlone += times
			}
		case seen.Cause == TimedOut && Suspected(r, f.Behaviour):
			f.Timeout, f.Clean, f.CleanAlone = r, 0, 0
		}
	}

	switch {
	case f.Newest == nil:
		f.Cause, f.Detail = NotRun, "there is no attempt for the current sources"
	case f.Cause != "":
	case doubted && everPassed:
		f.Kind = Flaky
	case doubted:
		f.Kind = Failed
	case f.AwaitsConfirmation():
		f.Cause = Unsettled
		f.Detail = fmt.Sprintf("it was open or failing when its unit timed out, and has %d of the %d clean attempts that it needs since",
			f.Clean, cleanAfterTimeout)
	case f.Clean > 0:
		f.Kind = Passed
	}
	if !f.Kind.Fails() {
		f.Failure, f.SharedRace = nil, f.Cause == Unsettled && SharedRace(f.Newest, f.Behaviour)
	}
}

// LacksTests reports whether a test is skipped or missing, which running it again would not change.
func (f Finding) LacksTests() bool {
	return f.Cause == Unsettled && !f.SharedRace && Observe(f.Newest, f.Behaviour).Kind != Passed
}

// AwaitsConfirmation reports whether the behaviour has passed since a timeout, but not often enough.
func (f Finding) AwaitsConfirmation() bool {
	return f.Timeout != nil && f.Clean > 0 && f.Clean < cleanAfterTimeout
}

// OnlyUnderLoad reports whether every failure was seen while other units used the stack, or in a shared race.
func (f Finding) OnlyUnderLoad() bool {
	return f.Kind.Fails() && f.FailuresAlone == 0
}

// NeedsRunAlone reports whether only an attempt with nothing beside it can settle the behaviour.
func (f Finding) NeedsRunAlone() bool { return f.OnlyUnderLoad() || f.SharedRace && f.Kind == Unproven }

// Attempts lists the attempts that ran the behaviour, oldest first.
func (f Finding) Attempts() []*attempt.Record { return f.attempts }

// History lists all the attempts that were judged, those of the unit's other behaviours included.
func (f Finding) History() []*attempt.Record { return f.history }

func historyOf(subject Subject, records []*attempt.Record) []*attempt.Record {
	history := make([]*attempt.Record, 0, len(records))
	for _, r := range records {
		if r.Unit == subject.Unit && r.Sources == subject.Sources && r.Mutant == "" {
			history = append(history, r)
		}
	}
	// An unfinished copy of a record sorts after the finished one, and so is the one dropped.
	slices.SortFunc(history, func(a, b *attempt.Record) int {
		if a.ID != b.ID {
			return strings.Compare(a.ID, b.ID)
		}
		return b.Finished.Compare(a.Finished)
	})
	return slices.CompactFunc(history, func(a, b *attempt.Record) bool { return a.ID == b.ID })
}
