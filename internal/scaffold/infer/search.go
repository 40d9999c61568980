package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// index says which keys lie under which parents. Its lists keep the order of the tests.
type index struct {
	parents []parent
	keys    map[parent][]string
	under   map[string][]parent
}

func (in *inference) index(c cutter, deep bool) index {
	x := index{keys: map[parent][]string{}, under: map[string][]parent{}}
	seen := map[cut]bool{}
	for test := range in.Tests {
		for _, found := range c.cuts(test, deep) {
			if seen[found] {
				continue
			}
			seen[found] = true
			if x.keys[found.parent] == nil {
				x.parents = append(x.parents, found.parent)
			}
			x.keys[found.parent] = append(x.keys[found.parent], found.key)
			x.under[found.key] = append(x.under[found.key], found.parent)
		}
	}
	return x
}

// families gives the best reading of each set of tests that recur by name.
func (in *inference) families() []*family {
	var readings []*family
	c := newCutter(in)
	for _, deep := range []bool{false, true} {
		x := in.index(c, deep)
		readings = slices.Concat(readings, in.readings(x, 1), in.readings(x, 2))
	}
	ranks := map[*family][]int{}
	for _, f := range readings {
		ranks[f] = f.precedence()
	}
	slices.SortStableFunc(readings, func(a, b *family) int {
		return cmp.Or(slices.Compare(ranks[b], ranks[a]), cmp.Compare(len(a.keys[0]), len(b.keys[0])))
	})
	taken := make([]bool, len(in.Tests))
	return slices.DeleteFunc(readings, func(f *family) bool {
		tests := f.tests()
		if slices.ContainsFunc(tests, func(test int) bool { return taken[test] }) {
			return true
		}
		for _, test := range tests {
			taken[test] = true
		}
		return false
	})
}

// readings grows a family from each parent that has recurring keys.
func (in *inference) readings(x index, thirds int) []*family {
	const mostSeeds = 2000
	recurring := map[parent][]string{}
	for _, p := range x.parents {
		recurring[p] = slices.DeleteFunc(slices.Clone(x.keys[p]), func(key string) bool { return len(x.under[key]) < 2 })
	}
	seeds := slices.DeleteFunc(slices.Clone(x.parents), func(p parent) bool { return len(recurring[p]) == 0 })
	slices.SortStableFunc(seeds, func(a, b parent) int { return cmp.Compare(len(recurring[b]), len(recurring[a])) })

	var found []*family
	placed := map[parent]bool{}
	for tried := 0; len(seeds) > 0 && tried < mostSeeds; seeds = seeds[1:] {
		if placed[seeds[0]] {
			continue
		}
		tried++
		parents, keys, strays := x.grow(recurring[seeds[0]], thirds)
		for _, p := range parents {
			placed[p] = true
		}
		for _, parents := range apart(parents) {
			// One name in common is chance, unless each parent is another broker's.
			if f := in.newFamily(parents, append(slices.Clone(keys), x.counterparts(parents, keys)...)); f != nil && len(parents) > 1 && (len(f.keys) > 1 || f.brokers() == len(parents)) {
				f.strays = strays
				found = append(found, f)
			}
		}
	}
	return found
}

// apart gives both choices where some parents lie within others, as test_*[redis] does within test_*.
func apart(parents []parent) [][]parent {
	outers, inners := map[parent]bool{}, map[parent]bool{}
	for _, p := range parents {
		if outer := (parent{p.group, p.prefix, ""}); strings.IndexAny(p.suffix, "[/:") == 0 && slices.Contains(parents, outer) {
			outers[outer], inners[p] = true, true
		}
	}
	if len(inners) == 0 {
		return [][]parent{parents}
	}
	return lists.Mapped([]map[parent]bool{inners, outers}, func(left map[parent]bool) []parent {
		return lists.Kept(parents, func(p parent) bool { return !left[p] })
	})
}

// grow finds the parents that have so many thirds of the keys, and then the keys that half of those parents have.
// Strays are the parents that have some of the keys, but too few.
func (x index) grow(keys []string, thirds int) (parents []parent, _ []string, strays []parent) {
	all, has := lists.Tally(keys, func(key string) []parent { return x.under[key] })
	for _, p := range all {
		// Under a parent that no broker's name vouches for, the keys must also be much of what it has.
		if has[p] >= min(2, len(keys)) && 3*has[p] >= thirds*len(keys) && (3*has[p] >= len(x.keys[p]) || len(p.brokerWords()) > 0) {
			parents = append(parents, p)
		} else {
			strays = append(strays, p)
		}
	}
	keys, spread := lists.Tally(parents, func(p parent) []string { return x.keys[p] })
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return spread[key] < 2 || 2*spread[key] < len(parents) && standardClass(key) == ""
	})
	if len(keys) == 0 {
		return nil, nil, nil
	}
	return parents, keys, strays
}

// counterparts gives the tests of a standard class that several parents have under names of their own, as each may for a nack,
// if none of the keys is in that class.
func (x index) counterparts(parents []parent, keys []string) (found []string) {
	for _, class := range standardClasses {
		inClass := func(key string) bool { return standardClass(key) == class.name }
		if slices.ContainsFunc(keys, inClass) {
			continue
		}
		if having := lists.Kept(parents, func(p parent) bool { return slices.ContainsFunc(x.keys[p], inClass) }); len(having) > 1 {
			for _, p := range having {
				found = lists.Added(found, lists.Kept(x.keys[p], inClass)...)
			}
		}
	}
	return found
}
