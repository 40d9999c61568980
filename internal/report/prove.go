package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/schedule/prove"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
)

var fates = map[verdict.Fate]struct {
	word   string
	signal gate.Signal
}{
	verdict.Killed:        {"killed", gate.Green},
	verdict.Survived:      {"survived", gate.Red},
	verdict.AlreadyFailed: {"failing", gate.Red},
	verdict.NoProof:       {"no-proof", gate.NoResult},
}

// Cases prints what became of each mutant.
func (t *Text) Cases(cases []prove.Case) {
	const longestLine, longestKiller = 600, 400
	killed := 0
	for _, c := range cases {
		fate := fates[c.Fate]
		fmt.Fprintln(t.Out, paint(t.Colour, fate.signal, fmt.Sprintf("%-9s", fate.word)),
			safe.Inert(logs.Clean(fmt.Sprintf("%s %s  %s", c.Unit.ID, c.Behaviour, c.Patch), longestLine)))
		switch c.Fate {
		case verdict.Killed:
			killed++
			for _, killer := range c.Killers {
				first, _, _ := strings.Cut(killer.String(), "\n")
				fmt.Fprint(t.Out, block("by "+first, longestKiller))
			}
		case verdict.Survived:
			fmt.Fprint(t.Out, block("its tests pass with the patch: make them stricter, or check that the patch breaks "+c.Behaviour, longestLine))
		case verdict.NoProof:
			fmt.Fprint(t.Out, block(string(c.Cause)+": "+c.Detail, unitBytes/2))
		case verdict.AlreadyFailed:
			fmt.Fprint(t.Out, block(c.Detail, unitBytes/2))
		}
		if len(c.AlsoHit) > 0 {
			fmt.Fprint(t.Out, block("the patch also broke "+strings.Join(c.AlsoHit, ", "), longestLine))
		}
		if c.Fate != verdict.Killed && c.Deciding != nil {
			fmt.Fprint(t.Out, block("next: "+t.Place.Command("logs", c.Unit.ID, "--attempt", c.Deciding.ID), longestLine))
		}
	}
	fmt.Fprintf(t.Out, "\n%d of %s killed\n", killed, plural(len(cases), "mutant"))
}

// CasesJSON is Cases for programs.
func CasesJSON(out io.Writer, cases []prove.Case) error {
	type trial struct {
		ID        string          `json:"id"`
		Behaviour string          `json:"behaviour"`
		Patch     string          `json:"patch"`
		Fate      string          `json:"fate"`
		Cause     verdict.Cause   `json:"cause,omitempty"`
		Detail    string          `json:"detail,omitempty"`
		KilledBy  []*attempt.Note `json:"killed_by,omitempty"`
		AlsoBroke []string        `json:"also_broke,omitempty"`
	}
	trials := make([]trial, len(cases))
	for i, c := range cases {
		trials[i] = trial{c.Unit.ID, c.Behaviour, c.Patch, fates[c.Fate].word, c.Cause, c.Detail, c.Killers, c.AlsoHit}
	}
	return writeUnits(out, trials)
}
