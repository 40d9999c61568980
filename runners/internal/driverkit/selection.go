package driverkit

import (
	"slices"

	"github.com/confrun/confrun/plan"
)

// Selection is the tests that a unit runs: those that Take names, without those that Skip names.
type Selection struct {
	// Rest is set for a rest unit, which keeps the project's own choice of tests. If its Take is empty, it takes all of those.
	Rest       bool
	Take, Skip []plan.Pattern
}

// Select gives the unit's tests. A runner may leave out fewer than Skip names, but never more: confrun
// counts no test of another unit, and so the only loss is time.
func Select(unit plan.Unit) Selection {
	return SelectIn(unit, func([]string) bool { return false })
}

// SelectIn is Select for one package. listed reports whether it is among those of another transport.
func SelectIn(unit plan.Unit, listed func(packages []string) bool) Selection {
	if unit.Rest == nil {
		return Selection{Take: unit.Patterns()}
	}
	s := Selection{Rest: true, Take: slices.Clone(unit.Rest.Within), Skip: slices.Clone(unit.Rest.InParts)}
	for _, taken := range unit.Rest.Taken {
		if taken.Packages == nil || listed(taken.Packages) {
			s.Skip = append(s.Skip, taken.Pattern)
		}
	}
	return s
}

// All reports whether the selection starts from every test.
func (s Selection) All() bool { return s.Rest && len(s.Take) == 0 }

// Takes reports whether the test of that name is selected.
func (s Selection) Takes(name string) bool {
	return (s.All() || Matches(s.Take, name)) && !Matches(s.Skip, name)
}

// LongestArgument stays under Linux's limit of 128 KiB for one argument or variable.
const LongestArgument = 100 << 10

// Fitting gives as many of the texts as fit in one argument. It is for what a filter leaves out.
func Fitting(texts []string) []string {
	size := 0
	for i, text := range texts {
		if size += len(text) + 3; size > LongestArgument {
			return texts[:i]
		}
	}
	return texts
}
