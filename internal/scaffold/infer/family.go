package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

// mostBehaviours keeps the ledger readable, and a row far below the plan's limit.
const mostBehaviours = 200

// family is parents and the keys that they share.
type family struct {
	*inference
	parents []parent
	keys    []string
	cells   map[cut][]int // the tests that each pattern really takes; no test is in two

	strays []parent // they have too few of the keys
	fakes  []parent // they are named for a broker, and do not talk to it
	idle   []parent // all their tests skipped
	uneven []string // keys whose cell could become neither Pass nor N/A in some row
}

// state is what a cell's tests did.
type state int

const (
	absent state = iota
	skipped
	ran
	mixed // some skipped and some ran, which is unproven for good
)

// newFamily keeps the parents and keys whose cells can all be completed, or gives nil if there are none.
func (in *inference) newFamily(parents []parent, keys []string) *family {
	f := &family{inference: in, cells: map[cut][]int{}}
	f.parents = slices.DeleteFunc(slices.Clone(parents), func(p parent) bool {
		// A * would also take a sibling that has a name.
		return strings.Contains(p.prefix, "*") && slices.ContainsFunc(parents, func(other parent) bool {
			return other != p && other.group == p.group && in.pattern(p.prefix+"x").Match(other.prefix+"x")
		})
	})
	// Where two keys take one test, as Requeue and RequeueAsync may, the shorter is the behaviour.
	taken, kept := map[int]bool{}, map[string]bool{}
	for _, key := range slices.SortedStableFunc(slices.Values(keys), func(a, b string) int { return cmp.Compare(len(a), len(b)) }) {
		cells := lists.Mapped(f.parents, func(p parent) []int { return in.matching(p, key) })
		tests := slices.Sorted(slices.Values(slices.Concat(cells...)))
		if slices.ContainsFunc(tests, func(test int) bool { return taken[test] }) || len(slices.Compact(slices.Clone(tests))) < len(tests) {
			continue
		}
		kept[key] = true
		for _, test := range tests {
			taken[test] = true
		}
		for i, p := range f.parents {
			f.cells[cut{p, key}] = cells[i]
		}
	}
	f.keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !kept[key] })
	if f.prune(); len(f.keys) == 0 {
		return nil
	}
	return f
}

// matching gives the tests that a parent's pattern for a key takes.
func (in *inference) matching(p parent, key string) []int {
	pattern := in.pattern(p.prefix + key + p.suffix)
	literal, _, _ := strings.Cut(pattern.Text, "*")
	tests := in.sorted[p.group]
	from, _ := slices.BinarySearchFunc(tests, literal, func(test int, text string) int { return cmp.Compare(in.Tests[test].Name, text) })
	var found []int
	for _, test := range tests[from:] {
		if !strings.HasPrefix(in.Tests[test].Name, literal) {
			break
		}
		if pattern.Match(in.Tests[test].Name) {
			found = append(found, test)
		}
	}
	return found
}

func (in *inference) stateOf(tests []int) state {
	if slices.ContainsFunc(tests, func(test int) bool { return in.Tests[test].Imposed }) {
		return mixed
	}
	switch lists.Count(tests, func(test int) bool { return in.Tests[test].Skipped }) {
	case len(tests):
		return min(skipped, state(len(tests)))
	case 0:
		return ran
	}
	return mixed
}

func (f *family) state(p parent, key string) state { return f.stateOf(f.cells[cut{p, key}]) }

// narrow keeps the keys that the user chose, and the parents that are not mocked.
func (f *family) narrow() {
	f.keys = slices.DeleteFunc(f.keys, func(key string) bool {
		return !slices.ContainsFunc(f.parents, func(p parent) bool { return slices.ContainsFunc(f.cells[cut{p, key}], f.chosen) })
	})
	own := ownWords(f.parents)
	someTalk := slices.ContainsFunc(f.parents, func(p parent) bool { return f.talksTo(f.testsUnder(p)) != "" })
	f.fakes = lists.Kept(f.parents, func(p parent) bool { return f.mocked(own[p], f.testsUnder(p), someTalk) })
	if f.parents = slices.DeleteFunc(f.parents, func(p parent) bool { return slices.Contains(f.fakes, p) }); len(f.fakes) > 0 && len(f.parents) == 1 {
		f.keys = nil // what is left recurs nowhere
	}
}

// prune follows exempt's rules: N/A needs a pass in the same row, and an absent test needs a result in another.
func (f *family) prune() {
	for before := -1; before != len(f.keys)+len(f.parents); {
		before = len(f.keys) + len(f.parents)
		f.keys = slices.DeleteFunc(f.keys, func(key string) bool {
			states := lists.Mapped(f.parents, func(p parent) state { return f.state(p, key) })
			if slices.Contains(states, mixed) {
				f.uneven = append(f.uneven, key)
				return true
			}
			return len(states) == 0 || slices.Contains(states, absent) && !slices.Contains(states, ran)
		})
		f.parents = slices.DeleteFunc(f.parents, func(p parent) bool {
			tests := f.testsUnder(p)
			// A report may come from a machine that lacked the broker which the config will start.
			hopeful := !f.Settled && slices.ContainsFunc(tests, func(test int) bool { return f.Tests[test].Needs != "" })
			if f.stateOf(tests) == skipped && !hopeful {
				f.idle = append(f.idle, p)
				return true
			}
			return len(tests) == 0
		})
	}
}

func (f *family) testsUnder(parents ...parent) []int {
	var tests []int
	for _, p := range parents {
		for _, key := range f.keys {
			tests = append(tests, f.cells[cut{p, key}]...)
		}
	}
	return tests
}

func (f *family) tests() []int { return f.testsUnder(f.parents...) }

// kind is the same for all of a broker's words.
func kind(word string) string {
	if b := broker.Called(word); b != nil {
		return b.Name
	}
	return word
}

// ownWords gives each parent's word for its broker. One that all the parents have is more likely the
// project's name, so it counts only where there is no other.
func ownWords(parents []parent) map[parent]string {
	_, spread := lists.Tally(parents, func(p parent) []string {
		return slices.Compact(slices.Sorted(slices.Values(lists.Mapped(p.brokerWords(), kind))))
	})
	own := map[parent]string{}
	for _, p := range parents {
		if all := p.brokerWords(); len(all) > 0 {
			own[p] = all[max(0, slices.IndexFunc(all, func(word string) bool { return spread[kind(word)] < len(parents) }))]
		}
	}
	return own
}

// brokers counts the kinds of transport that the parents name.
func (f *family) brokers() int {
	kinds := map[string]bool{}
	for _, word := range ownWords(f.parents) {
		kinds[kind(word)] = true
	}
	return len(kinds)
}
