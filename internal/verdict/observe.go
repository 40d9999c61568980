package verdict

import (
	"cmp"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Observation is what one attempt shows of one behaviour.
type Observation struct {
	Kind    Kind
	Cause   Cause // why it is Unproven
	Detail  string
	Failure *attempt.Note
}

// Observe judges one attempt: first how it ended, and only then its tests.
func Observe(r *attempt.Record, behaviour string) Observation {
	if cause, detail := Ending(r); cause != "" {
		return Observation{Cause: cause, Detail: detail}
	}
	if behaviour == "" || !r.Covers(behaviour) {
		return Observation{Cause: NotRun, Detail: "the attempt did not run it"}
	}
	seen := observeTests(r, behaviour)
	if seen.Kind == Passed && !anyCheck(r, behaviour, func(check *attempt.Check) bool { return !check.IsQuiet() }) {
		return seen
	}
	if cause, detail := doubt(r); cause != "" {
		return Observation{Cause: cause, Detail: strings.TrimSpace(detail + "\n" + seen.Detail)}
	}
	return seen
}

func observeTests(r *attempt.Record, behaviour string) Observation {
	var gap string
	var retried *attempt.Check
	for i := range r.Checks {
		check := &r.Checks[i]
		if check.Behaviour != behaviour {
			continue
		}
		if check.Failures() > 0 {
			return Observation{Kind: Failed, Failure: check.Failure}
		}
		gap = cmp.Or(gap, shortfall(check))
		if check.Retried > 0 && !check.Rest { // a project may retry any test but a behaviour's
			retried = cmp.Or(retried, check)
		}
	}
	switch {
	case len(r.Untaken) > 0:
		return Observation{Cause: Untaken, Detail: UntakenTests(r)}
	case gap != "":
		return Observation{Cause: Unsettled, Detail: gap}
	case retried != nil:
		return Observation{Kind: Flaky, Failure: retried.Failure}
	}
	return Observation{Kind: Passed}
}

// UntakenTests names the tests that the attempt found in no transport's packages, and says what to do. It gives "" for none.
func UntakenTests(r *attempt.Record) string {
	if len(r.Untaken) == 0 {
		return ""
	}
	return "the project's own test command would run these, and no unit takes them: " + strings.Join(r.Untaken, ", ") +
		"\nAdd each to a transport's `packages`, or to `left-out` if it should not run here."
}

// Suspected reports whether the behaviour was open or failing when the attempt was stopped. Where the
// runner cannot tell what was open, that is every behaviour not seen to pass.
func Suspected(r *attempt.Record, behaviour string) bool {
	for i := range r.Checks {
		check := &r.Checks[i]
		if check.Behaviour != behaviour {
			continue
		}
		if len(check.Open) > 0 || check.Failures() > 0 || check.Retried > 0 {
			return true
		}
		if !r.OpenKnown && (check.Rest || shortfall(check) != "") {
			return true
		}
	}
	return false
}
