package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/ledger/table"
)

// In these histories a configuration's id and row, and a behaviour's id, keep their first word through every
// renaming. So the test knows what each cell is about, which the merge has to find out or leave to a person.
type subject struct{ configuration, test string }

func subjectOf(row, column string) subject {
	configuration, _, _ := strings.Cut(strings.TrimPrefix(row, "kafka / "), "-")
	return subject{configuration, column[:len("FR-2")]}
}

// editor changes one branch at random.
type editor struct {
	*world
	random *rand.Rand
	names  [3]string // Classic's id and row, and FR-2's id
}

func (e *editor) step(mayRename bool) {
	unit := pick(e.random, e.plan.Units...)
	behaviour := pick(e.random, unit.BehaviourIDs()...)
	switch n := e.random.IntN(10); {
	case n < 3:
		e.renew(unit.Only(behaviour), fmt.Sprint(e.serial))
	case n < 5:
		e.run(unit, map[string]string{behaviour: "too early"})
		e.record(unit, behaviour, Request{Withdraw: true})
	case n < 6:
		e.run(unit, map[string]string{behaviour: "too early"})
		_ = e.tryDefer(unit, behaviour) // a refusal changes nothing
	case n < 7:
		e.change(func(b *Book) { put(b.table, unit.Configuration.Row, behaviour, Cell{}); b.Prune() })
	case mayRename:
		e.rename()
	}
}

func (e *editor) rename() {
	row := e.classic().Configuration.Row
	which := e.random.IntN(len(e.names))
	e.names[which] += "-2"
	if which == 0 && e.random.IntN(2) == 0 {
		e.names[1] += "-2"
	}
	e.configure("Classic: {}", fmt.Sprintf("%s: {row: %s}", e.names[0], e.names[1]), "FR-2:", e.names[2]+":")
	e.attempts = nil
	e.renameRow(row, e.names[1])
	e.change(func(b *Book) { b.AddMissing(); b.DropRemovedColumns(); b.Prune() })
}

func TestNoMergeLosesAFailureOrMakesUpAClaim(t *testing.T) {
	start, seen := newWorld(t), map[string]int{}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 5))
		grow := func(from *world, mayRename bool) *world {
			e := editor{from.branch(), random, [3]string{"Classic", "kafka / Classic", "FR-2"}}
			for range 2 + random.IntN(6) {
				e.step(mayRename)
			}
			return e.world
		}
		base := grow(start, false)
		ours, theirs := grow(base, random.IntN(2) == 0), grow(base, false)
		p := ours.plan
		if random.IntN(2) == 0 {
			ours, theirs = theirs, ours
		}
		if random.IntN(8) == 0 {
			base = nil
		}
		result, unsettled := merged(p, base, ours, theirs)
		checkFailuresAreKept(result, base, ours, theirs, unsettled, seen)
		checkClaimsAreASides(result, ours, theirs, unsettled, seen)
		if t.Failed() {
			t.Fatalf("seed %d\nours:\n%s\ntheirs:\n%s\nmerged:\n%s", seed, ours.describe(nil), theirs.describe(nil), result.describe(unsettled))
		}
	}
	for _, event := range []string{"failure in place", "failure moved", "failure left to a person", "claim", "settled", "unsettled"} {
		if seen[event] < 3 {
			t.Errorf("the histories reached %q only %d times", event, seen[event])
		}
	}
}

// checkFailuresAreKept looks for each failure that a side has recorded since the ancestor. No Pass may stand for the
// same tests, unless the merge names the failure and an audit stays red until a person has placed it.
func checkFailuresAreKept(result, base, ours, theirs *world, unsettled []string, seen map[string]int) {
	var old []string
	if base != nil {
		for _, e := range base.open().entries {
			old = append(old, e.Attempts...)
		}
	}
	book := result.open()
	for _, failure := range slices.Concat(ours.open().opened, theirs.open().opened) {
		if !failure.showsFailure() || slices.Contains(old, failure.Attempts[len(failure.Attempts)-1]) {
			continue
		}
		about := subjectOf(failure.Row, failure.Behaviour)
		same := slices.DeleteFunc(slices.Clone(book.opened), func(e *entry) bool { return subjectOf(e.Row, e.Behaviour) != about })
		kept := slices.IndexFunc(same, (*entry).showsFailure)
		red := slices.ContainsFunc(result.audit(false).Problems, func(problem Problem) bool { return problem.Severity == Failure })
		switch {
		case kept < 0:
			result.t.Errorf("the failure of %v is lost", about)
		case red && unsettled != nil:
			seen["failure left to a person"]++
		case slices.ContainsFunc(same, func(e *entry) bool { return book.CellAt(e.Row, e.Behaviour).Passes() }):
			result.t.Errorf("a Pass stands beside the failure of %v", about)
		case same[kept].address() != failure.address():
			seen["failure moved"]++
		default:
			seen["failure in place"]++
		}
	}
}

// checkClaimsAreASides wants each claim to be one that a side made in that very cell, with that side's evidence.
func checkClaimsAreASides(result, ours, theirs *world, unsettled []string, seen map[string]int) {
	book := result.open()
	book.eachCell(func(at place, cell Cell) {
		if !cell.Claims() {
			return
		}
		seen["claim"]++
		address := table.At(at.row, at.behaviour)
		made := slices.ContainsFunc([]*Book{ours.open(), theirs.open()}, func(side *Book) bool {
			return side.CellAt(at.row, at.behaviour) == cell && sameEntry(side.entries[address], book.entries[address])
		})
		if _, err := book.Evidence(at.row, at.behaviour); !made || err != nil {
			result.t.Errorf("%v reads %v, which a side made: %v; its evidence: %v", at, cell, made, err)
		}
	})
	if unsettled != nil {
		seen["unsettled"]++
		return
	}
	seen["settled"]++
	for _, problem := range result.audit(false).Problems {
		if problem.Severity == Failure {
			result.t.Errorf("nothing was named, and an audit says %v", problem)
		}
	}
}
