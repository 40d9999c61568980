package ledger

import (
	"fmt"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

// branch gives a copy of the checkout on another machine, which has none of its attempts.
func (w *world) branch() *world {
	other := *w
	other.attempts = nil
	w.serial += 1000
	return &other
}

// merged resolves two branches under the given config, and gives the checkout that results. base may be nil.
func merged(p *plan.Plan, base, ours, theirs *world) (*world, []string) {
	open := func(side *world) *Book {
		if side == nil {
			return nil
		}
		return (&world{t: side.t, plan: p, text: side.text, evidence: side.evidence}).open()
	}
	result := &world{t: ours.t, plan: p, sources: "merged", serial: 900_000}
	m := Merge{Base: open(base), Ours: open(ours), Theirs: open(theirs), Sources: func(plan.Unit) []string { return []string{"merged-real"} }}
	unsettled := m.Resolve()
	result.text, result.evidence = m.Ours.Text(), m.Ours.EvidenceFile()
	return result, unsettled
}

func (w *world) withdraw(unit plan.Unit, behaviour string) {
	w.t.Helper()
	w.run(unit, map[string]string{behaviour: "it came back early"})
	if step := w.record(unit, behaviour, Request{Withdraw: true}); w.open().Cell(unit, behaviour).Claims() {
		w.t.Fatalf("it was not withdrawn: %+v", step)
	}
}

// renew records a Pass on new sources for each of the unit's behaviours.
func (w *world) renew(unit plan.Unit, sources string) {
	w.sources = sources
	w.run(unit, nil)
	for _, behaviour := range unit.BehaviourIDs() {
		w.record(unit, behaviour, Request{Promote: true})
	}
}

func (w *world) configure(edits ...string) {
	w.plan = loadPlan(w.t, strings.NewReplacer(edits...).Replace(testConfig))
}

func (w *world) renameRow(from, to string) {
	w.t.Helper()
	w.change(func(b *Book) {
		if err := b.RenameRow(from, to, w.newest); err != nil {
			w.t.Fatal(err)
		}
	})
}

func (w *world) edit(from, to string) {
	w.t.Helper()
	w.text = replaced(w.t, w.text, from, to)
	w.change(func(b *Book) { b.Prune() })
}

// describe shows what a merge said and left: the table, each failure on record, and what an audit objects to.
func (w *world) describe(unsettled []string) string {
	var out strings.Builder
	for _, line := range unsettled {
		fmt.Fprintln(&out, "named:", line)
	}
	out.Write(w.text)
	for _, e := range w.open().opened {
		if e.showsFailure() {
			fmt.Fprintf(&out, "failure on record: %s %s, of %s\n", e.Row, e.Behaviour, e.Configuration)
		}
	}
	for _, problem := range w.audit(false).Problems {
		if problem.Severity == Failure {
			fmt.Fprintln(&out, "audit:", problem)
		}
	}
	return out.String()
}

func TestMerges(t *testing.T) {
	const classic, consumer = "kafka / Classic", "kafka / Consumer"
	withdraws := func(w *world) { w.withdraw(w.classic(), "FR-2") }
	renamesConfiguration := func(w *world) {
		w.configure("Classic: {}", "Plain: {}")
		w.renameRow(classic, "kafka / Plain")
	}
	renamesColumn := func(w *world) {
		w.configure("FR-2:", "FR-3:")
		w.change(func(b *Book) { b.AddMissing(); b.DropRemovedColumns(); b.Prune() })
	}
	swapsRows := func(w *world) {
		w.configure("Classic: {}", "Classic: {row: Aside}")
		w.renameRow(classic, "Aside")
		w.configure("Classic: {}", "Classic: {row: Aside}", "Consumer: {}", "Consumer: {row: "+classic+"}")
		w.renameRow(consumer, classic)
		w.configure("Classic: {}", "Classic: {row: "+consumer+"}", "Consumer: {}", "Consumer: {row: "+classic+"}")
		w.renameRow("Aside", consumer)
	}
	var shown strings.Builder
	// In the ancestor, Classic has two Pass cells and Consumer none. Only our side changes the config.
	for _, c := range []struct {
		name         string
		ours, theirs func(*world)
		noAncestor   bool
	}{
		{name: "different cells", ours: withdraws, theirs: func(w *world) { w.renew(w.plan.Units[1], "two") }},
		{name: "a renewal and a withdrawal", ours: func(w *world) { w.renew(w.classic(), "two") }, theirs: withdraws},
		{name: "a renewal and a claim dropped by hand", ours: func(w *world) { w.renew(w.classic(), "two") }, theirs: func(w *world) { w.edit("Classic | Pass", "Classic | Unknown") }},
		{name: "a note and a Pass", ours: func(w *world) { w.edit("Consumer | Unknown", "Consumer | Unknown (needs the plugin)") }, theirs: func(w *world) { w.renew(w.plan.Units[1], "two") }},
		{name: "a Pass and a deferral", ours: func(w *world) { w.renew(w.plan.Units[1], "two") }, theirs: func(w *world) {
			w.run(w.plan.Units[1], failing("too early"))
			if err := w.tryDefer(w.plan.Units[1], "FR-2"); err != nil {
				t.Fatal(err)
			}
		}},
		{name: "a renamed row and a withdrawal", theirs: withdraws, ours: func(w *world) {
			w.configure("Classic: {}", "Classic: {row: Bus}")
			w.renameRow(classic, "Bus")
		}},
		{name: "a renamed row and a new Pass", theirs: func(w *world) { w.renew(w.plan.Units[1], "two") }, ours: func(w *world) {
			w.configure("Consumer: {}", "Consumer: {row: Bus}")
			w.renameRow(consumer, "Bus")
		}},
		{name: "a renamed configuration and a withdrawal", ours: renamesConfiguration, theirs: withdraws},
		{name: "a configuration that was renamed and renewed, and a withdrawal", theirs: withdraws, ours: func(w *world) {
			renamesConfiguration(w)
			w.renew(w.classic(), "two")
		}},
		{name: "a configuration that was renamed behind its row and renewed, and a withdrawal", theirs: withdraws, ours: func(w *world) {
			w.configure("Classic: {}", "Plain: {row: "+classic+"}")
			w.renameRow(classic, classic)
			w.renew(w.classic(), "two")
		}},
		{name: "swapped rows and a withdrawal", ours: swapsRows, theirs: withdraws},
		{name: "a row that went to another configuration, and a new Pass", theirs: func(w *world) { w.renew(w.plan.Units[1], "two") }, ours: func(w *world) {
			w.configure("Consumer: {}", "Other: {row: "+consumer+"}")
		}},
		{name: "a renamed column and a withdrawal", ours: renamesColumn, theirs: withdraws},
		{name: "a column that was renamed and recorded, and a withdrawal", theirs: withdraws, ours: func(w *world) {
			renamesColumn(w)
			w.renew(w.classic(), "two")
		}},
		{name: "a removed column and a withdrawal", theirs: withdraws, ours: func(w *world) {
			w.configure("      FR-2: {test: Requeue}\n", "")
			w.change(func(b *Book) { b.DropRemovedColumns(); b.Prune() })
		}},
		{name: "no ancestor, and a claim dropped by hand", noAncestor: true, ours: func(*world) {}, theirs: func(w *world) { w.edit("Classic | Pass", "Classic | Unknown") }},
	} {
		base := newWorld(t)
		base.renew(base.classic(), "one")
		ours, theirs := base.branch(), base.branch()
		c.ours(ours)
		c.theirs(theirs)
		if c.noAncestor {
			base = nil
		}
		result, unsettled := merged(ours.plan, base, ours, theirs)
		fmt.Fprintf(&shown, "== %s\n%s\n", c.name, result.describe(unsettled))
	}
	testenv.Golden(t, "merges", shown.String())
}

func TestOfTwoRenewalsTheRealBrokerAndThenTheMergedSourcesWin(t *testing.T) {
	for name, worse := range map[string]func(*world){
		"other sources": func(w *world) { w.renew(w.classic(), "other") },
		"an emulator":   func(w *world) { w.sources = "merged"; w.withPass(onEmulator) },
	} {
		base := newWorld(t)
		good, bad := base.branch(), base.branch()
		good.renew(good.classic(), "merged")
		worse(bad)
		for _, sides := range [][2]*world{{good, bad}, {bad, good}} {
			result, unsettled := merged(base.plan, base, sides[0], sides[1])
			if evidence, err := result.open().Evidence("kafka / Classic", "FR-2"); err != nil || evidence.Sources != "merged-real" || unsettled != nil {
				t.Errorf("against %s: got %+v, %v, %q", name, evidence, err, unsettled)
			}
		}
	}
}

func TestAFailureIsKeptWhereGitHasMergedTheEvidenceByItself(t *testing.T) {
	base := newWorld(t).withPass()
	ours, theirs := base.branch(), base.branch()
	ours.configure("Classic: {}", "Classic: {row: Bus}")
	ours.text = replaced(t, ours.text, "kafka / Classic", "Bus")
	theirs.withdraw(theirs.classic(), "FR-2")
	base.evidence, ours.evidence = theirs.evidence, theirs.evidence
	result, unsettled := merged(ours.plan, base, ours, theirs)
	if got := result.describe(unsettled); !strings.Contains(got, "| Bus | Unknown |") || !strings.Contains(got, "failure on record: Bus FR-2") {
		t.Errorf("got\n%s", got)
	}
}

func TestAFailureThatOneSideHasClearedStaysCleared(t *testing.T) {
	base := newWorld(t).withDeferral("too early")
	fixed := base.branch()
	fixed.renew(fixed.classic(), "merged")
	result, unsettled := merged(base.plan, base, base.branch(), fixed)
	if result.wantCell("Pass"); unsettled != nil {
		t.Errorf("got %q", unsettled)
	}
}
