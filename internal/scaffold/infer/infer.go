// Package infer finds the ledger's rows and columns in what was seen of a suite's tests. It is pure.
//
// A conformance suite is a set of tests that are defined once and run under several parents (shared.go), or that recur
// by name (search.go). Each such set gives a matrix, and the one that talks to the most brokers wins.
package infer

import (
	"cmp"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// Suite is what was seen of the tests.
type Suite struct {
	Tests []Test

	GoNames bool // "/" separates segments; otherwise names are class.method
	Rows    bool // the runner can select one parameter row of a test
	// Settled says that the tests ran as the config will run them, so one that skipped will skip again.
	Settled bool
	// Watched names the brokers whose traffic was watched. With none, each test's Needs is only what its sources suggest.
	Watched []string
	// Spells, unless it is nil, says that the user has chosen the suite's files, and reports whether they hold a name.
	Spells func(name string) bool
}

// Test is one test that has none beneath it.
type Test struct {
	Name string
	// Group is the package or project that holds it, and File the file that runs it.
	Group, File string
	Defined     Definition // zero if it is unknown
	// Needs names the brokers that it talks to; "" for none.
	Needs      string
	SelfServed bool // it may start a broker of its own, which nobody watched
	Chosen     bool // it is defined in the files that the user has chosen
	InOwnFile  bool // File spells out its name, so no other file that does defines it
	Skipped    bool
	Imposed    bool // its skip was not its own choice, and so earns no N/A
	Duration   time.Duration
}

// Definition is where a test is written. Class is set if it is inherited.
type Definition struct {
	File, Class string
	Line        int
}

// Matrix is the part of a config that follows from one set of tests.
type Matrix struct {
	Classes    []Class
	Transports []Transport
	Origin     Origin
	// Brokers are those that its rows talk to.
	Brokers []string
	// Gaps counts the cells whose tests are skipped or absent.
	Gaps   int
	Doubts []string
	// Idle are the parents that are named for a broker, and are no rows because all their tests skipped.
	Idle []string
}

// Origin says why some tests form a set. A later one is better evidence.
type Origin int

// The origins.
const (
	Unshared Origin = iota // they only talk to one broker, or were chosen
	Recurring
	Shared
)

// Class is behaviours that run together.
type Class struct {
	Name       string
	Behaviours []Behaviour
	Budget     time.Duration // 0 where no durations are known
}

// Behaviour is one column.
type Behaviour struct {
	ID, Test, Title string
	Count           int
}

// Transport is the rows of one broker in one group.
type Transport struct {
	// Label is what sets its tests' names apart, such as a broker's name. It may be empty, or repeat.
	Label string
	// Broker is the word for a broker, or for the lack of one, that its tests' names hold.
	Broker         string
	Name           string            // "" if each configuration has its own
	Words          map[string]string // its own `test` for some behaviours, by id
	Variants       []string
	Configurations []Configuration // none if it has only one
	Tests          []int           // those that its behaviours take, as indexes in Suite.Tests
}

// Configuration is one row.
type Configuration struct {
	Name, TestName string
	Words          map[string]string
}

// Behaviours lists the columns.
func (m Matrix) Behaviours() []Behaviour {
	return slices.Concat(lists.Mapped(m.Classes, func(c Class) []Behaviour { return c.Behaviours })...)
}

// Tests lists those that the behaviours take.
func (m Matrix) Tests() []int {
	return slices.Concat(lists.Mapped(m.Transports, func(t Transport) []int { return t.Tests })...)
}

// inference is a suite and what is worked out about it once.
type inference struct {
	Suite
	names  []name
	sorted map[string][]int // each group's tests, by name
}

func newInference(suite Suite) *inference {
	in := &inference{Suite: suite, sorted: map[string][]int{}}
	for i, test := range suite.Tests {
		in.names = append(in.names, parse(test.Name, suite.GoNames))
		in.sorted[test.Group] = append(in.sorted[test.Group], i)
	}
	for _, tests := range in.sorted {
		slices.SortStableFunc(tests, func(a, b int) int { return cmp.Compare(suite.Tests[a].Name, suite.Tests[b].Name) })
	}
	return in
}

// Infer gives the matrix to write, which is empty if there is no shared suite, and the other sets that could be chosen.
func Infer(suite Suite) (chosen Matrix, others []Matrix) {
	in := newInference(suite)
	found := in.sharedSuites()
	for _, f := range in.families() {
		found = append(found, f.matrix())
	}
	found = slices.DeleteFunc(found, func(m Matrix) bool { return len(m.Classes) == 0 })
	slices.SortStableFunc(found, better)
	found = apartInTests(found)
	unshared := in.unsharedSuites()
	switch {
	case len(found) > 0 && in.accepts(found[0], unshared):
		chosen, found = found[0], found[1:]
	case suite.Spells != nil && len(unshared) > 0:
		return unshared[0], nil
	}
	rows := lists.Mapped(chosen.Transports, func(t Transport) string { return suite.Tests[t.Tests[0]].Needs })
	unshared = slices.DeleteFunc(unshared, func(m Matrix) bool { return slices.Contains(rows, suite.Tests[m.Tests()[0]].Needs) })
	others = slices.Concat(found, unshared)
	slices.SortStableFunc(others, better)
	return chosen, others
}

// better puts first the set that talks to the most brokers, however small it is.
func better(a, b Matrix) int {
	return cmp.Or(cmp.Compare(len(b.Brokers), len(a.Brokers)), cmp.Compare(b.Origin, a.Origin),
		cmp.Compare(len(b.Transports), len(a.Transports)), cmp.Compare(len(b.Tests()), len(a.Tests())))
}

// apartInTests drops each set that is only another reading of a better one's tests.
func apartInTests(all []Matrix) []Matrix {
	taken := map[int]bool{}
	return slices.DeleteFunc(all, func(m Matrix) bool {
		if slices.ContainsFunc(m.Tests(), func(test int) bool { return taken[test] }) {
			return true
		}
		for _, test := range m.Tests() {
			taken[test] = true
		}
		return false
	})
}

// accepts reports whether the best set is a conformance suite. unshared has the tests that talk to brokers, or that were chosen.
func (in *inference) accepts(m Matrix, unshared []Matrix) bool {
	switch {
	case in.Spells != nil:
		// A few names that recur by chance must not stand for all that the user chose.
		return m.Origin == Shared || len(unshared) == 0 || 2*len(m.Tests()) >= len(unshared[0].Tests())
	case len(m.Brokers) > 0:
		return true
	case len(unshared) > 0 && len(in.Watched) > 0:
		return false // other tests talk to the brokers
	}
	return lists.Count(m.Transports, func(t Transport) bool { return t.Broker != "" }) > 1 ||
		slices.ContainsFunc(m.Behaviours(), func(b Behaviour) bool { return standardClass(b.Test) != "" })
}

// chosen reports whether a test lies in the suite that the user chose, if they did.
func (in *inference) chosen(test int) bool {
	if in.Spells == nil || in.Tests[test].Chosen {
		return true
	}
	n := in.names[test]
	return in.Tests[test].Defined.File == "" && !in.Tests[test].InOwnFile && len(n.segments) > 0 && in.Spells(n.leaf())
}

// Leaf gives the last part of a test's name that is the same in every run, which is what its definition spells out.
func Leaf(test string, goNames bool) string {
	if n := parse(test, goNames); len(n.segments) > 0 {
		return n.leaf()
	}
	return ""
}

// Parents gives the tests under each parent of the likeliest sets that recur by name. Where a run does not tell which test
// talked to which broker, these are the groups that are worth running alone.
func Parents(suite Suite) (parents [][]int) {
	const mostFamilies = 4
	families := newInference(suite).families()
	slices.SortStableFunc(families, func(a, b *family) int {
		return cmp.Or(cmp.Compare(b.brokers(), a.brokers()), cmp.Compare(len(b.tests()), len(a.tests())))
	})
	for _, f := range families[:min(len(families), mostFamilies)] {
		parents = append(parents, lists.Mapped(f.parents, func(p parent) []int { return f.testsUnder(p) })...)
	}
	return parents
}

// Patterns gives the shortest spellings that take the tests again in another run.
func Patterns(tests []string, goNames bool) []string {
	texts, _ := lists.Tally(tests, func(test string) []string {
		n := parse(test, goNames)
		return []string{n.text + n.row}
	})
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
