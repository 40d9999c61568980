package infer

import (
	"cmp"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// mostLoneBehaviours bounds the columns where nothing recurs to show which tests matter.
const mostLoneBehaviours = 40

// loneFamily makes one row of the likeliest tests that share a group and their brokers, or gives nil.
func (in *inference) loneFamily() *family {
	var usable []int
	for test, n := range in.names {
		if len(n.segments) > 0 {
			usable = append(usable, test)
		}
	}
	var best *family
	for _, tests := range lists.Grouped(usable, func(test int) [2]string { return [2]string{in.Tests[test].Group, in.Tests[test].Needs} }) {
		if f := in.loneFamilyOf(tests); f != nil && (best == nil || f.merit() > best.merit()) {
			best = f
		}
	}
	return best
}

// node is the tests whose names start with the same segments.
type node struct {
	tests []int
	depth int
}

func (in *inference) textOf(n node) string {
	first := in.names[n.tests[0]]
	return first.text[:first.segments[n.depth-1].end]
}

// children gives the nodes beneath one, and whether they have names that hold all its tests.
func (in *inference) children(n node) (below []node, whole bool) {
	deeper := slices.DeleteFunc(slices.Clone(n.tests), func(test int) bool {
		return len(in.names[test].segments) <= n.depth || in.names[test].segment(n.depth) == "*"
	})
	for _, tests := range lists.Grouped(deeper, func(test int) string { return in.textOf(node{[]int{test}, n.depth + 1}) }) {
		below = append(below, node{tests, n.depth + 1})
	}
	return below, len(deeper) == len(n.tests)
}

// size counts the names under a node, so that a long table of rows counts as one.
func (in *inference) size(n node) int {
	names, _ := lists.Tally(n.tests, func(test int) []string { return []string{in.names[test].text} })
	return len(names)
}

func (in *inference) loneFamilyOf(tests []int) *family {
	const enough = 5 // children that make a suite of their own
	// The row's parent is the deepest node that holds most of the suite.
	top := node{tests, 0}
	nodes, _ := in.children(top)
	for len(nodes) > 0 {
		largest := slices.MaxFunc(nodes, func(a, b node) int { return cmp.Compare(in.size(a), in.size(b)) })
		below, whole := in.children(largest)
		only := len(largest.tests) == len(top.tests) && whole
		if !only && (2*in.size(largest) <= in.size(top) || in.size(largest) < enough || len(below) == 0 || !in.GoNames && len(nodes) <= mostLoneBehaviours) {
			break
		}
		top, nodes = largest, below
	}
	if len(nodes) == 0 {
		return nil
	}
	first := in.names[nodes[0].tests[0]]
	p := parent{group: in.Tests[tests[0]].Group, prefix: first.text[:first.segments[top.depth].start]}
	keys := lists.Mapped(in.likeliest(in.refine(nodes)), func(n node) string { return in.textOf(n)[len(p.prefix):] })
	return in.newFamily([]parent{p}, keys)
}

// refine replaces a node by its children where some of them skip, and a module or class by its tests
// for as long as the columns stay few.
func (in *inference) refine(nodes []node) []node {
	for i := 0; i < len(nodes); i++ {
		below, whole := in.children(nodes[i])
		roomy := !in.GoNames && whole && len(nodes)-1+len(below) <= mostLoneBehaviours
		if len(below) > 0 && (roomy || in.stateOf(nodes[i].tests) == mixed) {
			nodes = slices.Replace(nodes, i, i+1, below...)
			i--
		}
	}
	return nodes
}

// likeliest keeps the nodes that speak of messaging, and then the slowest, in their order.
func (in *inference) likeliest(nodes []node) []node {
	if len(nodes) <= mostLoneBehaviours {
		return nodes
	}
	ranks := map[int]time.Duration{}
	for _, n := range nodes {
		if ranks[n.tests[0]] = in.duration(n.tests); speaksOfMessaging(in.textOf(n)) {
			ranks[n.tests[0]] += 24 * time.Hour
		}
	}
	slices.SortStableFunc(nodes, func(a, b node) int { return cmp.Compare(ranks[b.tests[0]], ranks[a.tests[0]]) })
	return slices.SortedFunc(slices.Values(nodes[:mostLoneBehaviours]), func(a, b node) int { return cmp.Compare(a.tests[0], b.tests[0]) })
}
