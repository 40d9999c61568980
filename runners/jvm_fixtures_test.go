package runners_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/runners"
)

// jvmOwnVerdicts holds each framework to the rule that only a test's own verdict is grounds.
func jvmOwnVerdicts(t *testing.T, suite *contractSuite) {
	result := suite.run(t, contractAttempt{names: []string{"fixtures"}, word: "fixtures"})
	var got []string
	for _, test := range result.Tests {
		if !test.Parent || test.Status != runners.Failed {
			continue
		}
		name := test.Name
		if !strings.HasPrefix(name, "fixtures.") {
			thrower, _, _ := strings.Cut(test.Message, ": ")
			name += " " + thrower
		}
		got = append(got, strings.ReplaceAll(name, "fixtures.", ""))
	}
	want := []string{
		"Five$SharedCleanUp", "Five$SharedSetUp", "Five$Static", "Four$SharedCleanUp", "Four$SharedSetUp", "Four$Static",
		"NG$SharedCleanUp", "NG$SharedSetUp", "SpockSharedCleanUp", "SpockSharedSetUp", "a shared fixture NG$WholeSuite.close",
	}
	for _, test := range []string{
		"Five$CleanUp.runs", "Five$Closed.runs", "Four$CleanUp.runs", "Four$Closed.runs", "Four$Three.testRuns",
		"NG$CleanUp.close", "SpockCleanUp.runs", "SpockRows.runs",
	} {
		want = append(want, "a test's clean-up "+test)
	}
	if slices.Sort(got); result.ending() != "exit non-zero" || !slices.Equal(got, want) {
		t.Errorf("got %s, and the failed fixtures\n%q, want\n%q", result.ending(), got, want)
	}

	leaves := result.leaves("fixtures.")
	for _, leaf := range []string{
		"Five$Both.runs failed", "Five$SetUp.runs failed", "Five$Soft.runs failed", "Four$Both.runs failed", "Four$SetUp.runs failed",
		"SpockBoth.runs failed", "SpockSetUp.runs failed", "Five$Factories.atOnce skipped", "Five$Factories.halfway skipped",
	} {
		if !slices.Contains(leaves, leaf) {
			t.Errorf("%q is not among %q", leaf, leaves)
		}
	}
	result.wantMatches(t, "fixtures.Five$Factories.atOnce: harness: at once", "fixtures.Five$SharedSkip: harness: for all")
}
