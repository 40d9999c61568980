package schedule

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// dataRace is what Go's testing package adds to each test that was running when the detector fired.
var dataRace = regexp.MustCompile(`race detected during execution of test`)

// portInUse is how systems, Node and Docker refuse a port that something else holds.
var portInUse = regexp.MustCompile(`(?i)address (already )?in use|EADDRINUSE|port is already allocated`)

// refused is how systems and languages report a port where nothing listens, and then how clients that hide that error
// do. It leaves out the bare names of exceptions, which also stand in tests' names and in the source that a trace quotes.
var refused = regexp.MustCompile(`(?i:connection refused)|(connect|code:?) ["']?ECONNREFUSED|\[?ECONNREFUSED[\]:]|actively refused|Connect call failed|` +
	`no servers available for connection|NoBrokersAvailable|None of the specified endpoints were reachable|` +
	`Cannot connect to the Docker daemon|Could not find a (valid Docker environment|working container runtime)`)

// diskFull is how systems, Node and SQLite refuse a write for want of room.
var diskFull = regexp.MustCompile(`(?i:no space left on device|disk quota exceeded)|ENOSPC:|not enough space on the disk|database or disk is full`)

func sawPortInUse(report runners.Report, output string) bool {
	return portInUse.MatchString(output) || slices.ContainsFunc(report.Matches, func(m runners.Match) bool { return m.Pattern == portInUse })
}

// signs are the things that a failing or skipping test can say which show that the verdict may not be its own.
type signs struct {
	harnessErrors  []*regexp.Regexp
	movedPort      *regexp.Regexp // nil unless isolation moved a port
	expectsRefusal bool
}

func signsFor(p *plan.Plan, unit plan.Unit, stack *compose.Stack) signs {
	s := signs{harnessErrors: p.HarnessErrors, expectsRefusal: unit.Class.RestartsBroker}
	if stack != nil {
		s.movedPort = stack.RefusedAtMovedPort()
	}
	return s
}

func (s signs) patterns() []*regexp.Regexp {
	patterns := append(slices.Clone(s.harnessErrors), dataRace, portInUse, diskFull)
	if !s.expectsRefusal {
		patterns = append(patterns, refused)
	}
	if s.movedPort != nil {
		patterns = append(patterns, s.movedPort)
	}
	return patterns
}

// note records what a match shows. The first of each kind stands.
func (s signs) note(record *attempt.Record, match runners.Match) {
	said := match.Test + ": " + match.Said
	switch match.Pattern {
	case dataRace, portInUse:
	case refused:
		record.Doubts.Refused = cmp.Or(record.Doubts.Refused, "a test could not reach what it dialled: "+said)
	case diskFull:
		record.Doubts.Machine = cmp.Or(record.Doubts.Machine, "a disk was full: "+said)
	case s.movedPort:
		record.Faults.Harness = cmp.Or(record.Faults.Harness,
			"the tests dialled the broker where it was before isolation moved that port: give them the broker's address through the stack's `env`\n"+said)
	default:
		record.Faults.Harness = cmp.Or(record.Faults.Harness, "the harness is unfinished (harness-errors: "+match.Pattern.String()+"): "+said)
	}
}
