// Package report shows runs to people and programs. It decides nothing.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Remark is one thing to tell of a unit.
type Remark struct {
	Behaviours []*plan.Behaviour
	Signal     gate.Signal
	Text       string        // one line
	Detail     string        // any number of lines
	Failure    *attempt.Note // where it went wrong, if a test did
}

// Subject names the remark's behaviours, with their titles unless they are many.
func (r Remark) Subject() string {
	const mostTitled = 3
	names := make([]string, len(r.Behaviours))
	for i, b := range r.Behaviours {
		if names[i] = b.ID; b.Title != "" && len(r.Behaviours) <= mostTitled {
			names[i] += " (" + b.Title + ")"
		}
	}
	return strings.Join(names, ", ")
}

// Headline gives the remark's behaviours and text.
func (r Remark) Headline() string { return r.Subject() + " " + r.Text }

// Remarks explains each behaviour that did not simply pass. Those with one story share a remark.
func Remarks(unit gate.Unit) []Remark {
	var remarks []Remark
	for _, b := range unit.Results {
		remark, worthTelling := remarkOn(unit, b)
		if !worthTelling || b.Standing == ledger.AsExempt {
			continue
		}
		same := slices.IndexFunc(remarks, func(r Remark) bool {
			return r.Text == remark.Text && r.Detail == remark.Detail && r.Signal == remark.Signal
		})
		if same < 0 {
			remarks = append(remarks, remark)
		} else {
			remarks[same].Behaviours = append(remarks[same].Behaviours, b.Declared)
		}
	}
	slices.SortStableFunc(remarks, func(a, b Remark) int { return cmp.Compare(b.Signal, a.Signal) })
	return remarks
}

func remarkOn(unit gate.Unit, b gate.Behaviour) (Remark, bool) {
	remark := Remark{Behaviours: []*plan.Behaviour{b.Declared}, Signal: b.Signal, Failure: b.Failure}
	switch b.Kind {
	case verdict.Passed:
		remark.Text = passRemark(b)
	case verdict.Failed, verdict.Flaky:
		remark.Text = failureRemark(b)
		remark.Detail = failureDetail(unit, b)
	case verdict.Unproven:
		remark.Text, remark.Detail = noResultRemark(unit, b)
	}
	if lines := excused(unit, b); lines != nil {
		remark.Text, remark.Detail = cmp.Or(remark.Text, "passed"), strings.TrimSpace(remark.Detail+"\n"+strings.Join(lines, "\n"))
		if b.Kind == verdict.Passed && b.Signal == gate.Red {
			remark.Text += ", but --strict allows no retry, and no quarantine that is not needed"
		}
	}
	if b.Unbacked != nil && b.Kind != verdict.Passed {
		remark.Text += "; its cell says " + b.Cell.Claim.String() + ", which excuses nothing, since " + b.Unbacked.Error()
	}
	if b.Signal != gate.Green && b.Newest != nil && telling(b).PortClash {
		remark.Text += "; a port was already in use: if these tests start a server of their own, set `exclusive: true` on transport " + unit.Transport.Name
	}
	if b.Kind == verdict.Unproven {
		return remark, true
	}
	if lost := lostRounds(b); lost != "" {
		remark.Text = cmp.Or(remark.Text, "passed") + "; " + lost
	}
	return remark, remark.Text != ""
}

func failureDetail(unit gate.Unit, b gate.Behaviour) string {
	const longest = 200
	if b.Failure == nil {
		return ""
	}
	lines, quoted := []string{b.Failure.String()}, []*attempt.Note{b.Failure}
	for _, note := range telling(b).Errors(b.Behaviour) {
		if unit.Rest != nil && note != b.Failure { // its tests have nothing in common, so each error tells something new
			lines, quoted = append(lines, safe.Line(note.String(), longest)), append(quoted, note)
		}
	}
	lines = append(lines, otherFailures(telling(b), b.Behaviour, quoted), verdict.UntakenTests(b.Newest))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// lostRounds tells of the rounds of a --repeat that were no result, which a later round would hide.
func lostRounds(b gate.Behaviour) string {
	var rounds int
	var causes []string
	for _, r := range b.Attempts() {
		if r.Run != b.Newest.Run || r.Rerun != "" {
			continue
		}
		rounds += 1 + r.AlikeInRun
		if cause := verdict.Observe(r, b.Behaviour).Cause; cause != "" {
			causes = append(causes, slices.Repeat([]string{string(cause)}, 1+r.AlikeInRun)...)
		}
	}
	if rounds < 2 || len(causes) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d rounds had no result (%s)", len(causes), rounds, strings.Join(slices.Compact(slices.Sorted(slices.Values(causes))), ", "))
}

func passRemark(b gate.Behaviour) string {
	const nearBound = 0.8
	if b.Standing == ledger.NowPasses {
		return "now passes, but its cell says " + b.Cell.String()
	}
	if b.Standing == ledger.AsDeferred {
		return "passed this time, and is flaky by its evidence: " + b.Cell.String()
	}
	var slowest time.Duration
	for _, check := range b.Newest.Checks {
		if check.Behaviour == b.Behaviour {
			slowest = max(slowest, check.Slowest)
		}
	}
	switch bound := b.Declared.Bound; {
	case bound == 0 || slowest.Seconds() < nearBound*bound.Seconds():
		return ""
	case slowest > bound:
		return fmt.Sprintf("passed in %s with its set-up, so it may be near its bound of %s", Duration(slowest), Duration(bound))
	default:
		return fmt.Sprintf("passed in %s, near its bound of %s", Duration(slowest), Duration(bound))
	}
}

func failureRemark(b gate.Behaviour) string {
	text := "failed"
	switch {
	case b.Kind == verdict.Flaky && b.Failures == b.Results:
		text = fmt.Sprintf("is flaky: failed %d of %d, and passed on the framework's own retry", b.Failures, b.Results)
	case b.Kind == verdict.Flaky:
		text = fmt.Sprintf("is flaky: failed %d of %d", b.Failures, b.Results)
	case b.Results > 1:
		text = fmt.Sprintf("failed %d of %d", b.Failures, b.Results)
	}
	switch {
	case telling(b).PortClash:
	case b.OnlyUnderLoad() && b.SharedRace:
		text += ", for a data race that the behaviours beside it may have caused"
	case b.OnlyUnderLoad() && b.Kind == verdict.Flaky:
		text += "; it failed only on a shared stack, so load is the suspect"
	case b.OnlyUnderLoad():
		text += ", on a shared stack; it has not been run alone"
	}
	switch {
	case b.Standing == ledger.AsDeferred:
		text += ", as expected: " + b.Cell.String()
	case b.Standing == ledger.NowPasses:
		text += "; it passed this time, but its cell says " + b.Cell.String()
	case b.Standing == ledger.ChangedError:
		text += ", with a different error from the one that was deferred: " + b.Cell.String()
	case b.Cell.Passes(), b.Cell.Claim == ledger.NotApplicable && b.Unbacked == nil:
		text += ", but its cell says " + b.Cell.String()
	}
	return text
}

func noResultRemark(unit gate.Unit, b gate.Behaviour) (text, detail string) {
	switch {
	case b.Standing == ledger.AsDeferred:
		return "blocked, as expected: " + b.Cell.String(), b.Detail
	case b.Standing == ledger.AsExempt:
		return "does not apply: " + b.Cell.String(), b.Detail
	case b.Cause == verdict.Unsettled:
		return "unproven", b.Detail
	case b.Cause == verdict.NotRun && unit.Stale != "":
		return "not-run", "it ran on other sources: " + unit.Stale
	case b.Newest == nil:
		return string(b.Cause), b.Detail
	}
	detail = b.Detail
	if open := verdict.OpenTests(b.Newest); len(open) > 0 && b.Cause != verdict.Interrupted {
		detail += "\nstill open: " + strings.Join(open, ", ")
	}
	ending, _ := verdict.Ending(b.Newest)
	for _, check := range b.Newest.Checks {
		if (ending != "" && check.Behaviour != "" || check.Behaviour == b.Behaviour) && check.Failures() > 0 && check.Failure != nil && b.Cause != verdict.ControlFailed && b.Cause != verdict.Refused {
			detail += "\nseen to fail, which is no result: " + check.Failure.String()
			break
		}
	}
	if b.Newest.Output != "" {
		detail += "\nfrom its output:\n" + b.Newest.Output
	}
	return string(b.Cause) + ", which is no result", detail
}

// Skips gives a line for each of the commonest reasons that the unit's tests gave for skipping, but for those that
// its remarks quote.
func Skips(unit gate.Unit, remarks []Remark) (lines []string) {
	const longest = 200
	if _, _, skipped := unit.Tests(); skipped == 0 {
		return nil
	}
	for _, skip := range unit.Newest.Skips {
		if skip.Reason == "" || !slices.ContainsFunc(remarks, func(r Remark) bool { return strings.Contains(r.Detail, skip.Reason) }) {
			lines = append(lines, fmt.Sprintf("%d skipped: %s", skip.Tests, safe.Line(cmp.Or(skip.Reason, "no reason was given"), longest)))
		}
	}
	return lines
}

// statusOf gives a unit's outcome in a word or two.
func statusOf(unit gate.Unit) string {
	switch {
	case unit.Signal == gate.Red && !slices.ContainsFunc(unit.Results, func(b gate.Behaviour) bool { return b.Signal == gate.Red && b.Kind != verdict.Flaky }):
		return "flaky"
	case unit.Signal == gate.Red:
		return "failed"
	case unit.Signal != gate.Green:
		return string(cmp.Or(unit.Cause, worst(unit).Cause))
	case len(exemptIDs(unit)) == len(unit.Results):
		return "N/A"
	case slices.ContainsFunc(unit.Results, func(b gate.Behaviour) bool { return b.Kind != verdict.Passed && b.Standing != ledger.AsExempt }):
		return "deferred"
	}
	return "passed"
}

// worst picks the behaviour that most needs attention.
func worst(unit gate.Unit) gate.Behaviour {
	picked := unit.Results[0]
	for _, b := range unit.Results {
		if b.Signal > picked.Signal || b.Signal == picked.Signal && b.Standing == ledger.NowPasses {
			picked = b
		}
	}
	return picked
}

// Duration rounds a time for reading.
func Duration(d time.Duration) string {
	switch {
	case d >= time.Minute:
		text := strings.TrimSuffix(d.Round(time.Second).String(), "m0s")
		if !strings.HasSuffix(text, "s") {
			text += "m"
		}
		return text
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Millisecond).String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
