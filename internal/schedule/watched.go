package schedule

import (
	"cmp"
	"context"

	"github.com/confrun/confrun/internal/record/attempt"
)

// watchAndRun runs the tests, and records what became of their stack meanwhile.
func (r *run) watchAndRun(ctx context.Context, t *task, record *attempt.Record, env []string) {
	if t.stack == nil {
		r.runTests(ctx, t, record, env)
		return
	}
	if t.watchErr != nil {
		record.Faults.BrokerLost = t.watchErr.Error()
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
	r.runTests(whileUp, t, record, env)
	loss := t.watch.End(r.project.Store.BrokerLog(record))
	switch {
	case expected:
		loss = t.watch.Harm()
	case whileUp.Err() != nil && ctx.Err() == nil:
		loss = cmp.Or(loss, "the stack was lost")
	case !record.AllPassed():
		loss = t.watch.Confirm()
	}
	record.Faults.BrokerLost = loss
	if loss == "" && !record.AllPassed() && ctx.Err() == nil {
		record.Doubts.Outage, record.Doubts.Unprobed = t.watch.Outage(expected), t.watch.Unprobed()
	}
}
