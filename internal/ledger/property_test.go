package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

// nonResults spoil an attempt whose tests may have passed or failed.
var nonResults = []func(*attempt.Record){
	func(r *attempt.Record) { r.Finished = time.Time{} },
	func(r *attempt.Record) { r.Faults.Interrupted = "cancelled" },
	func(r *attempt.Record) { r.Faults.TimedOut = "budget" },
	func(r *attempt.Record) { r.Faults.StackFailed, r.ReachedTests = "no engine", false },
	func(r *attempt.Record) { r.Faults.BuildFailed, r.ReachedTests = "syntax error", false },
	func(r *attempt.Record) { r.Faults.BrokerLost = "killed" },
	func(r *attempt.Record) { r.Faults.LogLimit = "flood" },
	func(r *attempt.Record) { r.Faults.Crashed = "signal" },
	func(r *attempt.Record) { r.Faults.Harness = "not implemented" },
	func(r *attempt.Record) { r.ExitCode = 1 - r.ExitCode },
	func(r *attempt.Record) { r.Others.Failed, r.ExitCode = 1, 1 },
	func(r *attempt.Record) { r.Checks = append(r.Checks, attempt.Check{Control: "Wired", Want: 1}) },
}

// truth is what the generator meant an attempt to show of a behaviour. It does not ask the judge.
type truth struct {
	shows          string // pass, fail, blocked or nothing
	sources        string
	alone, genuine bool // genuine: on the real broker
}

type history struct {
	*world
	random *rand.Rand
	truths map[string][]truth // by unit and behaviour; of the local attempts
	typed  map[string]bool    // cells that were edited by hand
	seen   map[string]int
}

func TestNoHistoryLeadsFromANonResultToAClaim(t *testing.T) {
	p, seen := loadPlan(t, testConfig), map[string]int{}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		p.Policy.PassAfter, p.Policy.FlakyClearsAfter = 1+random.IntN(2), 1+random.IntN(3)
		h := &history{&world{t: t, plan: p, text: []byte(blankTable), sources: "0"}, random, map[string][]truth{}, map[string]bool{}, seen}
		for step := range 50 {
			if h.step(); t.Failed() {
				t.Fatalf("seed %d, step %d:\n%s\n%s", seed, step, h.text, h.evidence)
			}
		}
	}
	for _, event := range []string{"Pass", "Fixed", "Deferred fail", "Deferred blocked", "Unknown", "inherited", "refused after a non-result", "typed"} {
		if seen[event] < 10 {
			t.Errorf("the histories reached %q only %d times", event, seen[event])
		}
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (h *history) step() {
	unit, behaviour := pick(h.random, h.classic(), h.classic(), h.plan.Units[1]), pick(h.random, "FR-2", "FR-9")
	name, row := unit.ID+behaviour, unit.Configuration.Row
	sometimes := func() bool { return h.random.IntN(3) == 0 }
	before := h.open()
	switch n := h.random.IntN(100); {
	case n < 42:
		h.attempt(pick(h.random, unit, unit, unit.Only(behaviour)))
	case n < 46:
		h.sources = fmt.Sprint(h.random.IntN(3))
	case n < 48:
		h.attempts, h.truths = nil, map[string][]truth{}
	case n < 70:
		h.record(unit, behaviour, Request{Fixed: pick(h.random, "", "", "#7"), Promote: sometimes(), Withdraw: sometimes(), ByName: sometimes()})
	case n < 90:
		if truths := h.current(name); h.tryDefer(unit, behaviour) != nil && len(truths) > 0 && truths[len(truths)-1].shows == "nothing" {
			h.seen["refused after a non-result"]++
		}
	case n < 94:
		h.adopt()
	case n < 96:
		h.change(func(b *Book) { b.Prune() })
		return
	default:
		h.change(func(b *Book) {
			put(b.table, row, behaviour, parseCell(pick(h.random, "Pass", deferredText, "Unknown")))
		})
		h.typed[name] = true
		if evidence, _ := h.open().Evidence(row, behaviour); evidence != nil && !before.entries[table.At(row, behaviour)].backs(h.open().CellAt(row, behaviour)) {
			h.t.Errorf("a typed cell has evidence")
		}
		h.seen["typed"]++
		return
	}
	after := h.open()
	for _, unit := range h.plan.Units {
		for _, behaviour := range unit.BehaviourIDs() {
			h.check(before, after, unit, behaviour)
		}
	}
}

func (h *history) attempt(unit plan.Unit) {
	outcomes, spoilt := map[string]string{}, false
	for _, behaviour := range unit.BehaviourIDs() {
		outcomes[behaviour] = pick(h.random, "", "", "", "", "", "", "too early", "too early", "too early", "skip", "hang")
		spoilt = spoilt || outcomes[behaviour] == "hang"
	}
	r := h.run(unit, outcomes)
	r.Alone = h.random.IntN(4) > 0
	if h.random.IntN(5) == 0 {
		onEmulator(r)
	}
	switch n := h.random.IntN(10); {
	case n == 0:
		blocked(r)
	case n < 4:
		pick(h.random, nonResults...)(r)
		spoilt = true
	}
	for behaviour, outcome := range outcomes {
		shows := map[string]string{"": "pass", "too early": "fail", "skip": "nothing"}[outcome]
		if spoilt {
			shows = "nothing"
		}
		if r.Faults.Blocked != "" {
			shows = "blocked"
		}
		h.truths[unit.ID+behaviour] = append(h.truths[unit.ID+behaviour], truth{shows, h.sources, r.Alone, !r.Stack.Emulator})
	}
}

func (h *history) current(name string) []truth {
	return slices.DeleteFunc(slices.Clone(h.truths[name]), func(t truth) bool { return t.sources != h.sources })
}

// check holds a cell that a command may have changed against what the generator knows.
func (h *history) check(before, after *Book, unit plan.Unit, behaviour string) {
	name, at := unit.ID+behaviour, table.At(unit.Configuration.Row, behaviour)
	cell, old, now := after.Cell(unit, behaviour), before.entries[at], after.entries[at]
	evidence, err := after.Evidence(unit.Configuration.Row, behaviour)
	if now == nil && old == nil || now != nil && old != nil && now.Seal == old.Seal {
		if cell != before.Cell(unit, behaviour) && err != nil || err != nil && !h.typed[name] {
			h.t.Errorf("%s reads %v: %v", name, cell, err)
		}
		return
	}
	if evidence == nil {
		h.t.Errorf("%s was written, and fails its audit: %v", name, err)
		return
	}
	if evidence.Inherited {
		h.seen["inherited"]++
		if r := h.newest(unit, behaviour); r != nil && (r.Faults.TimedOut != "" || r.Finished.IsZero()) {
			h.t.Errorf("%s was adopted over a non-result", name)
		}
		return
	}

	all := h.current(name)
	onItsStack := slices.DeleteFunc(slices.Clone(all), func(t truth) bool { return t.genuine == evidence.Emulator })
	if len(onItsStack) == 0 || all[len(all)-1].shows == "nothing" {
		h.t.Errorf("%s became %v after %v", name, cell, all)
		return
	}
	newest := onItsStack[len(onItsStack)-1].shows
	has := func(test func(truth) bool) bool { return slices.ContainsFunc(onItsStack, test) }
	event, earned := cell.Claim.String(), false
	switch {
	case cell.Passes():
		earned = newest == "pass"
	case newest == "blocked":
		event += " blocked"
		earned = cell.Claim == Deferred && !has(func(t truth) bool { return t.shows != "blocked" })
	default:
		earned = newest != "nothing" && has(func(t truth) bool { return t.shows == "fail" && t.alone })
		if cell.Claim == Deferred {
			event += " fail"
		}
	}
	h.seen[event]++
	if !earned {
		h.t.Errorf("%s became %v after %v", name, cell, onItsStack)
	}
	if was, _ := before.Evidence(unit.Configuration.Row, behaviour); evidence.Emulator && was != nil && !was.Emulator && was.Ground != "blocked" {
		h.t.Errorf("an emulator overrode %+v in %s", was, name)
	}
}
