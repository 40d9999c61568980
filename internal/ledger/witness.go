package ledger

import (
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/internal/verdict"
)

const (
	maxMessage = 4096 // the bytes that the evidence keeps of each message
	mostErrors = 4    // the rounds of a --repeat that it keeps for their different errors
)

// Stamp is what a change takes from the world outside.
type Stamp struct {
	Now    time.Time
	Redact func(string) string // removes secrets
}

func (s Stamp) date() string { return s.Now.UTC().Format(time.DateOnly) }

func (s Stamp) clean(statement string) string { return s.Redact(table.Squeeze(s.Redact(statement))) }

// choose picks, oldest first, the few attempts from which the finding can be judged again.
func choose(f verdict.Finding, passAfter int) []*attempt.Record {
	passes := max(passAfter, 1)
	switch {
	case f.Kind == verdict.Unproven:
		return []*attempt.Record{f.Newest}
	case f.Kind != verdict.Passed:
		passes = 1
	case f.Timeout != nil:
		passes = max(passes, 2)
	}
	needFailure := f.Kind != verdict.Passed
	needAlone, needPass := needFailure, f.Kind == verdict.Flaky

	var otherErrors []*attempt.Record
	if needFailure {
		otherErrors = withDistinctErrors(f)
	}

	var chosen []*attempt.Record
	for _, r := range slices.Backward(f.Attempts()) {
		keep := f.Timeout != nil && r.ID == f.Timeout.ID
		switch kind := verdict.Observe(r, f.Behaviour).Kind; kind {
		case verdict.Passed:
			keep, needPass = passes > 0, false
			passes--
		case verdict.Failed, verdict.Flaky:
			retried := kind == verdict.Flaky
			alone := verdict.FailedAlone(r, f.Behaviour)
			keep = needFailure || needAlone && alone || needPass && retried || slices.Contains(otherErrors, r)
			needFailure, needAlone, needPass = false, needAlone && !alone, needPass && !retried
		case verdict.Unproven:
		}
		if keep {
			chosen = append(chosen, r)
		}
	}
	slices.Reverse(chosen)
	return chosen
}

// withDistinctErrors picks the first few of the newest failures that each add an error.
func withDistinctErrors(f verdict.Finding) (records []*attempt.Record) {
	known := knownErrors{}
	for _, r := range newestFailures(f) {
		if len(records) < mostErrors && known.learn(r, f.Behaviour) != nil {
			records = append(records, r)
		}
	}
	return records
}

// cut copies a record without what no judge and no reviewer needs. The copy is the same for each of
// the record's cells, so that they share it.
func cut(original *attempt.Record, redact func(string) string) *attempt.Record {
	shorten := func(text string) string {
		text = redact(text)
		return strings.ToValidUTF8(text[:min(len(text), maxMessage)], "") // or JSON would, behind the digest's back
	}
	r := original.Rewritten(shorten, shorten)
	r.Run, r.Rerun, r.Output, r.AlikeBefore = "", "", "", 0
	r.Skips, r.BrokerErrors = nil, nil
	r.Stack.Starting, r.Stack.Ready = time.Time{}, time.Time{}
	r.Started, r.Finished = r.Started.UTC().Truncate(time.Second), r.Finished.UTC().Truncate(time.Second)
	r.Duration = r.Duration.Round(time.Millisecond)
	for i := range r.Checks {
		r.Checks[i].Nearest = nil
	}
	for _, t := range r.Tallies() {
		t.Slowest, t.FailedTests, t.RetriedTests = 0, nil, nil
		for _, note := range t.Errors() {
			note.Gist, note.ByHand = gist.Brief(note.Gist), ""
		}
	}
	return r
}
