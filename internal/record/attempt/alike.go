package attempt

import (
	"reflect"
	"slices"
	"time"
)

// Alike reports whether two finished attempts differ in nothing but when they ran, in which checkout, and for how long.
func Alike(a, b *Record) bool {
	return !a.Finished.IsZero() && !b.Finished.IsZero() && reflect.DeepEqual(a.timeless(), b.timeless())
}

func (r *Record) timeless() *Record {
	t := *r
	t.ID, t.Run, t.Commit, t.Duration = "", "", "", 0
	t.Started, t.Finished, t.Stack.Starting, t.Stack.Ready = time.Time{}, time.Time{}, time.Time{}, time.Time{}
	t.Checks = slices.Clone(r.Checks)
	for i := range t.Checks {
		t.Checks[i].Quarantined = slices.Clone(t.Checks[i].Quarantined)
	}
	t.BrokerErrors = nil
	for _, tally := range t.Tallies() {
		tally.Slowest = 0
	}
	return &t
}
