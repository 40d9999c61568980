package scaffold

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// attribute says which brokers each of a run's tests talked to. Where the runner does not tell when each ran, any of them may
// have talked to any.
func attribute(report runners.Report, uses []use) []testSeen {
	traces := map[[2]string]runners.Trace{}
	for _, trace := range report.Traces {
		traces[[2]string{trace.Name, trace.Package}] = trace
	}
	tests := lists.Mapped(lists.Kept(underTheirParents(report.Tests), isLeaf), func(t runners.Test) testSeen {
		return testSeen{Test: t, Trace: traces[[2]string{t.Name, t.Package}]}
	})
	if len(report.Traces) == 0 {
		for i := range tests {
			tests[i].Talked = brokersIn(uses)
		}
		return tests
	}
	ran := inOrderOfStart(tests)
	for _, u := range slices.Compact(uses) {
		talkers := lists.Kept(ran, func(t *testSeen) bool { return u.From < t.Trace.To && u.To > t.Trace.From })
		if len(talkers) == 0 {
			talkers = servedByHook(ran, u)
		}
		for _, t := range talkers {
			t.Talked = lists.Added(t.Talked, u.broker)
		}
	}
	return tests
}

// underTheirParents puts Go's subtests in the order of their parents, since those of parallel parents start in any order.
func underTheirParents(tests []runners.Test) []runners.Test {
	started := map[string]int{}
	for i, t := range slices.Backward(tests) {
		started[fullName(t)] = i
	}
	lineage := func(t runners.Test) (starts []int) {
		name := fullName(t) + "/"
		for end := range len(name) {
			if name[end] != '/' {
				continue
			}
			if at, ran := started[name[:end]]; ran {
				starts = append(starts, at)
			}
		}
		return starts
	}
	return slices.SortedStableFunc(slices.Values(tests), func(a, b runners.Test) int { return slices.Compare(lineage(a), lineage(b)) })
}

func inOrderOfStart(tests []testSeen) (ran []*testSeen) {
	for i := range tests {
		if tests[i].Trace.To > 0 {
			ran = append(ran, &tests[i])
		}
	}
	slices.SortStableFunc(ran, func(a, b *testSeen) int { return cmp.Compare(a.Trace.From, b.Trace.From) })
	return ran
}

// servedByHook gives the tests for which a hook made some traffic between tests: those of the class or block that runs next,
// unless the tests of another file have just used that broker, and are cleaning up.
func servedByHook(ran []*testSeen, u use) []*testSeen {
	next := slices.IndexFunc(ran, func(t *testSeen) bool { return t.Trace.From >= u.To })
	if next < 0 || next > 0 && slices.Contains(ran[next-1].Talked, u.broker) && (ran[next].Package == "" || ran[next].Package != ran[next-1].Package) {
		return nil
	}
	end := next + 1
	for end < len(ran) && ran[end].Package == ran[next].Package && scopeOf(ran[end].Name, false) == scopeOf(ran[next].Name, false) {
		end++
	}
	return ran[next:end]
}

// scopeOf gives a Go test's top-level name, and any other test's class, module or block.
func scopeOf(name string, goNames bool) string {
	if goNames {
		name, _, _ = strings.Cut(name, "/")
		return name
	}
	return name[:max(0, strings.LastIndex(name, infer.Leaf(name, false)))]
}

func brokersIn(uses []use) []string {
	names, _ := lists.Tally(uses, func(u use) []string { return []string{u.broker} })
	return names
}

// tellApart is for a runner that does not tell when each test ran. It runs each package's likely rows alone, and then its
// other tests, each only until it has shown which brokers it talks to.
func (d *discovery) tellApart(ctx context.Context, whole *runner, su *suite, seen []testSeen, b *brokers) {
	if len(seen) == 0 {
		return
	}
	goNames, talked := runnerinfo.Named(su.Runner).GoNames, seen[0].Talked
	tests := locate(seen, su.places)
	parents := infer.Parents(infer.Suite{GoNames: goNames, Settled: true, Tests: lists.Mapped(tests, func(t test) infer.Test {
		return infer.Test{Name: t.Name, Group: t.group(), Skipped: t.Status == runners.Skipped}
	})})
	if len(parents) == 0 && len(su.places) == 1 {
		return
	}
	d.Progress("running parts of %s alone, to see which of them talk to %s", whole.transport.Name, strings.Join(talked, " and "))
	for _, place := range su.places {
		groups := groupsToRun(tests, place, parents, goNames)
		if len(groups) == 0 || ctx.Err() != nil {
			continue
		}
		r := whole
		if len(su.places) > 1 {
			own := *whole.transport
			own.Packages = []string{place.Package}
			var err error
			if r, err = d.build(ctx, &own, d.logOf(own.Name+"-alone"), whole.env); err != nil {
				continue // its tests keep all the brokers
			}
			defer r.log.Close()
		}
		patterns := func(of []int) []string {
			return infer.Patterns(lists.Mapped(of, func(i int) string { return tests[i].Name }), goNames)
		}
		rest := new(plan.Rest)
		for _, group := range groups {
			unit := unitOf(patterns(group.run), goNames)
			if group.isParent {
				for _, pattern := range unitOf(patterns(group.members), goNames).Patterns() {
					rest.Taken = append(rest.Taken, plan.Taken{Pattern: pattern})
				}
			} else {
				unit.Rest = rest // which also takes the tests that no pattern can name
			}
			if found, known := r.talksTo(ctx, unit, b, len(talked)); known {
				for _, i := range group.members {
					seen[i].Talked = found
				}
			}
		}
	}
}

// group is tests to run alone, and those for which they stand.
type group struct {
	run, members []int
	isParent     bool
}

// groupsToRun gives a place's parents, each standing for all that shares a scope with it alone, and then all its other tests.
func groupsToRun(tests []test, place *survey.Place, parents [][]int, goNames bool) (groups []group) {
	inPlace := func(i int) bool { return tests[i].source != nil && tests[i].source.Place == place }
	owners, taken := map[string][]int{}, map[int]bool{}
	for _, parent := range lists.Kept(parents, func(parent []int) bool { return len(parent) > 0 && inPlace(parent[0]) }) {
		for _, i := range parent {
			scope := scopeOf(tests[i].Name, goNames)
			owners[scope], taken[i] = lists.Added(owners[scope], len(groups)), true
		}
		groups = append(groups, group{run: parent, members: slices.Clone(parent), isParent: true})
	}
	var others []int
	for i := range tests {
		switch owner := owners[scopeOf(tests[i].Name, goNames)]; {
		case !inPlace(i) || taken[i]:
		case len(owner) == 1:
			groups[owner[0]].members = append(groups[owner[0]].members, i)
		default:
			others = append(others, i)
		}
	}
	if len(others) > 0 {
		groups = append(groups, group{members: others})
	}
	return groups
}

// talksTo runs some tests until they have spoken to a broker. If there are others to speak to, a parent's tests go on for a
// moment, and the rest to their end.
func (r *runner) talksTo(ctx context.Context, unit plan.Unit, b *brokers, candidates int) (found []string, known bool) {
	const linger = 2 * time.Second
	run, err := r.watch(ctx, unit, b, func(f *follower) bool {
		return !f.talked.IsZero() && (candidates == 1 || unit.Rest == nil && f.now.Sub(f.talked) > linger)
	})
	return brokersIn(run.uses), run.stopped || err == nil && run.TimedOut == "" && run.Crashed == "" && len(run.Tests) > 0
}

// clearBystanders is for a runner whose journal lags behind its tests, so that a class's traffic may seem to be that of the class before.
func (r *runner) clearBystanders(ctx context.Context, seen []testSeen, b *brokers) {
	for _, class := range suspectClasses(seen) {
		name := strings.TrimSuffix(scopeOf(class[0].Name, false), ".")
		r.Progress("running %s alone, to see whether it talks to a broker", name)
		if found, known := r.talksTo(ctx, unitOf([]string{name}, false), b, 1); known && len(found) == 0 {
			for _, t := range class {
				t.Talked = nil
			}
		}
	}
}

// suspectClasses gives those that seem to talk just before another that does, and do so only in part, or are over in a moment.
func suspectClasses(seen []testSeen) (suspects [][]*testSeen) {
	const moment = 250 * time.Millisecond
	talks := func(t *testSeen) bool { return len(t.Talked) > 0 }
	classes := lists.Grouped(inOrderOfStart(seen), func(t *testSeen) string { return scopeOf(t.Name, false) })
	for i, class := range classes[:max(0, len(classes)-1)] {
		var took time.Duration
		for _, t := range class {
			took += t.Duration
		}
		if talking := lists.Count(class, talks); talking > 0 && slices.ContainsFunc(classes[i+1], talks) && (talking < len(class) || took < moment) {
			suspects = append(suspects, class)
		}
	}
	return suspects
}
