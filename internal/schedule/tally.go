package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/sys/suggest"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

const (
	openTestsKept  = 8
	untakenKept    = 20
	namesKept      = 30
	nearestKept    = 3
	moreErrorsKept = 7
	longestName    = 400
	longestMessage = 2 << 10
)

// tally matches the reported tests against the unit's patterns, whatever the runner's filter let through.
func tally(record *attempt.Record, unit plan.Unit, p *plan.Plan, report runners.Report, signs signs) {
	var siblings []plan.Pattern
	for _, other := range p.Units {
		if other.Transport.Dir == unit.Transport.Dir && other.Transport.Runner == unit.Transport.Runner {
			siblings = append(siblings, other.Patterns()...)
		}
	}
	isSibling := func(name string) bool {
		return slices.ContainsFunc(siblings, func(pattern plan.Pattern) bool { return pattern.Match(name) })
	}
	isOwn := ownTests(unit)
	skipped, excused, raced := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, test := range report.Tests {
		if test.Status == runners.Skipped {
			skipped[test.Name] = true
		}
		// In a rest unit, the project itself has said that such a failure is to be expected.
		if unit.Rest != nil && (test.Retried || test.Imposed) {
			excused[test.Name] = true
		}
	}
	for _, match := range report.Matches {
		raced[match.Test] = raced[match.Test] || match.Pattern == dataRace
		// A filter may let other tests through. Only a failure that is nobody's says something of this unit's.
		if !excused[match.Test] && (isOwn(match.Test) || !skipped[match.Test] && !isSibling(match.Test)) {
			signs.note(record, match)
		}
	}
	record.Skips = commonestSkips(report.Tests, isOwn)
	record.Untaken = slices.Clone(report.Untaken[:min(len(report.Untaken), untakenKept)])
	if more := len(report.Untaken) - untakenKept; more > 0 {
		record.Untaken = append(record.Untaken, fmt.Sprintf("and %d more", more))
	}
	if unit.Rest != nil {
		tallyRest(record, unit.Rest, report.Tests, raced)
		return
	}

	var unclaimed []runners.Test
	for _, test := range report.Tests {
		claimed := false
		for i, e := range unit.Expected {
			if e.Pattern.Match(test.Name) {
				claimed = true
				count(&record.Checks[i].Tally, test, raced[test.Name])
			}
		}
		switch {
		case claimed:
		case isSibling(test.Name):
			count(&record.Siblings, test, raced[test.Name])
		default:
			count(&record.Others, test, raced[test.Name])
			unclaimed = append(unclaimed, test)
		}
	}
	if record.Faults != (attempt.Faults{}) {
		return // tests are missing because the attempt was cut short
	}
	for i, e := range unit.Expected {
		if check := &record.Checks[i]; check.Passed+check.Failures()+len(check.Open) == 0 && check.Skip == nil {
			explainAbsence(check, e.Pattern, unclaimed, slices.DeleteFunc(slices.Clone(report.FilteredOut), isSibling))
		}
	}
}

// ownTests gives a test of whether a reported name is one of the unit's tests, or lies above them.
func ownTests(unit plan.Unit) func(name string) bool {
	tests := cmp.Or(unit.Rest, &plan.Rest{Within: unit.Patterns()})
	isParent := tests.Parents()
	return func(name string) bool { return tests.Takes(name) || isParent(name) }
}

// tallyRest counts each test that no other unit takes. A parent of another unit's tests runs here too, and
// looks like a leaf when all its children are left out. Only its own failure or skip counts.
func tallyRest(record *attempt.Record, rest *plan.Rest, tests []runners.Test, raced map[string]bool) {
	isParent, check := rest.Parents(), &record.Checks[0]
	var inDoubt string // a parent whose own failure a child's may hide
	if len(rest.Quarantined) > 0 {
		check.Quarantined = make([]attempt.Tally, len(rest.Quarantined))
	}
	for _, test := range tests {
		parent := isParent(test.Name)
		test.Parent = test.Parent || parent && test.Status == runners.Passed
		// A fixture's failure may have a name that lies beneath nobody's patterns.
		unowned := test.Parent && test.Status == runners.Failed && (&plan.Rest{Taken: rest.Taken}).Takes(test.Name)
		quarantined := slices.IndexFunc(rest.Quarantined, func(p plan.Pattern) bool { return p.Match(test.Name) })
		switch {
		case !parent && !unowned && !rest.Takes(test.Name):
			count(&record.Siblings, test, raced[test.Name])
		case quarantined < 0:
			if count(&check.Tally, test, raced[test.Name]); test.MayHaveFailed {
				inDoubt = test.Name
			}
		default:
			tally := &check.Quarantined[quarantined]
			if count(tally, test, raced[test.Name]); test.Status == runners.Passed && !test.Parent {
				tally.PassedTests = withName(tally.PassedTests, test)
			}
		}
	}
	if inDoubt != "" && check.Failures() == 0 && slices.ContainsFunc(check.Quarantined, func(t attempt.Tally) bool { return t.Failures() > 0 }) {
		record.Faults.Harness = cmp.Or(record.Faults.Harness, inDoubt+" said something beside the failure of a quarantined subtest, and go test does not "+
			"tell whether that was an error: read its log, and then quarantine it as a whole or stop it from logging")
	}
}

func count(t *attempt.Tally, test runners.Test, raced bool) {
	leaf := 1
	if test.Parent {
		leaf = 0
	}
	switch test.Status {
	case runners.Open:
		if test.Overran { // counted as its framework reported it; the attempt is timed-out all the same
			t.Failed += leaf
		}
		if len(t.Open) < openTestsKept {
			t.Open = append(t.Open, test.Name)
		}
	case runners.Passed:
		t.Passed += leaf
		if test.Retried {
			t.Retried, t.RetriedTests = t.Retried+1, withName(t.RetriedTests, test)
		}
		if test.Retried && t.Failure == nil {
			t.Failure = noteOf(test)
		}
		if !test.Parent {
			t.Slowest = max(t.Slowest, test.Duration)
		}
	case runners.Failed:
		if t.Failures() == 0 {
			t.Failure = noteOf(test)
		} else {
			noteFurtherError(t, noteOf(test))
		}
		t.FailedTests = withName(t.FailedTests, test)
		t.Failed += leaf
		t.ParentsFailed += 1 - leaf
		if raced {
			t.Raced++
		}
	case runners.Skipped:
		t.Skipped += leaf
		if test.Imposed {
			t.Imposed++
		}
		if t.Skip == nil {
			t.Skip = noteOf(test)
		}
	}
}

// noteFurtherError keeps a deferred failure from hiding another beside it.
func noteFurtherError(t *attempt.Tally, note *attempt.Note) {
	const compared = 1000 // masking each of a flood of failures would take seconds
	if len(t.More) == moreErrorsKept || t.Failures() > compared {
		return
	}
	if !slices.ContainsFunc(t.Errors(), note.SameError) {
		t.More = append(t.More, note)
	}
}

func withName(names []string, test runners.Test) []string {
	if len(names) == namesKept {
		return names
	}
	return append(names, test.Name)
}

func noteOf(test runners.Test) *attempt.Note {
	return &attempt.Note{Test: test.Name, File: test.File, Line: test.Line, Message: test.Message, Gist: test.Gist, ByHand: test.ByHand}
}

// inDir gives the line with which a shell in the config's folder runs a command in another.
func inDir(dir, command string) string {
	if command == "" || dir == "." {
		return command
	}
	return "(cd " + safe.ShellWord(dir) + " && " + command + ")"
}

// explainAbsence finds why a pattern matched nothing: a skip above it, or else a name like it.
func explainAbsence(check *attempt.Check, pattern plan.Pattern, unclaimed []runners.Test, names []string) {
	segments := pattern.Segments()
	for _, test := range unclaimed {
		depth := strings.Count(test.Name, pattern.Separator) + 1
		above := depth < len(segments) &&
			plan.Pattern{Text: strings.Join(segments[:depth], pattern.Separator), Separator: pattern.Separator}.Match(test.Name)
		if above && test.Status == runners.Skipped {
			check.Skip = noteOf(test)
			return
		}
		if !above {
			names = append(names, test.Name)
		}
	}
	check.Nearest = suggest.Nearest(pattern.Text, names, nearestKept)
}

// redacted leaves only bounded plain text, with no secret, in what a record quotes.
func redacted(record *attempt.Record, secrets *logs.Redactor) *attempt.Record {
	upTo := func(limit int) func(string) string {
		// Twice, since cleaning can join the halves of a secret, and can also alter one.
		return func(text string) string { return secrets.Redact(logs.Clean(secrets.Redact(text), limit)) }
	}
	return record.Rewritten(upTo(longestName), upTo(longestMessage))
}
