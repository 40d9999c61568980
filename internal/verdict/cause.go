// Package verdict judges attempt records. It is pure, and it is the only maker of the Proof and the
// Grounds that the ledger asks for.
package verdict

import (
	"cmp"
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Cause says why there is no result. It is empty where there is one.
type Cause string

// Traits are all that the rest of confrun needs to know of a cause.
type Traits struct {
	// Advice leads up to the command that runs the unit again, and IfItRecurs follows that command.
	Advice, IfItRecurs string
	// NeedsRepair says that running the unit again, as it is, would not help.
	NeedsRepair bool
	// CutsTestsOff says that the tests had no chance to clean up, so their stack is not used again.
	CutsTestsOff bool
	// OutputExplains says that the record has to quote the end of the log.
	OutputExplains bool

	cause Cause
	seen  func(*attempt.Record) string // says in a sentence how an attempt shows the cause, or gives ""
	// onlyDoubts says that the cause voids the attempt's failures and skips, and leaves its passes standing.
	onlyDoubts bool
}

// The causes, in the order in which they apply.
var (
	Abandoned   = declare("abandoned", unfinished, Traits{})
	Interrupted = declare("interrupted", func(r *attempt.Record) string { return r.Faults.Interrupted }, Traits{CutsTestsOff: true})
	TimedOut    = declare("timed-out", func(r *attempt.Record) string { return r.Faults.TimedOut }, Traits{
		Advice:       "A timeout is no result, and no number of timeouts adds up to grounds. Run it again:",
		IfItRecurs:   "If it hangs every time, make the test give up on its own clock: that is a failure, which can be deferred.",
		CutsTestsOff: true, OutputExplains: true,
	})
	Blocked = declare("blocked", func(r *attempt.Record) string { return r.Faults.Blocked }, Traits{
		Advice: "Give the stack what it requires, and run it:",
	})
	StackFailed = declare("stack-failed", func(r *attempt.Record) string { return r.Faults.StackFailed }, Traits{})
	BuildFailed = declare("build-failed", func(r *attempt.Record) string { return r.Faults.BuildFailed }, Traits{NeedsRepair: true})
	BrokerLost  = declare("broker-lost", lostBroker, Traits{})
	// LogLimit comes before Crashed, since confrun stops a flood with a signal.
	LogLimit      = declare("log-limit", func(r *attempt.Record) string { return r.Faults.LogLimit }, Traits{CutsTestsOff: true, OutputExplains: true})
	Crashed       = declare("crashed", crash, Traits{CutsTestsOff: true, OutputExplains: true})
	Edited        = declare("edited", editedSource, Traits{})
	Inconsistent  = declare("inconsistent", contradiction, Traits{NeedsRepair: true, OutputExplains: true})
	ControlFailed = declare("control-failed", failedControl, Traits{
		Advice: "That is work to do on the tests, and says nothing of the transport. After it:", NeedsRepair: true,
	})
	UndeclaredSource = declare("undeclared-source", func(r *attempt.Record) string { return r.Faults.Undeclared }, Traits{
		Advice: "Put that line in the config, and run it again:", NeedsRepair: true,
	})
	OtherCode = declare("other-code", func(r *attempt.Record) string { return r.Faults.OtherCode }, Traits{
		Advice: "Have the tests load this checkout's code, and run it again:", NeedsRepair: true,
	})

	// An outage that the stack came back from applies here, under the name BrokerLost.
	_            = declare(BrokerLost, func(r *attempt.Record) string { return r.Doubts.Outage }, Traits{onlyDoubts: true})
	MachineFault = declare("machine-fault", func(r *attempt.Record) string { return r.Doubts.Machine }, Traits{onlyDoubts: true})
	Refused      = declare("refused", func(r *attempt.Record) string { return r.Doubts.Refused }, Traits{
		Advice:     "A broker that cannot be reached says nothing of the transport. Mend the stack or the address, and run it again:",
		IfItRecurs: "If the tests stop their broker on purpose, set `restarts-broker: true` on their class.", NeedsRepair: true, onlyDoubts: true,
	})
	Unprobed = declare("unprobed", func(r *attempt.Record) string { return r.Doubts.Unprobed }, Traits{
		Advice: "Give its stack a `ready` probe, and run it again:", NeedsRepair: true, onlyDoubts: true,
	})

	// Untaken is the cause where a rest unit would have passed, had the config accounted for every test.
	Untaken = declare("untaken", neverOfAnAttempt, Traits{NeedsRepair: true})
	// NotRun is the cause where there is no attempt.
	NotRun = declare("not-run", neverOfAnAttempt, Traits{Advice: "Run it first:"})
	// Unsettled is the cause where a complete attempt still proves nothing of a behaviour.
	Unsettled = declare("unproven", neverOfAnAttempt, Traits{})
)

var causes []Traits

func declare(cause Cause, seen func(*attempt.Record) string, traits Traits) Cause {
	traits.cause, traits.seen, traits.Advice = cause, seen, cmp.Or(traits.Advice, "Run it again:")
	causes = append(causes, traits)
	return cause
}

func neverOfAnAttempt(*attempt.Record) string { return "" }

// Traits gives the cause's traits. The empty cause has none.
func (c Cause) Traits() Traits {
	if at := slices.IndexFunc(causes, func(t Traits) bool { return t.cause == c }); at >= 0 {
		return causes[at]
	}
	return Traits{}
}
