package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/gate"
	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
)

// Place says how to point a user at things from where they stand.
type Place struct {
	Config string                       // as given with --config; "" if it was found
	Log    func(*attempt.Record) string // the path of an attempt's log
}

var plainWord = regexp.MustCompile(`^[\w./@:+=,-]+$`)

// Command gives a confrun command line that a shell reads as it is meant.
func (p Place) Command(words ...string) string {
	if p.Config != "" {
		words = append(slices.Clone(words), "--config", p.Config)
	}
	line := "confrun"
	for _, word := range words {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line += " " + word
	}
	return line
}

// Next gives the command to type about a unit, or "" if it needs none.
func (p Place) Next(unit gate.Unit) string {
	worst := worst(unit)
	exec := []string{"exec", "--unit", unit.ID}
	if unit.Stack != unit.Configuration.Stack {
		exec = append(exec, "--embedded")
	}
	switch {
	case worst.Promotable:
		return p.Command("record", ledger.ConfigurationID(unit.Unit), worst.Behaviour)
	case worst.Standing == ledger.NowPasses:
		return p.Command(append(exec, "--behaviour", worst.Behaviour, "--repeat", strconv.Itoa(unit.ClearsAfter))...)
	case worst.Signal == gate.Green:
		return ""
	case worst.OnlyUnderLoad(), worst.SharedRace && worst.Kind == verdict.Unproven:
		return p.Command(append(exec, "--behaviour", worst.Behaviour)...)
	case worst.Kind != verdict.Unproven:
		return p.logs(unit, telling(worst))
	case worst.LacksTests() && !wasSkipped(worst):
		if unit.Transport.Runner != "command" { // its filter kept the real names out of the attempt
			return p.Command("plan", "--unit", unit.ID, "--report", "REPORT_OF_THE_WHOLE_SUITE")
		}
		return p.Command("plan", "--check", "--unit", unit.ID)
	case worst.LacksTests(), worst.Cause == verdict.ControlFailed,
		worst.Cause == verdict.Inconsistent, worst.Cause == verdict.BuildFailed:
		return p.logs(unit, worst.Newest) // running it again would not help
	case slices.ContainsFunc(unit.Results, func(b gate.Behaviour) bool { return b.Kind != verdict.Unproven }):
		exec = append(exec, "--resume")
	}
	return p.Command(exec...)
}

func (p Place) logs(unit gate.Unit, r *attempt.Record) string {
	if unit.Latest != nil && r.ID == unit.Latest.ID {
		return p.Command("logs", unit.ID)
	}
	return p.Command("logs", unit.ID, "--attempt", r.ID)
}

func wasSkipped(b gate.Behaviour) bool {
	return slices.ContainsFunc(b.Newest.Checks, func(check attempt.Check) bool {
		return check.Behaviour == b.Behaviour && check.Skip != nil
	})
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
