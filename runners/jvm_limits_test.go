package runners_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func TestJVMLimits(t *testing.T) {
	t.Parallel()
	for runner, program := range map[string]string{"gradle": "gradle", "maven": "mvn"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			needTools(t, program)
			suite := contractProject(t, plan.Transport{Runner: runner}, "jvm/testdata/limits", nil).mustBuild(t)

			t.Run("every limit is seen, whatever wraps it", func(t *testing.T) { jvmEveryLimit(t, suite) })
			t.Run("only a test's own verdict is grounds", func(t *testing.T) { jvmOwnVerdicts(t, suite) })
			t.Run("a limit in set-up alone", func(t *testing.T) {
				result := suite.run(t, contractAttempt{names: []string{"limits.NG$InSetUpTwice"}})
				if result.ending() != "timed-out" {
					t.Errorf("got %+v", result.Report)
				}
			})
			t.Run("a suite's limit", func(t *testing.T) {
				result := suite.run(t, contractAttempt{names: []string{"own.Suite$Slow"}, word: "methods"})
				if result.ending() != "timed-out" || strings.Contains(result.TimedOut, "budget") || slices.Contains(result.leaves(""), "own.Suite$Slow.hangs passed") {
					t.Errorf("got %+v", result.Report)
				}
			})
			t.Run("a test's own words are a failure, and are searched", func(t *testing.T) {
				result := suite.run(t, contractAttempt{names: []string{"own.Four", "own.Five", "own.Spock", "own.NG.givesUp"}})
				result.want(t, "exit non-zero", "own.", "Five.buries failed", "Five.givesUp failed", "Five.passes passed", "Five.prints failed",
					"Four.givesUp failed", "NG.givesUp failed", "Spock.givesUp failed")
				result.wantMatches(t, "own.Five.buries: harness: in a cause", "own.Five.prints: harness: printed")
			})
			t.Run("each test counts once, under a coverage floor", func(t *testing.T) {
				result := suite.run(t, contractAttempt{names: []string{"own.NG.keepsItsAgent", "own.NG.pooled"}})
				result.want(t, "exit 0", "own.NG.", "keepsItsAgent passed", "pooled passed", "pooled passed")
			})
		})
	}
}

// jvmEveryLimit runs all the limits at once. One would make the attempt timed-out, so it looks for each in the agent's notes.
func jvmEveryLimit(t *testing.T, suite *contractSuite) {
	result := suite.run(t, contractAttempt{names: []string{"limits"}})
	notes, err := os.ReadFile(filepath.Join(result.results, "limits"))
	if err != nil || result.ending() != "timed-out" || strings.Contains(result.TimedOut, "budget") {
		t.Fatalf("got %+v, %v", result.Report, err)
	}
	stopped := []string{
		"Four$InTest.expects", "Four$InRule.expects", "Five$Swallowed.hangs", "Five$Swallowed.apart",
		"NG$Hidden.expectsAny", "NG$Hidden.expectsAnother", "NG$Hidden.pooled", "NG$Hidden.repeated", "NG$Hidden.inherited",
	}
	for _, framework := range []string{"Four$", "Five$", "NG$", "Spock"} {
		for _, second := range []string{".", "Twice."} {
			stopped = append(stopped, framework+"InTest"+second+"hangs")
			for _, stage := range []string{"InSetUp", "InTest", "InCleanUp"} {
				if class := "limits." + framework + stage + second; !strings.Contains(string(notes), class) {
					t.Errorf("no limit was seen in %s", class)
				}
			}
		}
	}
	for _, name := range stopped {
		isOpen := func(test runners.Test) bool {
			return strings.HasPrefix(test.Name, "limits."+name) && test.Status == runners.Open
		}
		if !slices.ContainsFunc(result.Tests, isOpen) {
			t.Errorf("%s is not open in %q", name, result.leaves("limits."))
		}
	}
	if prompt := result.test(t, "limits.NG$Hidden.prompt"); prompt.Status != runners.Passed {
		t.Errorf("got %+v", prompt)
	}
}
