// Package verdict judges attempt records. It is pure, and it is the only maker of the Proof and the
// Grounds that the ledger asks for.
package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Cause says why there is no result. It is empty where there is one.
type Cause string

// The causes, in the order in which they apply.
const (
	Abandoned     Cause = "abandoned"
	Interrupted   Cause = "interrupted"
	TimedOut      Cause = "timed-out"
	Blocked       Cause = "blocked"
	StackFailed   Cause = "stack-failed"
	BuildFailed   Cause = "build-failed"
	BrokerLost    Cause = "broker-lost"
	LogLimit      Cause = "log-limit"
	Crashed       Cause = "crashed"
	Inconsistent  Cause = "inconsistent"
	ControlFailed Cause = "control-failed"
	NotRun        Cause = "not-run"
	// Unsettled is the cause of a complete attempt that still proves nothing of a behaviour.
	Unsettled Cause = "unproven"
)

// Ending says why an attempt is not a result, in a word and in a sentence. The cause is empty for a
// complete attempt.
func Ending(r *attempt.Record) (Cause, string) {
	if r.Finished.IsZero() {
		return Abandoned, "the attempt started and its record was never finished"
	}
	for _, seen := range [...]struct {
		cause  Cause
		detail string
	}{
		{Interrupted, r.Trouble.Interrupted},
		{TimedOut, r.Trouble.TimedOut},
		{Blocked, r.Trouble.Blocked},
		{StackFailed, r.Trouble.StackFailed},
		{BuildFailed, r.Trouble.BuildFailed},
		{BrokerLost, r.Trouble.BrokerLost},
		// confrun stops a flood with a signal, so the crash that goes with it is only an effect.
		{LogLimit, r.Trouble.LogLimit},
		{Crashed, r.Trouble.Crashed},
	} {
		if seen.detail != "" {
			return seen.cause, seen.detail
		}
	}
	if !r.ReachedTests {
		return Crashed, "the record shows no test process"
	}
	if open := OpenTests(r); len(open) > 0 {
		return Crashed, open[0] + " never finished"
	}
	if detail := contradiction(r); detail != "" {
		return Inconsistent, detail
	}
	if detail := failedControl(r); detail != "" {
		return ControlFailed, detail
	}
	return "", ""
}

// OpenTests lists the tests that had started and not finished when the attempt ended.
func OpenTests(r *attempt.Record) []string {
	var open []string
	for i := range r.Checks {
		open = append(open, r.Checks[i].Open...)
	}
	return slices.Concat(open, r.Siblings.Open, r.Others.Open)
}

func contradiction(r *attempt.Record) string {
	if r.Others.Failures() > 0 {
		return "a test outside every behaviour and control failed" + quote(r.Others.Failure)
	}
	failures := r.Siblings.Failures()
	for i := range r.Checks {
		failures += r.Checks[i].Failures()
	}
	switch {
	case r.ExitCode == 0 && failures > 0:
		return "a test failed, yet the test process exited 0"
	case r.ExitCode != 0 && failures == 0:
		return fmt.Sprintf("no test failed, yet the test process exited %d", r.ExitCode)
	}
	return ""
}

func failedControl(r *attempt.Record) string {
	for i := range r.Checks {
		check := &r.Checks[i]
		if check.Control == "" {
			continue
		}
		if check.Failures() > 0 || check.Retried > 0 {
			return "control " + check.Control + " failed" + quote(check.Failure)
		}
		if gap := shortfall(check); gap != "" {
			return "control " + check.Control + " did not pass: " + gap
		}
	}
	return r.Trouble.Harness
}

// shortfall says what a check that has no failure lacks to be a pass.
func shortfall(check *attempt.Check) string {
	switch {
	case check.Skipped > 0 || check.Skip != nil:
		return "a test was skipped" + quote(check.Skip)
	case check.Passed == 0 && len(check.Nearest) > 0:
		return "no test matched " + check.Pattern + " (nearest: " + strings.Join(check.Nearest, ", ") + ")"
	case check.Passed == 0:
		return "no test matched " + check.Pattern
	case check.Passed < check.Want:
		return fmt.Sprintf("%s has %d of the %d results it needs", check.Pattern, check.Passed, check.Want)
	}
	return ""
}

func quote(note *attempt.Note) string {
	if note == nil {
		return ""
	}
	return ": " + note.String()
}
