package schedule

import (
	"regexp"
	"slices"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// dataRace is what Go's testing package adds to each test that was running when the detector fired.
var dataRace = regexp.MustCompile(`race detected during execution of test`)

// portInUse is how systems, Node and Docker refuse a port that something else holds.
var portInUse = regexp.MustCompile(`(?i)address (already )?in use|EADDRINUSE|port is already allocated`)

func sawPortInUse(report runners.Report, output string) bool {
	return portInUse.MatchString(output) || slices.ContainsFunc(report.Matches, func(m runners.Match) bool { return m.Pattern == portInUse })
}

// signs are the things that a failing test can say which show that the failure may not be its own.
type signs struct {
	harnessErrors []*regexp.Regexp
	movedPort     *regexp.Regexp // nil unless isolation moved a port
}

func signsFor(p *plan.Plan, stack *compose.Stack) signs {
	s := signs{harnessErrors: p.HarnessErrors}
	if stack != nil {
		s.movedPort = stack.RefusedAtMovedPort()
	}
	return s
}

func (s signs) patterns() []*regexp.Regexp {
	patterns := append(slices.Clone(s.harnessErrors), dataRace, portInUse)
	if s.movedPort != nil {
		patterns = append(patterns, s.movedPort)
	}
	return patterns
}

// harnessFault says how a match shows that the harness is at fault, and not the transport; "" if it does not.
func (s signs) harnessFault(match runners.Match) string {
	switch match.Pattern {
	case dataRace, portInUse:
		return ""
	case s.movedPort:
		return "the tests dialled the broker where it was before isolation moved that port: give them the broker's address through the stack's `env`\n" + match.Test + ": " + match.Said
	}
	return "the harness is unfinished (harness-errors: " + match.Pattern.String() + "): " + match.Test + ": " + match.Said
}
