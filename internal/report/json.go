package report

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
)

const jsonVersion = 1

type jsonUnit struct {
	ID         string               `json:"id"`
	Outcome    string               `json:"outcome"`
	Cause      verdict.Cause        `json:"cause,omitempty"`
	Detail     string               `json:"detail,omitempty"`
	Behaviours object               `json:"behaviours"`
	Tests      jsonTests            `json:"tests"`
	Skips      []attempt.SkipReason `json:"skips,omitempty"`
	Untaken    []string             `json:"untaken,omitempty"`
	Log        string               `json:"log,omitempty"`
	Stack      string               `json:"stack,omitempty"`
	Emulator   bool                 `json:"emulator,omitempty"`
	Toolchain  string               `json:"toolchain,omitempty"`
	Images     map[string]string    `json:"images,omitempty"`
	Seconds    float64              `json:"seconds"`
	Open       []string             `json:"open,omitempty"`
	Output     string               `json:"output,omitempty"`
	Findings   []jsonFinding        `json:"findings"`
	Next       string               `json:"next,omitempty"`
}

type jsonTests struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

type jsonFinding struct {
	Behaviour string        `json:"behaviour"`
	Title     string        `json:"title,omitempty"`
	Finding   string        `json:"finding"`
	Cause     verdict.Cause `json:"cause,omitempty"`
	Detail    string        `json:"detail,omitempty"`
	Error     *attempt.Note `json:"error,omitempty"`
	Results   int           `json:"results"`
	Failures  int           `json:"failures"`
	UnderLoad bool          `json:"only_under_load,omitempty"`
	Cell      string        `json:"cell,omitempty"`
	Deferral  string        `json:"deferral,omitempty"`
	Exempt    string        `json:"exempt,omitempty"`
}

// object is a JSON object that keeps the config's order.
type object [][2]string

func (o object) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, pair := range o {
		member, err := json.Marshal(map[string]string{pair[0]: pair[1]})
		if err != nil {
			return nil, err
		}
		members = append(members, member[1:len(member)-1])
	}
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}'), nil
}

// JSON prints a run as one document.
func JSON(out io.Writer, place Place, units []gate.Unit) error {
	all := make([]jsonUnit, len(units))
	for i, unit := range units {
		u := jsonUnit{ID: unit.ID, Outcome: unit.Outcome.String(), Cause: unit.Cause, Next: place.Next(unit)}
		u.Tests.Passed, u.Tests.Failed, u.Tests.Skipped = unit.Tests()
		if unit.Stack != nil {
			u.Stack, u.Emulator = unit.Stack.Name, unit.Stack.Emulator
		}
		if unit.Newest != nil {
			u.Log, u.Seconds, u.Open = place.Log(unit.Newest), unit.Newest.Duration.Seconds(), verdict.OpenTests(unit.Newest)
			u.Toolchain, u.Images = unit.Newest.Toolchain, unit.Newest.Stack.Images
			u.Output, u.Skips, u.Untaken = unit.Newest.Output, unit.Newest.Skips, unit.Newest.Untaken
		}
		for _, b := range unit.Results {
			finding := jsonFinding{
				Behaviour: b.Behaviour, Title: b.Declared.Title, Finding: b.Kind.String(), Cause: b.Cause, Detail: b.Detail, Error: b.Failure,
				Results: b.Results, Failures: b.Failures, UnderLoad: b.OnlyUnderLoad(),
			}
			if unit.Rest == nil {
				u.Behaviours, finding.Cell = append(u.Behaviours, [2]string{b.Behaviour, b.Kind.String()}), b.Cell.String()
			}
			if b.Exemptable {
				finding.Exempt = place.exempt(ledger.ConfigurationID(unit.Unit), exemptReason(b), b.Behaviour)
			}
			if b.Standing != ledger.NotDeferred {
				finding.Deferral = b.Standing.String()
			}
			if u.Detail == "" && unit.Cause != "" && b.Cause == unit.Cause {
				u.Detail = b.Detail
			}
			u.Findings = append(u.Findings, finding)
		}
		all[i] = u
	}
	return writeUnits(out, all, place.LeftOut...)
}

// writeUnits prints the frame that every JSON output shares.
func writeUnits(out io.Writer, units any, leftOut ...string) error {
	return safe.JSON(out, struct {
		Version   int      `json:"version"`
		Generator string   `json:"generator"` // by which any checkout knows that the file is no source
		Units     any      `json:"units"`
		LeftOut   []string `json:"left_out,omitempty"`
	}{jsonVersion, "confrun", units, leftOut}, "  ")
}
