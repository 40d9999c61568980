package infer

import (
	"maps"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// fit compares readings of the same tests. It favours one that explains many tests with many short keys
// which sound like behaviours, under parents which sound like brokers.
func (f *family) fit() float64 {
	const doubtful, unlikely = 0.7, 0.2
	keys := float64(len(f.keys))
	fit := float64(len(f.tests())) * keys / (keys + 1)
	// Suites that merely have some names in common make a matrix full of holes.
	filled := float64(f.filled()) / (keys * float64(len(f.parents)))
	fit *= filled * filled
	fit *= 1 + 0.3*lists.Share(f.keys, speaksOfMessaging)
	fit *= 1 + 0.2*float64(min(3, max(0, f.brokers()-1)))
	fit *= 1 - (1-unlikely)*lists.Share(f.keys, markers.In)
	if slices.ContainsFunc(f.keys, func(key string) bool { parts, _ := split(key, f.GoNames); return len(parts) > 1 }) {
		fit *= doubtful
	}
	if f.coarse() {
		fit *= doubtful
	}
	// What follows a key is more often a row of a table than a parent, unless its words say otherwise.
	switch suffixed := lists.Share(f.parents, func(p parent) bool { return p.suffix != "" }); {
	case slices.ContainsFunc(f.parents, func(p parent) bool { return markers.In(p.suffix) }):
		fit *= 1 + 0.05*suffixed
	case suffixed > 0:
		fit *= doubtful
	}
	return fit
}

// coarse reports whether the keys seem to stand above the real behaviours: they are classes of several
// methods, or have the same names beneath them.
func (f *family) coarse() bool {
	type child struct{ key, name string }
	children, names := map[child]bool{}, map[string]bool{}
	for _, p := range f.parents {
		for _, key := range f.keys {
			for _, test := range f.cells[cut{p, key}] {
				if below, _ := strings.CutPrefix(f.names[test].text, p.prefix+key+p.suffix); below != "" && below != f.names[test].text {
					below = variantWords.Remove(below)
					below = strings.TrimRight(below, "_")
					children[child{key, below}], names[below] = true, true
				}
			}
		}
	}
	// The same names beneath keys that sound more like behaviours than they do are the rows of a table.
	table := lists.Share(f.keys, speaksOfMessaging) > lists.Share(slices.Collect(maps.Keys(names)), speaksOfMessaging)
	return len(children) > 0 && 2*len(children) >= 3*len(names) && !table || !f.GoNames && len(children) > 2*len(f.keys)
}

// filled counts the cells that have tests.
func (f *family) filled() (cells int) {
	for _, p := range f.parents {
		cells += lists.Count(f.keys, func(key string) bool { return f.state(p, key) != absent })
	}
	return cells
}

// merit compares families of different tests, by how much each looks like a conformance suite.
func (f *family) merit() float64 {
	return float64(f.filled()) * float64(max(1, f.brokers())) *
		(1 + 3*lists.Share(f.tests(), func(test int) bool { return f.Tests[test].Needs != "" })) *
		(1 + lists.Share(f.keys, speaksOfMessaging) + lists.Share(f.parents, func(p parent) bool { return speaksOfMessaging(p.prefix) }))
}
