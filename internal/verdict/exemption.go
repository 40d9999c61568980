package verdict

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Exemption entitles one cell to N/A. Only Finding.Exemption makes a valid one.
type Exemption struct {
	finding Finding
	beside  []*attempt.Record
}

// Valid is false for the zero value.
func (e Exemption) Valid() bool { return e.finding.Newest != nil }

// Finding gives what the exemption rests on; its Subject names the cell.
func (e Exemption) Finding() Finding { return e.finding }

// Beside gives the other attempts that it rests on: one in which the row passed something, and one in which
// another row had a result for a test that this one lacks.
func (e Exemption) Beside() []*attempt.Record { return e.beside }

// Surroundings are what is known of a behaviour's row, and of the behaviour in other rows.
type Surroundings struct {
	// Attempts are the newest of the row's behaviours that pass, and of the behaviour in rows where it has a result.
	Attempts []*attempt.Record
	// OnEachStack are the behaviour's findings on the row's own stack and on its embedded one.
	OnEachStack []Finding
	// Probed says that confrun saw for itself that the broker was up. Otherwise only a pass in the same run shows that.
	Probed bool
}

// Untested reports whether the newest attempt is complete, and in each variant only skipped the behaviour's
// tests or had none. It is false once the behaviour has failed on these sources.
func (f Finding) Untested() bool {
	return f.Cause == Unsettled && f.Failures == 0 && !anyCheck(f.Newest, f.Behaviour, ranATest)
}

// Skip gives what the newest attempt's first skipped test said, or nil.
func (f Finding) Skip() *attempt.Note {
	for i := 0; f.Newest != nil && i < len(f.Newest.Checks); i++ {
		if check := &f.Newest.Checks[i]; check.Behaviour == f.Behaviour && check.Skip != nil {
			return check.Skip
		}
	}
	return nil
}

// Exemption gives the right to write N/A, or says why the finding does not give it.
func (f Finding) Exemption(around Surroundings) (Exemption, error) {
	f = Judge(f.subject, f.history, f.rules)
	if err := f.neverRan(); err != nil {
		return Exemption{}, err
	}
	for _, other := range around.OnEachStack {
		if err := other.ruleOutElsewhere(); err != nil {
			return Exemption{}, fmt.Errorf("on the stack %s, %w", other.Newest.Stack.Name, err)
		}
	}
	own := f.Newest
	inRow := func(r *attempt.Record) bool { return path.Dir(r.Unit) == path.Dir(own.Unit) }
	passed := slices.DeleteFunc(slices.Clone(around.Attempts), func(r *attempt.Record) bool {
		return !inRow(r) || r.Stack.Name != own.Stack.Name || !passedAnother(r, f.Behaviour)
	})
	served := slices.IndexFunc(passed, func(r *attempt.Record) bool { return around.Probed || r.Run == own.Run })
	switch {
	case len(passed) == 0:
		return Exemption{}, errors.New("no other behaviour of its row has passed on that stack, so it may be skipped only because the broker is down; run the whole row")
	case served < 0:
		return Exemption{}, errors.New("the row's other behaviours passed in another run, and no probe shows that the broker was up in this one; run the whole row at once")
	}
	exemption := Exemption{f, []*attempt.Record{passed[served]}}
	if !anyCheck(own, f.Behaviour, func(check *attempt.Check) bool { return check.Skipped == 0 }) {
		return exemption, nil
	}
	if own.ExitCode != 0 {
		return Exemption{}, errors.New("it has no test in an attempt in which another failed, which may have ended the run early; run it by itself, with --behaviour")
	}
	for _, r := range around.Attempts {
		if !inRow(r) && Observe(r, f.Behaviour).Kind != Unproven {
			exemption.beside = append(exemption.beside, r)
			return exemption, nil
		}
	}
	return Exemption{}, fmt.Errorf("no test of its own skipped itself (%s), and no other row has a result for it; check its name, or run a row that has it", f.Detail)
}

var (
	errHasFailed = errors.New("it has failed on these sources, and a failure is never N/A; fix it, or defer it")
	errHasRun    = errors.New("some of its tests have run on these sources, so it applies")
	errMayHang   = fmt.Errorf("it may have been running when its unit timed out, and needs %d complete attempts since", cleanAfterTimeout)
)

// neverRan says what, in the behaviour's own attempts, rules an exemption out.
func (f Finding) neverRan() error {
	switch {
	case f.Kind == Passed:
		return errors.New("it passed, so it applies; `confrun record` writes that")
	case f.Failures > 0:
		return errHasFailed
	case f.Cause != Unsettled:
		return f.noResult()
	case anyCheck(f.Newest, f.Behaviour, func(check *attempt.Check) bool { return check.Imposed > 0 }):
		return errors.New("it did not skip itself: it failed as was expected of it, or was passed over after another test had failed")
	case !f.Untested() || f.passedOnce():
		return errHasRun
	case f.mayHang():
		return errMayHang
	case f.rules.RealBroker && f.Newest.Stack.Emulator:
		return fmt.Errorf("it ran on the emulator %s, and real-broker asks for the real one", f.Newest.Stack.Name)
	}
	return nil
}

// ruleOutElsewhere says what, in the attempts on one of a row's stacks, rules out an exemption for a skip on the other.
// An emulator may well do what its broker cannot, so a pass there does not.
func (f Finding) ruleOutElsewhere() error {
	switch {
	case f.Failures > 0:
		return errHasFailed
	case f.mayHang():
		return errMayHang
	case f.passedOnce() && !f.Newest.Stack.Emulator:
		return errHasRun
	}
	return nil
}

func (f Finding) passedOnce() bool {
	return slices.ContainsFunc(f.attempts, func(r *attempt.Record) bool {
		return anyCheck(r, f.Behaviour, func(check *attempt.Check) bool { return check.Passed > 0 })
	})
}

func (f Finding) mayHang() bool {
	return f.Timeout != nil && f.completeSince(f.Timeout) < cleanAfterTimeout
}

func (f Finding) completeSince(timeout *attempt.Record) (complete int) {
	for _, r := range f.attempts[slices.Index(f.attempts, timeout):] {
		if cause, _ := Ending(r); cause == "" {
			complete++
		}
	}
	return complete
}

func passedAnother(r *attempt.Record, behaviour string) bool {
	return slices.ContainsFunc(r.Checks, func(check attempt.Check) bool {
		return check.Behaviour != behaviour && !check.Rest && Observe(r, check.Behaviour).Kind == Passed
	})
}

func ranATest(check *attempt.Check) bool { return check.Passed+check.Failures()+check.Imposed > 0 }

func anyCheck(r *attempt.Record, behaviour string, is func(*attempt.Check) bool) bool {
	for i := range r.Checks {
		if r.Checks[i].Behaviour == behaviour && is(&r.Checks[i]) {
			return true
		}
	}
	return false
}
