package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// skewed gives most units seconds, and a few many minutes, with some stacks far slower than others.
func skewed(units []Unit, seed uint64, spread float64) map[string]time.Duration {
	random := rand.New(rand.NewPCG(seed, 7))
	pace := map[*Stack]float64{}
	durations := map[string]time.Duration{}
	for _, u := range units {
		if pace[u.Stack] == 0 {
			pace[u.Stack] = math.Exp(random.NormFloat64())
		}
		durations[u.ID] = time.Duration(20e9 * pace[u.Stack] * math.Exp(spread*random.NormFloat64()))
	}
	return durations
}

func stackStarts(shards [][]Unit) int {
	starts := map[string]bool{}
	for i, shard := range shards {
		for _, u := range shard {
			starts[fmt.Sprint(i, u.Stack.Name)] = true
		}
	}
	return len(starts)
}

func TestShardsCoverThePlanOnceInItsOrder(t *testing.T) {
	all := mustLoad(t, wideConfig(30, 4)).Units
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 500 {
		units := slices.DeleteFunc(slices.Clone(all), func(Unit) bool { return random.IntN(1+round%20) > 0 })
		durations := skewed(units[:random.IntN(len(units)+1)], uint64(round), 2)
		n := 1 + random.IntN(len(units)+3)
		shards := Shard(units, durations, n)
		if len(shards) != n {
			t.Fatalf("%d shards, not %d", len(shards), n)
		}
		order := ids(units)
		byPlace := func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) }
		again := Shard(units, durations, n)
		for i, shard := range shards {
			if len(shard) == 0 && len(units) >= n || !slices.IsSortedFunc(ids(shard), byPlace) || !slices.Equal(ids(shard), ids(again[i])) {
				t.Fatalf("round %d: shard %d of %d is empty, out of order or not repeatable: %v", round, i, n, ids(shard))
			}
		}
		if got := slices.SortedFunc(slices.Values(ids(slices.Concat(shards...))), byPlace); !slices.Equal(got, order) {
			t.Fatalf("round %d: got %v, want %v", round, got, order)
		}
	}
}

func TestShardsOfASkewedPlanAreWithinATenthOfTheBest(t *testing.T) {
	const n, stacks = 20, 27
	units := mustLoad(t, wideConfig(270, 12)).Units
	worst, mostStarts := 0.0, 0
	for seed := range uint64(100) {
		durations := skewed(units, seed, float64(seed%5)/2)
		var total, longestUnit, longestShard time.Duration
		shards := Shard(units, durations, n)
		for _, shard := range shards {
			var sum time.Duration
			for _, u := range shard {
				sum += durations[u.ID]
				longestUnit = max(longestUnit, durations[u.ID])
			}
			total, longestShard = total+sum, max(longestShard, sum)
		}
		worst = max(worst, float64(longestShard)/float64(max(longestUnit, total/n)))
		mostStarts = max(mostStarts, stackStarts(shards))
	}
	t.Logf("the longest shard is at most %.3f times the lower bound, with at most %d stack starts", worst, mostStarts)
	if worst > 1.10 || mostStarts > stacks+n {
		t.Fail()
	}
}

// Longest first alone gives 3+2+2 and 3+2.
func TestShardsSwapUnitsToEvenOut(t *testing.T) {
	var units []Unit
	durations := map[string]time.Duration{}
	for i, minutes := range []time.Duration{3, 3, 2, 2, 2} {
		id := fmt.Sprint(i)
		units, durations[id] = append(units, Unit{ID: id, Stack: &Stack{Name: id}}), minutes*time.Minute
	}
	for _, shard := range Shard(units, durations, 2) {
		if got := fmt.Sprint(ids(shard)); got != "[0 1]" && got != "[2 3 4]" {
			t.Errorf("a shard of %s", got)
		}
	}
}

func TestShardsKeepStacksWhole(t *testing.T) {
	units := mustLoad(t, wideConfig(60, 4)).Units
	for n, want := range map[int]int{1: 6, 2: 6, 3: 6, 6: 6, 12: 12} {
		if got := stackStarts(Shard(units, nil, n)); got != want {
			t.Errorf("%d shards start %d stacks, want %d", n, got, want)
		}
	}
}

func TestAUnitWithoutADurationCountsAsTheMedian(t *testing.T) {
	units := mustLoad(t, wideConfig(10, 4)).Units
	durations := skewed(units[:21], 1, 1)
	var known []time.Duration
	for _, d := range durations {
		known = append(known, d)
	}
	slices.Sort(known)
	got := Shard(units, durations, 5)
	for _, u := range units[21:] {
		durations[u.ID] = known[10]
	}
	for i, want := range Shard(units, durations, 5) {
		same(t, ids(want), ids(got[i]))
	}
}

func BenchmarkShard(b *testing.B) {
	for _, rows := range []int{27, 270, 2700} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			units := mustLoad(b, wideConfig(rows, 12)).Units
			durations := skewed(units, 1, 1)
			for b.Loop() {
				Shard(units, durations, 20)
			}
		})
	}
}
