package infer

import (
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// precedence orders the readings of the same tests' names. Each entry decides only where those before it are equal, and more is better.
func (f *family) precedence() []int {
	count := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	suffixed := slices.ContainsFunc(f.parents, func(p parent) bool { return p.suffix != "" })
	return []int{
		// A broker or a variant in a name belongs to its parent.
		count(2*lists.Count(f.keys, markers.In) <= len(f.keys)),
		// What follows a key is a row of a table, unless its words say otherwise.
		count(!suffixed || slices.ContainsFunc(f.parents, func(p parent) bool { return markers.In(p.suffix) })),
		count(!f.keysRepeat()),
		// So are the names beneath those that speak of messaging.
		count(slices.ContainsFunc(f.keys, speaksOfMessaging)),
		f.filled() - f.holes(),
	}
}

// keysRepeat reports whether the keys run over several segments and end alike, so that a part of each is a parent or a table's row.
func (f *family) keysRepeat() bool {
	ends, _ := lists.Tally(f.keys, func(key string) []string {
		parts, _ := split(key, f.GoNames)
		return []string{strings.Trim(variantWords.Remove(parts[len(parts)-1]), "_")}
	})
	return 2*len(ends) <= len(f.keys)
}

// filled counts the cells that have tests.
func (f *family) filled() (cells int) {
	for _, p := range f.parents {
		cells += lists.Count(f.keys, func(key string) bool { return f.state(p, key) != absent })
	}
	return cells
}

// holes counts the others, of which suites that merely have some names in common make many. It passes over the standard
// classes, which brokers may well lack.
func (f *family) holes() (cells int) {
	for _, p := range f.parents {
		cells += lists.Count(f.keys, func(key string) bool { return f.state(p, key) == absent && standardClass(key) == "" })
	}
	return cells
}
