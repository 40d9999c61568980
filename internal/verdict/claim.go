package verdict

import (
	"errors"
	"fmt"
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Proof entitles one cell to Pass or Fixed. Only Finding.Proof makes a valid one.
type Proof struct{ finding Finding }

// Valid is false for the zero value.
func (p Proof) Valid() bool { return p.finding.Kind == Passed }

// Finding gives what the proof rests on; its Subject names the cell.
func (p Proof) Finding() Finding { return p.finding }

// Ground is the kind of reason for which a behaviour may be deferred.
type Ground string

// The grounds for a deferral.
const (
	GroundFailed  Ground = "failed"
	GroundFlaky   Ground = "flaky"
	GroundBlocked Ground = "blocked"
)

// Grounds entitle one cell to Deferred. Only Finding.Grounds makes valid ones.
type Grounds struct {
	finding Finding
	ground  Ground
}

// Valid is false for the zero value.
func (g Grounds) Valid() bool { return g.ground != "" }

// Ground says which kind they are.
func (g Grounds) Ground() Ground { return g.ground }

// Finding gives what the grounds rest on; its Subject names the cell.
func (g Grounds) Finding() Finding { return g.finding }

// Proof gives the right to claim a Pass, or says why the finding does not earn one.
func (f Finding) Proof() (Proof, error) {
	f = Judge(f.subject, f.history, f.rules)
	switch {
	case f.Kind == Unproven:
		return Proof{}, f.noResult()
	case f.Kind != Passed:
		return Proof{}, fmt.Errorf("its finding is %s: it failed %d of %d", f.Kind, f.Failures, f.Results)
	case f.Clean < f.rules.PassAfter:
		return Proof{}, fmt.Errorf("it has %d of the %d clean attempts that pass-after asks for", f.Clean, f.rules.PassAfter)
	case f.rules.RealBroker && f.Newest.Stack.Emulator:
		return Proof{}, fmt.Errorf("it passed on the emulator %s, and real-broker asks for the real one", f.Newest.Stack.Name)
	}
	return Proof{f}, nil
}

// Grounds gives the right to defer, or says why the finding does not give it.
func (f Finding) Grounds() (Grounds, error) {
	f = Judge(f.subject, f.history, f.rules)
	switch {
	case f.Cause == Blocked && (f.rules.StackWasReached || slices.ContainsFunc(f.history, GotPastRequires)):
		return Grounds{}, errors.New("it is blocked now, but an attempt on these sources got past `requires`, so it can be run")
	case f.Cause == Blocked:
		return Grounds{f, GroundBlocked}, nil
	case f.Kind == Unproven:
		return Grounds{}, f.noResult()
	case f.Kind == Passed:
		return Grounds{}, errors.New("it passed, so there is nothing to defer")
	case f.OnlyUnderLoad() && f.SharedRace:
		return Grounds{}, errors.New("it has failed only for a data race while other behaviours ran beside it, and the race may be theirs")
	case f.OnlyUnderLoad():
		return Grounds{}, errors.New("it has failed only while other units used its stack, and load may be the cause")
	case f.Kind == Flaky:
		return Grounds{f, GroundFlaky}, nil
	}
	return Grounds{f, GroundFailed}, nil
}

// GotPastRequires reports whether an attempt found all that its stack requires.
func GotPastRequires(r *attempt.Record) bool { return r.PastRequires || r.ReachedTests }

func (f Finding) noResult() error {
	if f.Newest == nil {
		return fmt.Errorf("there is no result (%s): %s", NotRun, f.Detail)
	}
	return fmt.Errorf("its newest attempt is no result (%s): %s", f.Cause, f.Detail)
}

// Prefer picks the finding that speaks for a cell, given those on its own stack and on its embedded
// one. A newest attempt that was no result always stands. Otherwise the cell's own stack wins once its
// tests have run, unless it is the only emulator of the two.
func Prefer(own, embedded Finding) Finding {
	preferred := prefer(own, embedded)
	preferred.stacks = []Finding{own, embedded}
	return preferred
}

func prefer(own, embedded Finding) Finding {
	if embedded.Newest == nil || embedded.Cause == Blocked { // what a stand-in lacks says nothing of the cell
		return own
	}
	if own.Newest == nil {
		return embedded
	}
	newer := own
	if embedded.Newest.ID > own.Newest.ID {
		newer = embedded
	}
	if newer.Kind == Unproven {
		return newer
	}
	senior, junior := own, embedded
	if own.Newest.Stack.Emulator && !embedded.Newest.Stack.Emulator {
		senior, junior = embedded, own
	}
	if senior.reachedTests() {
		return senior
	}
	return junior
}

func (f Finding) reachedTests() bool {
	return slices.ContainsFunc(f.Attempts(), func(r *attempt.Record) bool { return r.ReachedTests })
}
