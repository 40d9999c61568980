package turn

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
)

func TestOppositeOrdersNeitherOverlapNorDeadlock(t *testing.T) {
	desk := Desk{Dir: t.TempDir()}
	var inside atomic.Int32
	var all sync.WaitGroup
	for _, things := range [][]string{{"a", "b"}, {"b", "a"}, {"c", "b", "b"}, {"b"}} {
		all.Go(func() {
			for range 200 {
				turn, err := desk.Take(t.Context(), things, func(string, string) {})
				if err != nil || inside.Add(1) != 1 {
					t.Errorf("two are inside, or %v", err)
				}
				_, _ = os.ReadDir(desk.Dir)
				inside.Add(-1)
				turn.End()
			}
		})
	}
	all.Wait()
	if left, _ := os.ReadDir(desk.Dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOneWhoWaitsHoldsNothing(t *testing.T) {
	desk := Desk{Dir: t.TempDir(), Holder: "the first"}
	first, _ := desk.Try("b")
	second, err := desk.Take(t.Context(), []string{"a", "b"}, func(thing, holder string) {
		other, _ := desk.Try("a")
		if other == nil || thing != "b" || holder != "the first" {
			t.Errorf("a is free: %t; waiting for %q of %q", other != nil, thing, holder)
		}
		other.End()
		first.End()
	})
	if err != nil {
		t.Fatal(err)
	}
	second.End()
}
