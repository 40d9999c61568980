package schedule

import (
	"cmp"
	"context"
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
)

// watchAndRun runs the tests, and records what became of their stack meanwhile.
func (r *run) watchAndRun(ctx context.Context, t *task, records []*attempt.Record, env []string) {
	if t.stack == nil {
		r.runTests(ctx, t, records, env)
		return
	}
	if t.watchErr != nil {
		for _, record := range records {
			record.Faults.BrokerLost = t.watchErr.Error()
		}
		return
	}
	// Tests left to wait for a dead broker would turn its loss into a timeout.
	whileUp, cancel := context.WithCancel(ctx)
	defer cancel()
	expected, lost := t.unit.Class.RestartsBroker, t.watch.Lost()
	if expected {
		lost = t.watch.Harmed()
	}
	go func() {
		select {
		case <-lost:
			cancel()
		case <-whileUp.Done():
		}
	}()
	r.runTests(whileUp, t, records, env)
	notPassed := slices.DeleteFunc(slices.Clone(records), (*attempt.Record).AllPassed)
	loss := t.watch.End(r.project.Store.BrokerLog(records[0]))
	switch {
	case expected:
		loss = t.watch.Harm()
	case whileUp.Err() != nil && ctx.Err() == nil:
		loss = cmp.Or(loss, "the stack was lost")
	case len(notPassed) > 0:
		loss = t.watch.Confirm()
	}
	for _, record := range records {
		record.Faults.BrokerLost = loss
	}
	if loss != "" || len(notPassed) == 0 || ctx.Err() != nil {
		return
	}
	outage, unprobed := t.watch.Outage(expected), t.watch.Unprobed()
	for _, record := range notPassed {
		record.Doubts.Outage, record.Doubts.Unprobed = outage, unprobed
	}
}
