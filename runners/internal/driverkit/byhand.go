package driverkit

import (
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
)

// ShellLine gives the line that a shell reads as these words.
func ShellLine(words ...[]string) string {
	var quoted []string
	for _, word := range slices.Concat(words...) {
		quoted = append(quoted, safe.ShellWord(word))
	}
	return strings.Join(quoted, " ")
}

// Unmatched gives the patterns of the unit's behaviours and controls that took none of the tests.
func Unmatched(unit plan.Unit, tests []driver.Test) []plan.Pattern {
	if unit.Rest != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(unit.Patterns()), func(pattern plan.Pattern) bool {
		return slices.ContainsFunc(tests, func(test driver.Test) bool { return pattern.Match(test.Name) })
	})
}
