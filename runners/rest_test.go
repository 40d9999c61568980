package runners_test

import (
	"slices"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestGoRestLeavesATestOutOnlyInThePackagesWhereAnotherUnitRunsIt(t *testing.T) {
	t.Parallel()
	suite := func(name string) string {
		return "package " + name + `
import "testing"
func TestSuite(t *testing.T) {
	t.Run("Nack", func(t *testing.T) { t.Skip("` + name + `") })
	t.Run("Own` + name + `", func(*testing.T) {})
}`
	}
	project := loadProject(t, t.TempDir(), map[string]string{
		"go.mod": "module example.test/suite\n", "kafka/a_test.go": suite("kafka"), "kafka/v2/a_test.go": suite("v2"), "kafkaesque/a_test.go": suite("other"),
		"confrun.yaml": `version: 1
classes: {all: {behaviours: {B-1: {test: Nack}}}}
transports:
  all: {runner: go, name: "TestAbsent/{{test}}", rest: true}
  kafka: {runner: go, packages: [./kafka/...], name: "TestSuite/{{test}}"}
`})
	if err := project.build(t); err != nil {
		t.Fatal(err)
	}
	report, _ := project.run(t, project.Units[1])
	var skips []string
	for _, test := range report.Tests {
		if test.Message != "" {
			skips = append(skips, test.Message)
		}
	}
	if !slices.Equal(skips, []string{"other"}) || len(report.Tests) < 5 {
		t.Errorf("got %+v", report.Tests)
	}
}

func TestGoRestSkipsATestThatAlsoLiesAboveAnotherPattern(t *testing.T) {
	t.Parallel()
	contractProject(t, plan.Transport{Runner: "go"}, "", map[string]string{
		"go.mod":    "module example.test/suite\n",
		"a_test.go": "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fail() }\nfunc TestB(*testing.T) {}",
	}).mustBuild(t).run(t, contractAttempt{taken: []string{"Test*/b/c", "TestA"}}).want(t, "exit 0", "", "TestB passed")
}

func TestPytestRestKeepsTheProjectsOwnChoice(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{
		"pytest.ini": "[pytest]\naddopts = -m 'not slow'\nmarkers = slow",
		"test_a.py":  "import pytest\ndef test_taken(): assert False\ndef test_left(): pass\n@pytest.mark.slow\ndef test_slow(): pass",
		"test_b.py":  "import pytest\npytest.importorskip('no_such_client')",
	}).mustBuild(t).run(t, contractAttempt{taken: []string{"test_a.test_taken"}}).want(t, "exit 0", "", "test_a.test_left passed", "test_b skipped")
}

func TestASkipThatStandsForAFailureIsMarked(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	files := map[string]string{"test_a.py": "import pytest\n@pytest.mark.xfail\ndef test_fails(): assert False\ndef test_skips(): pytest.skip('no nack')"}
	for runner, result := range map[string]contractResult{
		"pytest":  contractProject(t, plan.Transport{Runner: "pytest"}, "", files).mustBuild(t).run(t, contractAttempt{names: []string{"test_a"}}),
		"command": commandRun(t, `pytest -p no:cacheprovider --junit-xml="$0/report.xml"`, files),
	} {
		if !result.test(t, "test_a.test_fails").Imposed || result.test(t, "test_a.test_skips").Imposed {
			t.Errorf("%s: got %+v", runner, result.Tests)
		}
	}
}

func TestATestNGTestThatIsPassedOverDidNotSkipItself(t *testing.T) {
	t.Parallel()
	const source = `package own;
import org.testng.annotations.Test;
public class Chain {
  @Test public void first() { throw new AssertionError("lost"); }
  @Test(dependsOnMethods = "first") public void second() {}
  @Test public void skips() { throw new org.testng.SkipException("no nack"); }
}`
	for runner, program := range map[string]string{"gradle": "gradle", "maven": "mvn"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			needTools(t, program)
			transport := plan.Transport{Runner: runner, Packages: []string{map[string]string{"gradle": ":testng:test", "maven": "testng"}[runner]}}
			result := contractProject(t, transport, "jvm/testdata/limits", map[string]string{"testng/src/test/java/own/Chain.java": source}).
				mustBuild(t).run(t, contractAttempt{names: []string{"own.Chain"}})
			if !result.test(t, "own.Chain.second").Imposed || result.test(t, "own.Chain.skips").Imposed {
				t.Errorf("got %+v", result.Tests)
			}
		})
	}
}
