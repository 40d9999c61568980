package report

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/sys/safe"
)

// ExemptLines gives the commands that would write N/A for the units' untested behaviours. Those of a row
// that have one reason share a line.
func (p Place) ExemptLines(units []gate.Unit) (lines []string) {
	type group struct{ row, reason string }
	var groups []group
	behaviours := map[group][]string{}
	for _, unit := range units {
		for _, b := range unit.Results {
			if !b.Exemptable {
				continue
			}
			g := group{ledger.ConfigurationID(unit.Unit), exemptReason(b)}
			if behaviours[g] == nil {
				groups = append(groups, g)
			}
			behaviours[g] = append(behaviours[g], b.Behaviour)
		}
	}
	for _, g := range groups {
		lines = append(lines, p.exempt(g.row, g.reason, behaviours[g]...))
	}
	return lines
}

// exempt leaves the handle for the user to fill in, unless only one may sign.
func (p Place) exempt(row, reason string, behaviours ...string) string {
	signOff := "@YOUR-HANDLE"
	if len(p.SignOff) == 1 {
		signOff = p.SignOff[0]
	}
	return p.commandOn("exempt", append([]string{row}, behaviours...), "--sign-off", signOff, "--reason", reason)
}

// exemptReason quotes the end of what the test said, which is where a skip stands.
func exemptReason(b gate.Behaviour) string {
	const longest = 200
	skip := b.Skip()
	if skip == nil {
		return "this row's suite has no such test"
	}
	said := strings.TrimSpace(skip.Message)
	said = location.ReplaceAllString(said[strings.LastIndexByte(said, '\n')+1:], "")
	return "its test skips itself: " + cmp.Or(safe.Line(said, longest), "it gives no reason")
}

// location is what Go puts before each line that a test logs.
var location = regexp.MustCompile(`^\s*\S+\.go:\d+: `)
