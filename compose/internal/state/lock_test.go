package state

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestOppositeOrdersNeitherOverlapNorDeadlock(t *testing.T) {
	store := &Store{Dir: t.TempDir()}
	var inside atomic.Int32
	var all sync.WaitGroup
	for _, resources := range [][]string{{"a", "b"}, {"b", "a"}, {"c", "b", "b"}, {"b"}} {
		all.Go(func() {
			for range 200 {
				lock, err := store.Lock(t.Context(), "a", func(string, string) {}, resources...)
				if err != nil || inside.Add(1) != 1 {
					t.Errorf("two are inside, or %v", err)
				}
				_, _ = os.ReadDir(store.Dir)
				inside.Add(-1)
				lock.Release()
			}
		})
	}
	all.Wait()
	if left, _ := os.ReadDir(store.Dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOneWhoWaitsHoldsNothing(t *testing.T) {
	store := &Store{Dir: t.TempDir(), Root: "here"}
	first, _ := store.Lock(t.Context(), "first", nil, "b")
	second, err := store.Lock(t.Context(), "second", func(resource, holder string) {
		other, _ := store.Lock(t.Context(), "other", nil, "a")
		if other == nil || resource != "b" || !strings.HasPrefix(holder, "stack first of here") {
			t.Errorf("a is free: %t; waiting for %q of %q", other != nil, resource, holder)
		}
		other.Release()
		first.Release()
	}, "a", "b")
	if err != nil {
		t.Fatal(err)
	}
	second.Release()
}
