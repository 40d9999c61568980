package report

import (
	"slices"
	"strconv"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/toolchain"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Place says how to point a user at things from where they stand.
type Place struct {
	Config  string                       // as given with --config; "" if it was found
	SignOff []string                     // the handles that may sign; empty for anyone
	Log     func(*attempt.Record) string // the path of an attempt's log
	schedule.Narrowing
}

// Command gives a confrun command line that a shell reads as it is meant.
func (p Place) Command(words ...string) string {
	if p.Config != "" {
		words = append(slices.Clone(words), "--config", p.Config)
	}
	line := "confrun"
	for _, word := range words {
		line += " " + safe.ShellWord(word)
	}
	return line
}

// Next gives the command to type about a unit, or "" if it needs none.
func (p Place) Next(unit gate.Unit) string {
	worst := worst(unit)
	exec := execWords(unit.Unit)
	switch {
	case worst.Promotable:
		return p.Command("record", ledger.ConfigurationID(unit.Unit), worst.Behaviour)
	case worst.Standing == ledger.NowPasses:
		return p.Command(append(exec, "--behaviour", worst.Behaviour, "--repeat", strconv.Itoa(unit.ClearsAfter))...)
	case worst.Signal == gate.Green:
		return ""
	case worst.NeedsRunAlone() && unit.Rest == nil:
		return p.Command(append(exec, "--behaviour", worst.Behaviour)...)
	case worst.Kind != verdict.Unproven:
		return p.logs(unit, telling(worst))
	case worst.Cause == verdict.Untaken:
		return p.Command(exec...)
	case worst.LacksTests() && worst.Skip() == nil && unit.Rest == nil:
		if !toolchain.Named(unit.Transport.Runner).Unfiltered { // its filter kept the real names out of the attempt
			return p.Command("plan", "--unit", unit.ID, "--report", "REPORT_OF_THE_WHOLE_SUITE")
		}
		return p.Command("plan", "--check", "--unit", unit.ID)
	case worst.LacksTests(), worst.Cause.Traits().NeedsRepair:
		return p.logs(unit, worst.Newest)
	case slices.ContainsFunc(unit.Results, func(b gate.Behaviour) bool { return b.Kind != verdict.Unproven }):
		exec = append(exec, "--resume")
	}
	return p.Command(exec...)
}

// Advice says, as indented lines, what to type about a finding that settles no cell. changed is what has
// changed since the unit last ran.
func (p Place) Advice(unit plan.Unit, f verdict.Finding, changed string) []string {
	if embedded := unit.Configuration.Embedded; embedded != nil && f.Newest != nil && f.Newest.Stack.Name == embedded.Name {
		unit.Stack = embedded
	}
	exec, traits := execWords(unit), f.Cause.Traits()
	switch {
	case f.Cause == verdict.NotRun && changed != "":
		traits.Advice = "Since its last attempt, " + changed + ". Run it on the current sources:"
	case f.LacksTests():
		traits.Advice = "A skipped or missing test shows nothing. If the behaviour does not apply to this row, `confrun exempt` writes N/A. If it is a gap, let the test run and fail: that can be deferred. Then:"
	case f.NeedsRunAlone():
		traits.Advice, exec = "Run it alone:", append(exec, "--behaviour", f.Behaviour)
	case f.Kind != verdict.Unproven:
		return nil
	}
	lines := []string{"  " + traits.Advice, "    " + p.Command(exec...)}
	if traits.IfItRecurs != "" {
		lines = append(lines, "  "+traits.IfItRecurs)
	}
	return lines
}

// execWords gives the arguments that run a unit on its stack.
func execWords(unit plan.Unit) []string {
	if unit.Stack != unit.Configuration.Stack {
		return []string{"exec", "--unit", unit.ID, "--embedded"}
	}
	return []string{"exec", "--unit", unit.ID}
}

func (p Place) logs(unit gate.Unit, r *attempt.Record) string {
	if unit.Latest != nil && r.ID == unit.Latest.ID {
		return p.Command("logs", unit.ID)
	}
	return p.Command("logs", unit.ID, "--attempt", r.ID)
}

// telling picks the attempt whose log explains a behaviour: the one with its error, or else its newest.
func telling(b gate.Behaviour) *attempt.Record {
	if b.Failure != nil {
		for _, r := range slices.Backward(b.Attempts()) {
			if r.RanAs == "" && slices.Contains(r.Errors(b.Behaviour), b.Failure) {
				return r
			}
		}
	}
	return b.Newest
}

// TellingLog gives the log that best explains a unit, or "".
func (p Place) TellingLog(unit gate.Unit) string {
	if record := telling(worst(unit)); record != nil {
		return p.Log(record)
	}
	return ""
}
