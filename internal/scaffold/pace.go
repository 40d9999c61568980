package scaffold

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/plan"
)

// sharing is how the units of one stack get on with each other.
type sharing string

const (
	onOneStack sharing = "side by side"
	onCopies   sharing = "each on a copy of the broker"
	regrouped  sharing = "in batches or parts" // one at a time, but in fewer processes, or in more CI jobs
)

// worthSaving is the least time for which a setting is written.
const worthSaving = 3 * time.Second

// workload is what discovery saw of the tests of some units.
type workload struct {
	total      time.Duration // of the tests, added up
	startUp    time.Duration // of one test process
	overlapped bool          // their tool ran them at once
	mayOverlap bool          // so it did, or the project's own command has it do so
}

// places gives how many processes at once finish soonest. Each more shortens the wait, and costs one more start on two cores.
func (w workload) places(extraCost time.Duration) int {
	const most = 8
	cost := (w.startUp + extraCost) / 2
	took := func(count int) time.Duration { return w.total/time.Duration(count) + cost*time.Duration(count) }
	best := min(int(math.Round(math.Sqrt(w.total.Seconds()/cost.Seconds()))), most)
	if best < 2 || took(1)-took(best) < worthSaving {
		return 1
	}
	return best
}

// pacer chooses the settings that only make a config faster.
type pacer struct {
	*scaffolding
	tests []test
	safe  draft      // with none of them
	plan  *plan.Plan // of that

	workloads map[string]workload // by transport
}

// speedUp lets units share a process and run side by side, as far as a second run shows that their tests do the same.
func (s *scaffolding) speedUp(ctx context.Context, d *draft, tests []test) (err error) {
	if !s.Discover || s.unhurried || len(s.problems) > 0 {
		return nil
	}
	p := pacer{scaffolding: s, tests: tests, safe: *d, workloads: map[string]workload{}}
	if p.plan, err = s.load(*d); err != nil {
		return err
	}
	for _, t := range d.Transports {
		p.workloads[t.ID] = p.measure(t)
	}
	ways := map[string][]sharing{"": {onOneStack}} // units without a stack share only the machine
	for _, st := range d.Stacks {
		ways[st.Name] = p.waysToShare(st)
	}
	chosen, err := p.prove(ctx, ways)
	*d = p.drafted(chosen)
	return err
}

// waysToShare gives those that the project's own run suggests, the cheapest first.
func (p *pacer) waysToShare(st stack) (ways []sharing) {
	if p.workloadOn(st.Name).mayOverlap {
		ways = append(ways, onOneStack)
	}
	cannotCopy := func(service *survey.Service) bool { return !service.Broker.Light || len(service.Env) == 0 }
	if p.watched() && !slices.ContainsFunc(st.services, cannotCopy) {
		ways = append(ways, onCopies)
	}
	return append(ways, regrouped)
}

// drafted gives the config in which each stack is shared in the given way. One that is not named runs one unit at a time.
func (p *pacer) drafted(ways map[string]sharing) draft {
	const copyCost, worthAJob = 500 * time.Millisecond, 4 * time.Minute
	const coreCost = 4 * time.Second // tests that need no broker compute, so each further process takes a core from the others
	d, places := p.safe, map[string]int{}
	for name, way := range ways {
		switch {
		case name == "":
			places[name] = p.workloadOn(name).places(coreCost)
		case way == onOneStack:
			places[name] = p.workloadOn(name).places(0)
		case way == onCopies:
			places[name] = p.workloadOn(name).places(copyCost)
		}
	}
	d.Stacks = lists.Mapped(d.Stacks, func(st stack) stack {
		if places[st.Name] > 1 {
			st.Parallel, st.Fresh = places[st.Name], ways[st.Name] == onCopies
			st.Isolate = st.Isolate || st.Fresh
		}
		return st
	})
	shares := map[*transport]time.Duration{}
	d.Transports = lists.Mapped(d.Transports, func(safe *transport) *transport {
		t := *safe
		if runnerinfo.Named(t.Runner).Unfiltered || ways[t.Stack] == "" {
			return &t
		}
		t.Batch = p.gainsByBatch(safe)
		if count := places[t.Stack]; count > 1 && !t.Exclusive() {
			shares[safe] = p.workloadOn(t.Stack).total / time.Duration(count)
			t.Split = p.splitRest(safe, shares[safe])
		} else {
			t.Split = p.splitRest(safe, worthAJob)
		}
		return &t
	})
	d.Classes = slices.Concat(lists.Mapped(d.Classes, func(class infer.Class) []infer.Class { return p.cutClass(class, shares) })...)
	return d
}

func (p *pacer) unitsOf(t *transport) []plan.Unit {
	return lists.Kept(p.plan.Units, func(unit plan.Unit) bool { return unit.Transport.Name == t.ID })
}

// testsOf gives the tests of the discovery that a transport's unit takes.
func (p *pacer) testsOf(t *transport, unit plan.Unit) []test {
	takes := unit.Rest
	if takes == nil {
		takes = &plan.Rest{Within: unit.Patterns()}
	}
	return lists.Kept(p.tests, func(seen test) bool {
		inPart := slices.ContainsFunc(takes.InParts, func(pattern plan.Pattern) bool { return pattern.Match(seen.Name) })
		return seen.source != nil && slices.Contains(t.places, seen.source.Place) && takes.Takes(seen.Name) && !inPart
	})
}

func timeOf(tests []test) (total time.Duration) {
	for _, t := range lists.Kept(tests, func(t test) bool { return !t.Parent }) {
		total += t.Duration
	}
	return total
}

// workloadOn adds up the transports on one stack, or with "" those on none.
func (p *pacer) workloadOn(stack string) workload {
	all := workload{startUp: time.Millisecond, mayOverlap: true}
	for _, t := range lists.Kept(p.safe.Transports, func(t *transport) bool { return t.Stack == stack }) {
		own := p.workloadOf(t)
		all = workload{total: all.total + own.total, startUp: max(all.startUp, own.startUp), mayOverlap: all.mayOverlap && own.mayOverlap}
	}
	return all
}

func (p *pacer) workloadOf(t *transport) workload { return p.workloads[t.ID] }

func (p *pacer) measure(t *transport) workload {
	// pytest loads fewer files for a unit than it did for the whole suite.
	const leastStartUp, mostForPytest = 200 * time.Millisecond, time.Second
	w := workload{startUp: leastStartUp}
	for _, unit := range p.unitsOf(t) {
		w.total += timeOf(p.testsOf(t, unit))
	}
	for _, part := range p.seen.Parts {
		if tests := locate(part.Tests, t.places); slices.ContainsFunc(tests, func(t test) bool { return t.source != nil }) {
			// Tests that took clearly longer in all than their run did must have run at once.
			w.overlapped, w.startUp = w.overlapped || 3*timeOf(tests) > 4*part.Took, max(w.startUp, part.Took-timeOf(tests))
		}
	}
	w.mayOverlap = w.overlapped || p.repo.DeclaresWorkers(t.Project)
	if t.Runner == pytest {
		w.startUp = min(w.startUp, mostForPytest)
	}
	return w
}

// gainsByBatch reports whether a configuration's classes save time in one process, and are well within its budget there.
func (p *pacer) gainsByBatch(t *transport) bool {
	const slowdown = 3
	w, saved := p.workloadOf(t), time.Duration(0)
	for _, row := range lists.Grouped(plan.WithCells(p.unitsOf(t)), func(unit plan.Unit) *plan.Configuration { return unit.Configuration }) {
		var took, longest time.Duration
		for _, unit := range row {
			own := timeOf(p.testsOf(t, unit))
			took, longest = took+own, max(longest, own)
		}
		if slices.ContainsFunc(row, func(unit plan.Unit) bool { return slowdown*took > unit.Budget }) {
			return false
		}
		if saved += time.Duration(len(row)-1) * w.startUp; w.overlapped {
			saved += took - longest
		}
	}
	return saved >= worthSaving
}

// cutClass cuts the class that holds what the suite does not group, where it would take longer than a transport's share of the time.
func (p *pacer) cutClass(class infer.Class, shares map[*transport]time.Duration) (pieces []infer.Class) {
	count := 1
	for t, share := range shares {
		for _, unit := range lists.Kept(p.unitsOf(t), func(unit plan.Unit) bool { return unit.Class.Name == class.Name }) {
			if !p.workloadOf(t).overlapped {
				count = max(count, piecesOf(timeOf(p.testsOf(t, unit)), share))
			}
		}
	}
	if count == 1 || class.Name != "general" {
		return []infer.Class{class}
	}
	for behaviours := range slices.Chunk(class.Behaviours, (len(class.Behaviours)+count-1)/count) {
		piece := class
		if piece.Behaviours = behaviours; len(pieces) > 0 {
			piece.Name = fmt.Sprintf("%s-%d", class.Name, len(pieces)+1)
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

func piecesOf(total, share time.Duration) int {
	return max(1, int(math.Round(total.Seconds()/share.Seconds())))
}
