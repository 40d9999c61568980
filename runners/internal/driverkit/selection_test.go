package driverkit

import (
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestARestUnitLeavesOutATestOnlyInThePackagesOfTheUnitThatTakesIt(t *testing.T) {
	named := func(text string) plan.Pattern { return plan.Pattern{Text: text, Separator: "."} }
	unit := plan.Unit{Rest: &plan.Rest{Taken: []plan.Taken{{Pattern: named("Own")}, {Pattern: named("Shared"), Packages: []string{"kafka"}}}}}
	for pkg, want := range map[string]string{"kafka": "Other OwnToo", "core": "Other OwnToo Shared"} {
		selection := SelectIn(unit, func(packages []string) bool { return slices.Contains(packages, pkg) })
		taken := slices.DeleteFunc([]string{"Other", "Own", "Own.row", "OwnToo", "Shared"}, func(name string) bool { return !selection.Takes(name) })
		if strings.Join(taken, " ") != want {
			t.Errorf("in %s it takes %q", pkg, taken)
		}
	}
}

func TestWhatAFilterLeavesOutFitsInOneArgument(t *testing.T) {
	fitting := Fitting(slices.Repeat([]string{strings.Repeat("a", 1000)}, 200))
	if len(fitting) < 100 || len(strings.Join(fitting, "$|^")) > LongestArgument {
		t.Errorf("got %d texts", len(fitting))
	}
}
