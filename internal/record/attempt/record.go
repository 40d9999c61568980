// Package attempt defines the stored facts of one run of a unit. It holds no verdicts: every reader
// derives those with package verdict.
package attempt

import (
	"slices"
	"time"
)

// Version is the format of the records that this build writes.
const Version = 1

// Record is one run of a unit, or of part of it. It is written when the attempt starts, replaced
// once when it ends, and never changed after that.
type Record struct {
	Version int    `json:"version"`
	ID      string `json:"id"` // sorts from oldest to newest
	Run     string `json:"run"`
	Unit    string `json:"unit"`
	Sources string `json:"sources"`
	Commit  string `json:"commit,omitempty"`
	Stack   Stack  `json:"stack,omitzero"`

	Toolchain string `json:"toolchain,omitempty"` // the language and its version, as "Python 3.11.7"

	// Lineage identifies what ran without the config's labels, so that history survives a renaming.
	Lineage string `json:"lineage,omitempty"`
	// RanAs is the unit that made the attempt, in a copy that a renamed unit has inherited.
	RanAs string `json:"ran_as,omitempty"`
	// AlikeBefore counts the attempts just before this one that went the same way, and that were not read.
	// AlikeInRun counts those of them that were made in its run.
	AlikeBefore, AlikeInRun int `json:"-"`

	Rerun    string `json:"rerun,omitempty"`     // why confrun ran it again by itself
	Mutant   string `json:"mutant,omitempty"`    // the patch under trial; such an attempt is never a finding
	MutantOf string `json:"mutant_of,omitempty"` // the behaviour that the patch should break

	Started  time.Time     `json:"started"`
	Finished time.Time     `json:"finished,omitzero"` // zero while it runs, and for good if abandoned
	Budget   time.Duration `json:"budget_ns"`
	Duration time.Duration `json:"duration_ns,omitempty"` // of the test process

	PastRequires bool `json:"past_requires,omitempty"`
	ReachedTests bool `json:"reached_tests,omitempty"`
	Alone        bool `json:"alone,omitempty"` // no other unit used its stack meanwhile

	// PortClash says that a test found a port in use, and that its transport is not exclusive.
	PortClash bool `json:"port_clash,omitempty"`
	// Edited names a source that was touched before the attempt ended, so Sources may not be what ran.
	Edited string `json:"edited,omitempty"`

	Faults   Faults `json:"trouble,omitzero"`
	Doubts   Doubts `json:"doubts,omitzero"`
	ExitCode int    `json:"exit_code"`
	// Output is the part of the log that explains an attempt which is no result.
	Output string `json:"output,omitempty"`
	// BrokerErrors are the last few errors that the stack logged during an attempt that did not simply pass.
	BrokerErrors []string `json:"broker_errors,omitempty"`
	// OpenKnown says that the runner can tell which tests were running when it was stopped.
	OpenKnown bool `json:"open_known,omitempty"`

	Checks []Check `json:"checks"`
	// Skips are the commonest reasons that its tests gave for skipping.
	Skips []SkipReason `json:"skips,omitempty"`
	// Untaken are the first few packages whose tests the tool would run by itself, and no transport takes.
	Untaken []string `json:"untaken,omitempty"`
	// Siblings are the reported tests of behaviours and controls that this attempt did not ask for.
	Siblings Tally `json:"siblings,omitzero"`
	// Others are the reported tests that belong to no behaviour and no control.
	Others Tally `json:"others,omitzero"`
}

// SkipReason counts the tests that skipped for one reason.
type SkipReason struct {
	Reason string `json:"reason"`
	Tests  int    `json:"tests"`
}

// Stack says what an attempt ran against.
type Stack struct {
	Name     string            `json:"name"`
	Emulator bool              `json:"emulator,omitempty"`
	Images   map[string]string `json:"images,omitempty"` // service -> image@digest, or only the image if the stack never started
	Starting time.Time         `json:"starting,omitzero"`
	Ready    time.Time         `json:"ready,omitzero"`
}

// Faults holds what was seen to go wrong, each in a sentence for the user. Several may be set.
type Faults struct {
	Interrupted string `json:"interrupted,omitempty"`
	TimedOut    string `json:"timed_out,omitempty"`
	Blocked     string `json:"blocked,omitempty"`
	StackFailed string `json:"stack_failed,omitempty"`
	BuildFailed string `json:"build_failed,omitempty"`
	BrokerLost  string `json:"broker_lost,omitempty"`
	LogLimit    string `json:"log_limit,omitempty"`
	Crashed     string `json:"crashed,omitempty"`
	Harness     string `json:"harness,omitempty"`    // an error showed the harness to be at fault
	Undeclared  string `json:"undeclared,omitempty"` // the tests read a file outside their sources
	OtherCode   string `json:"other_code,omitempty"` // the tests ran code that was not made from their sources
}

// Doubts holds what may explain a failure or a skip, each in a sentence for the user. They take nothing from a pass.
type Doubts struct {
	Outage   string `json:"outage,omitempty"`   // the stack did not serve for a while, and is not lost
	Machine  string `json:"machine,omitempty"`  // the machine slept, or a disk was full
	Refused  string `json:"refused,omitempty"`  // a test said that a connection was refused
	Unprobed string `json:"unprobed,omitempty"` // confrun started the stack, and has no way to ask whether it serves
}

// Check is what was expected of one behaviour or control in one variant, and what was reported.
type Check struct {
	Behaviour string `json:"behaviour,omitempty"`
	Control   string `json:"control,omitempty"`
	Variant   string `json:"variant,omitempty"`
	Pattern   string `json:"pattern"`
	Want      int    `json:"want"`
	Rest      bool   `json:"rest,omitempty"` // it is a rest unit's, which needs no result and may skip
	Tally
	Nearest []string `json:"nearest,omitempty"` // real names like Pattern, when it matched nothing
	// Quarantined has a tally for each quarantined pattern of a rest unit. Their tests are not in the check's own.
	Quarantined []Tally `json:"quarantined,omitempty"`
}

// Tally sums up a set of reported tests. Passed, Failed and Skipped count leaves only.
type Tally struct {
	Passed  int `json:"passed,omitempty"`
	Failed  int `json:"failed,omitempty"`
	Skipped int `json:"skipped,omitempty"`
	Retried int `json:"retried,omitempty"` // of Passed: only on the framework's own retry
	Imposed int `json:"imposed,omitempty"` // of Skipped: an expected failure, or passed over after another's
	// ParentsFailed counts parents that failed by themselves, not merely because a child did.
	ParentsFailed int `json:"parents_failed,omitempty"`
	// Raced counts the failures that name a data race. Go fails every test that is running at the time.
	Raced int `json:"raced,omitempty"`

	// The names of the first few tests of each kind. Those that passed are kept only where that is news, in a quarantine.
	FailedTests  []string `json:"failed_tests,omitempty"`
	RetriedTests []string `json:"retried_tests,omitempty"`
	PassedTests  []string `json:"passed_tests,omitempty"`

	Open    []string      `json:"open,omitempty"` // the first few that never finished
	Failure *Note         `json:"failure,omitempty"`
	More    []*Note       `json:"more,omitempty"` // the next few failures whose errors differ
	Skip    *Note         `json:"skip,omitempty"`
	Slowest time.Duration `json:"slowest_ns,omitempty"`
}

// Covers reports whether the attempt set out to run the behaviour.
func (r *Record) Covers(behaviour string) bool {
	for i := range r.Checks {
		if r.Checks[i].Behaviour == behaviour {
			return true
		}
	}
	return false
}

// AllPassed reports whether each expected test was reported, and passed at its first try.
func (r *Record) AllPassed() bool {
	return r.ExitCode == 0 && !slices.ContainsFunc(r.Checks, func(check Check) bool {
		return check.Passed < check.Want || check.Failure != nil || !check.IsQuiet()
	})
}

// IsQuiet reports whether no test of the check skipped, or failed in a quarantine. A pass can hide those.
func (c *Check) IsQuiet() bool {
	return c.Skip == nil && !slices.ContainsFunc(c.Quarantined, func(t Tally) bool { return t.Failure != nil || t.Skip != nil })
}

// Failures counts the tests that reported a failure of their own.
func (t *Tally) Failures() int { return t.Failed + t.ParentsFailed }

// Errors lists the failures that the tally quotes.
func (t *Tally) Errors() []*Note {
	if t.Failure == nil {
		return nil
	}
	return append([]*Note{t.Failure}, t.More...)
}

// Errors lists the failures that the record quotes for a behaviour, over all its variants.
func (r *Record) Errors(behaviour string) []*Note {
	var notes []*Note
	for i := range r.Checks {
		if r.Checks[i].Behaviour == behaviour {
			notes = append(notes, r.Checks[i].Errors()...)
		}
	}
	return notes
}
