package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/safe"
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
		end := slices.Index(words, "--")
		if end < 0 {
			end = len(words)
		}
		words = slices.Insert(slices.Clone(words), end, "--config", p.Config)
	}
	line := "confrun"
	for _, word := range words {
		line += " " + safe.ShellWord(word)
	}
	return line
}

// commandOn is Command with names as its arguments. One that starts with "-" would be read as a flag, so then they come last.
func (p Place) commandOn(command string, names []string, flags ...string) string {
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") }) {
		return p.Command(slices.Concat([]string{command}, flags, []string{"--"}, names)...)
	}
	return p.Command(slices.Concat([]string{command}, names, flags)...)
}

// Leads gives what helps to look into a unit that is not green: its broker's errors, and the command that runs its failed test.
func (p Place) Leads(unit gate.Unit) (leads []string) {
	const longestError = 200
	worst := worst(unit)
	r := telling(worst)
	if r == nil || worst.Signal == gate.Green {
		return nil
	}
	if r.BrokerErrors != nil {
		lead := "the broker logged (" + p.logs(unit, r, "--broker") + "):"
		for _, line := range r.BrokerErrors {
			lead += "\n" + safe.Line(line, longestError)
		}
		leads = append(leads, lead)
	}
	if worst.Failure != nil && worst.Failure.ByHand != "" {
		command := worst.Failure.ByHand
		if unit.Stack != nil || len(unit.Configuration.Env) > 0 {
			var flags []string
			if unit.Stack != unit.Configuration.Stack {
				flags = []string{"--embedded"}
			}
			command = `eval "$(` + p.commandOn("up", []string{strings.TrimSuffix(ledger.ConfigurationID(unit.Unit), "/-")}, flags...) + `)" && ` + command
		}
		leads = append(leads, "test: "+command)
	}
	return leads
}

// renamed says, for each pattern that matched nothing, which names like it another unit has reported.
func renamed(units []gate.Unit) (lines []string) {
	const most, longest = 20, 600
	for _, unit := range units {
		for _, b := range unit.Results {
			if b.NearestElsewhere != nil && len(lines) < most {
				lines = append(lines, safe.Line(unit.ID+" "+b.Behaviour+" has no test. Was it renamed? The nearest are "+strings.Join(b.NearestElsewhere, ", "), longest))
			}
		}
	}
	return lines
}

// Next gives the command to type about a unit, or "" if it needs none.
func (p Place) Next(unit gate.Unit) string {
	worst := worst(unit)
	exec := execWords(unit.Unit)
	switch {
	case worst.Promotable:
		return p.commandOn("record", []string{ledger.ConfigurationID(unit.Unit), worst.Behaviour})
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
		switch {
		case runnerinfo.Named(unit.Transport.Runner).Unfiltered:
			return p.Command("plan", "--check", "--unit", unit.ID)
		case worst.HasNearest():
			return p.Command(exec...)
		}
		return p.Command("plan", "--unit", unit.ID, "--report", "REPORT_OF_THE_WHOLE_SUITE") // its filter kept the real names out of the attempt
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

func (p Place) logs(unit gate.Unit, r *attempt.Record, flags ...string) string {
	if unit.Latest == nil || r.ID != unit.Latest.ID {
		flags = append([]string{"--attempt", r.ID}, flags...)
	}
	return p.commandOn("logs", []string{unit.ID}, flags...)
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

// tellingLog gives the log that best explains a unit, or "".
func (p Place) tellingLog(unit gate.Unit) string {
	if record := telling(worst(unit)); record != nil {
		return p.Log(record)
	}
	return ""
}
