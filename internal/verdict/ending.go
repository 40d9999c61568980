package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Ending says why an attempt is not a result, in a word and in a sentence. The cause is empty for a
// complete attempt.
func Ending(r *attempt.Record) (Cause, string) { return firstCause(r, false) }

// doubt says what, other than the code under test, may explain the failures and skips of a complete attempt.
func doubt(r *attempt.Record) (Cause, string) { return firstCause(r, true) }

func firstCause(r *attempt.Record, onlyDoubts bool) (Cause, string) {
	for i := range causes {
		if causes[i].onlyDoubts != onlyDoubts {
			continue
		}
		if detail := causes[i].seen(r); detail != "" {
			return causes[i].cause, detail
		}
	}
	return "", ""
}

// lostBroker also blames an outage for the failure of a control or a shared fixture, which needs no repair then.
func lostBroker(r *attempt.Record) string {
	if r.Faults.BrokerLost == "" && r.Doubts.Outage != "" && cmp.Or(contradiction(r), failedControl(r)) != "" {
		return r.Doubts.Outage
	}
	return r.Faults.BrokerLost
}

func unfinished(r *attempt.Record) string {
	if r.Finished.IsZero() {
		return "the attempt started and its record was never finished"
	}
	return ""
}

func crash(r *attempt.Record) string {
	switch open := OpenTests(r); {
	case r.Faults.Crashed != "":
		return r.Faults.Crashed
	case !r.ReachedTests:
		return "the record shows no test process"
	case len(open) > 0:
		return open[0] + " never finished"
	}
	return ""
}

func editedSource(r *attempt.Record) string {
	if r.Edited == "" {
		return ""
	}
	return r.Edited + " was written, added or removed during the run, so the tests may not have run these sources; if they write it themselves, have git ignore it"
}

// OpenTests lists the tests that had started and not finished when the attempt ended.
func OpenTests(r *attempt.Record) []string {
	var open []string
	for _, tally := range r.Tallies() {
		open = append(open, tally.Open...)
	}
	return open
}

func contradiction(r *attempt.Record) string {
	if r.Others.Failures() > 0 {
		return "a test outside every behaviour and control failed" + quote(r.Others.Failure)
	}
	failures := 0
	for _, tally := range r.Tallies() {
		failures += tally.Failures()
	}
	switch {
	case r.ExitCode == 0 && failures > 0:
		return "a test failed, yet the test process exited 0"
	case (r.ExitCode == 126 || r.ExitCode == 127) && failures > 0 && failures != r.ExitCode: // Mocha exits with its count of failures
		return fmt.Sprintf("the test process exited %d, as a shell does when it cannot run a command", r.ExitCode)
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
	return r.Faults.Harness
}

// shortfall says what a check that has no failure lacks to be a pass.
func shortfall(check *attempt.Check) string {
	switch {
	case check.Rest && slices.ContainsFunc(check.Quarantined, func(t attempt.Tally) bool { return t.Passed+t.Failures() > 0 }):
	case check.Rest && check.Passed < check.Want && check.Skipped > 0:
		return "every test skipped, so nothing was shown"
	case check.Rest && check.Passed < check.Want:
		return "no test was found, so nothing was shown; check its `dir`, `packages` and `args`"
	case check.Rest:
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
