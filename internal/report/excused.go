package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
)

// excused names what a rest unit's newest attempt let go: passes on the project's own retries, and what its quarantined tests did.
func excused(unit gate.Unit, b gate.Behaviour) (lines []string) {
	const longest = 300
	if unit.Rest == nil || b.Kind == verdict.Unproven {
		return nil
	}
	check := b.Newest.Checks[0]
	if check.Retried > 0 {
		lines = append(lines, "flaky, and passed on a retry that the project asks for: "+nameList(check.RetriedTests, check.Retried))
	}
	for i, tally := range check.Quarantined {
		if i >= len(unit.Rest.Quarantine) {
			break
		}
		entry := unit.Rest.Quarantine[i]
		why := fmt.Sprintf("quarantined (#%d, %s)", entry.Issue, entry.Reason)
		if tally.Failures() > 0 {
			lines = append(lines, why+", and failed: "+nameList(tally.FailedTests, tally.Failures()), "  "+safe.Line(tally.Failure.String(), longest))
		}
		if tally.Passed > 0 {
			lines = append(lines, why+", and passed: "+nameList(tally.PassedTests, tally.Passed))
		}
		switch {
		case tally.Skipped > 0:
			lines = append(lines, why+", and skipped: "+safe.Line(tally.Skip.String(), longest))
		case tally.Failures()+tally.Passed == 0:
			lines = append(lines, why+", and no test matches "+entry.Test)
		}
	}
	return lines
}

// otherFailures names the behaviour's failed tests whose errors are not quoted, or gives "".
func otherFailures(r *attempt.Record, behaviour string, quoted []*attempt.Note) string {
	var names []string
	failures := 0
	for _, check := range r.Checks {
		if check.Behaviour == behaviour {
			names, failures = append(names, check.FailedTests...), failures+check.Failures()
		}
	}
	for _, note := range quoted {
		if at := slices.Index(names, note.Test); at >= 0 {
			names = slices.Delete(names, at, at+1)
		}
	}
	if failures <= len(quoted) {
		return ""
	}
	return "also failed: " + nameList(names, failures-len(quoted))
}

// nameList gives as many of the first names as fit a few lines, and counts the others.
func nameList(names []string, total int) string {
	const room = 600
	shown, used := 0, 0
	for shown < min(len(names), total) && (shown == 0 || used+len(names[shown]) < room) {
		shown, used = shown+1, used+len(names[shown])
	}
	list := strings.Join(names[:shown], ", ")
	switch shown {
	case total:
		return list
	case 0:
		return plural(total, "more test")
	}
	return fmt.Sprintf("%s, and %d more", list, total-shown)
}
