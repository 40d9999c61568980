// Package infer finds the ledger's rows and columns in the names of a suite's tests. It is pure.
//
// A name is cut into a key and what stands around it, which is its parent. Parents that have the same
// keys form a family. The likeliest family's keys become behaviours, and its parents become transports,
// configurations and variants. Every other test is left to a rest unit.
package infer

import (
	"cmp"
	"fmt"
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
}

// Test is one test that has none beneath it.
type Test struct {
	Name string
	// Group is the package or project that holds it. One transport's tests all come from one group.
	Group string
	// Needs names the brokers that its sources use; "" for none.
	Needs    string
	Skipped  bool
	Imposed  bool // its skip was not its own choice, and so earns no N/A
	Duration time.Duration
}

// Matrix is the part of a config that follows from the names.
type Matrix struct {
	Classes    []Class
	Transports []Transport
	// Recurs says that the behaviours were found under several parents.
	Recurs bool
	// Gaps counts the cells whose tests are skipped or absent.
	Gaps   int
	Doubts []string
}

// Class is behaviours that run together.
type Class struct {
	Name       string
	Behaviours []Behaviour
	Budget     time.Duration // 0 where no durations are known
}

// Behaviour is one column.
type Behaviour struct {
	ID, Test string
	Count    int
}

// Transport is the rows of one broker in one group.
type Transport struct {
	// Label is what sets its tests' names apart, such as a broker's name. It may be empty, or repeat.
	Label string
	// Broker is the word for a broker, or for the lack of one, that its tests' names hold.
	Broker         string
	Name           string // "" if each configuration has its own
	Variants       []string
	Configurations []Configuration // none if it has only one
	Tests          []int           // those that its behaviours take, as indexes in Suite.Tests
}

// Configuration is one row.
type Configuration struct{ Name, TestName string }

// inference is a suite and what is worked out about it once.
type inference struct {
	Suite
	names  []name
	sorted map[string][]int // each group's tests, by name
}

// Infer gives an empty matrix if no test can be a behaviour.
func Infer(suite Suite) Matrix {
	in := &inference{Suite: suite, sorted: map[string][]int{}}
	for i, test := range suite.Tests {
		in.names = append(in.names, parse(test.Name, suite.GoNames))
		in.sorted[test.Group] = append(in.sorted[test.Group], i)
	}
	for _, tests := range in.sorted {
		slices.SortStableFunc(tests, func(a, b int) int { return cmp.Compare(suite.Tests[a].Name, suite.Tests[b].Name) })
	}
	families := in.families()
	best := in.loneFamily()
	// A few names that recur by chance must not outweigh the suite's real body.
	if len(families) > 0 && (best == nil || families[0].brokers() > 1 || 2*families[0].merit() >= best.merit()) {
		best, families = families[0], families[1:]
	}
	if best == nil {
		return Matrix{}
	}
	matrix := best.matrix()
	if len(families) > 0 {
		other := families[0]
		matrix.Doubts = append(matrix.Doubts, fmt.Sprintf("Other names recur too (%s under %s), but a config has one set of behaviours, so they are left to rest.",
			lists.Some(other.keys), lists.Some(lists.Mapped(other.parents, parent.String))))
	}
	return matrix
}
