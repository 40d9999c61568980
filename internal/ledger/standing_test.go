package ledger

import (
	"testing"

	"github.com/confrun/confrun/internal/record/attempt"
)

func TestStanding(t *testing.T) {
	const known = "message 3f2a9c1e-abcd-4e2f-9a11-0c5d7e8f9a0b on topic t-KQ7ZP3 arrived after 12.5ms at 127.0.0.1:9092"
	type change = func(*attempt.Record)
	nothing := func(*attempt.Record) {}
	for name, test := range map[string]struct {
		deferred change
		error    string
		now      change
		want     Standing
	}{
		"the same error":            {nothing, known, nothing, AsDeferred},
		"other numbers and ids":     {nothing, "message aaaaaaaa-0000-ffff-abcd-000000000001 on topic t-ABCDEFGHIJKLMNOPQRSTUVWXYZ arrived after 1m2s at 10.0.0.7:1", nothing, AsDeferred},
		"under load":                {nothing, known, underLoad, AsDeferred},
		"another message":           {nothing, "connection refused", nothing, ChangedError},
		"another file":              {nothing, known, func(r *attempt.Record) { r.Checks[0].Failure.File = "setup.go" }, ChangedError},
		"another error in one form": {nothing, known, func(r *attempt.Record) { r.Checks[1].Failure.Message = "nil pointer" }, ChangedError},
		"a pass":                    {nothing, "", nothing, NowPasses},
		"a timeout":                 {nothing, "hang", nothing, NoResult},
		"failing, then a timeout":   {nothing, known, func(r *attempt.Record) { r.Faults.TimedOut = "budget" }, NoResult},
		"a skip":                    {nothing, "skip", nothing, NoResult},
		"blocked, not failing":      {nothing, "", blocked, NoResult},
		"blocked as deferred":       {blocked, "", blocked, AsDeferred},
		"failing, not blocked":      {blocked, known, nothing, ChangedError},
		"passing, not blocked":      {blocked, "", nothing, NowPasses},
		"no stack, not blocked":     {blocked, "", func(r *attempt.Record) { r.Faults.StackFailed = "no engine" }, NoResult},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).withDeferral(known, test.deferred)
			w.sources = "later"
			w.run(w.classic(), failing(test.error), test.now)
			if got := w.open().Standing(w.classic(), w.finding(w.classic(), "FR-2")); got != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestADeferralCoversItsOwnCellOnly(t *testing.T) {
	w := newWorld(t).withDeferral("too early")
	consumer := w.plan.Units[1]
	w.run(w.classic(), map[string]string{"FR-2": "too early", "FR-9": "too early"})
	w.run(consumer, failing("too early"))
	b := w.open()
	if column, row := b.Standing(w.classic(), w.finding(w.classic(), "FR-9")), b.Standing(consumer, w.finding(consumer, "FR-2")); column != NotDeferred || row != NotDeferred {
		t.Errorf("the next column is %v and the next row %v", column, row)
	}
}
