package verdict

import (
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
)

// FailedAlone reports whether the attempt shows a failure of the behaviour that nothing beside it can explain.
func FailedAlone(r *attempt.Record, behaviour string) bool {
	return r.Alone && Observe(r, behaviour).Kind.Fails() && !SharedRace(r, behaviour)
}

// SharedRace reports whether the behaviour failed only for a data race, in a process that ran other behaviours
// too. The race detector fails every running test, so the race may be another's.
func SharedRace(r *attempt.Record, behaviour string) bool {
	return onlyRaced(r, behaviour) && (r.Siblings.Raced > 0 || slices.ContainsFunc(r.Checks, func(check attempt.Check) bool {
		return check.Control == "" && check.Behaviour != behaviour
	}))
}

func onlyRaced(r *attempt.Record, behaviour string) bool {
	raced, failures := 0, 0
	for i := range r.Checks {
		if check := &r.Checks[i]; check.Behaviour == behaviour {
			raced, failures = raced+check.Raced, failures+check.Failures()
		}
	}
	return raced > 0 && raced == failures
}

// raceOwner names another behaviour that explains a shared race: it raced in that attempt, and by itself too.
// With no such behaviour the race needs several tests, or is rare, and counts against each of them.
func (f Finding) raceOwner(r *attempt.Record) string {
	if !SharedRace(r, f.Behaviour) {
		return ""
	}
	for _, check := range r.Checks {
		other := check.Behaviour
		if other != f.Behaviour && check.Raced > 0 && slices.ContainsFunc(f.history, func(own *attempt.Record) bool {
			return onlyRaced(own, other) && FailedAlone(own, other)
		}) {
			return other
		}
	}
	return ""
}
