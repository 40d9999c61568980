package runners_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// contractTool is what a file internal/*/testdata/*.contract.json says of one runner and its fixture. Every
// fixture has the same tests, and settings that turn on its tool's fail-fast, retries and caches.
type contractTool struct {
	Transport plan.Transport
	Needs     []string // programs
	Fixture   string   // a folder beneath internal
	Source    string   // the file that holds the tests
	Prefix    string   // of each test's name
	Wildcard  string   // the prefix with a "*" that, if it crossed a segment, would take a test that fails
	Rows      []string // the names of the two rows of the test "rows"
	Flake     string   // "failed", or "retried" where a retry is part of the test's own code and cannot be turned off
	Retries   bool     // the fixture's settings ask for retries, which a rest unit keeps
	OnePassed string   // matches what the tool itself prints when it has run one test, and that passed
	Crash     string   // what the output says of a test that aborts its process
	Alike     []string // for a runner's second contract: the cases that its other settings cannot change
}

func contractTools(t *testing.T) []contractTool {
	t.Helper()
	paths, _ := filepath.Glob("internal/*/testdata/*.contract.json")
	tools := make([]contractTool, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err = errors.Join(err, json.Unmarshal(data, &tools[i])); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	return tools
}

func TestEveryRunnerHasAContract(t *testing.T) {
	for _, runner := range runnerinfo.Runners {
		declared := slices.ContainsFunc(contractTools(t), func(tool contractTool) bool { return tool.Transport.Runner == runner.Name })
		// The frameworks of .NET come only from NuGet, so dotnet_test.go has these cases for an adapter of our own.
		if !declared && runner.Name != "dotnet" {
			t.Errorf("add testdata/%s.contract.json to the runner's folder", runner.Name)
		}
	}
}

// contractRun is a built fixture.
type contractRun struct {
	contractTool
	*contractSuite
	fixtures contractFixtures
	usual    time.Duration // how long a passing attempt took
}

func (c contractRun) run(t *testing.T, attempt contractAttempt) contractResult {
	t.Helper()
	result := c.contractSuite.run(t, attempt)
	// Go has to enter each test that a wildcard takes, to find that none of its subtests match.
	result.Tests = slices.DeleteFunc(result.Tests, func(test runners.Test) bool { return test.Name == "TestFixtures" && test.Status == runners.Passed })
	return result
}

func (c contractRun) tests(words ...string) contractAttempt {
	var attempt contractAttempt
	for _, word := range words {
		attempt.names = append(attempt.names, c.Prefix+word)
	}
	return attempt
}

func (c contractRun) passing() contractAttempt {
	return contractAttempt{names: []string{c.Wildcard + "passes", c.Prefix + "rows"}}
}

var contractCases = []struct {
	name  string
	check func(*testing.T, contractRun)
}{
	{"no old result", func(t *testing.T, c contractRun) {
		attempt := c.passing()
		attempt.word = "another"
		result := c.run(t, attempt)
		result.want(t, "exit non-zero", c.Prefix, "passes failed", c.Rows[0]+" passed", c.Rows[1]+" passed")
		t.Run("by hand", func(t *testing.T) { contractByHand(t, c, result.test(t, c.Prefix+"passes").ByHand) })
	}},
	{"fail", func(t *testing.T, c contractRun) {
		result := c.run(t, c.tests("fails", "fails_too", "flakes"))
		result.want(t, "exit non-zero", c.Prefix, "fails failed", "fails_too failed", "flakes "+c.Flake)
		if flake := result.test(t, c.Prefix+"flakes"); !strings.Contains(flake.Message, "the first try fails") {
			t.Errorf("the first try's error is lost: %+v", flake)
		}
		if len(result.Matches) != 1 || result.Matches[0].Test != c.Prefix+"flakes" || result.Matches[0].Pattern != contractSought[1] {
			t.Errorf("got the matches %+v, want the first try's error", result.Matches)
		}
		const words = "no message arrived before the timeout"
		failure := result.test(t, c.Prefix+"fails")
		source, _ := os.ReadFile(filepath.Join(c.Root, c.Source))
		lines := strings.Split(string(source), "\n")
		if line := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, words) }); failure.File != c.Source ||
			failure.Line != line || !strings.Contains(failure.Message, words) || strings.Contains(failure.Message, "\n") {
			t.Errorf("got %+v, want one line with %q at %s:%d", failure, words, c.Source, line)
		}
	}},
	{"skip", func(t *testing.T, c contractRun) {
		result := c.run(t, c.tests("skips"))
		result.want(t, "exit 0", c.Prefix, "skips skipped")
		// A failure that TestNG sets aside for a retry is a skip too, but has its exception's name.
		if reason := result.test(t, c.Prefix+"skips").Message; c.Transport.Runner == "gradle" && reason != "not on this broker" {
			t.Errorf("it was skipped as %q", reason)
		}
	}},
	{"skips are searched", contractSkipsAreSearched},
	{"only a test's own verdict", contractOwnVerdict},
	{"a rest unit's retries", contractRetries},
	{"per-test timeout", func(t *testing.T, c contractRun) {
		result := c.run(t, c.tests("overruns"))
		result.want(t, "timed-out", c.Prefix, "overruns open")
		if strings.Contains(result.TimedOut, "budget") {
			t.Errorf("the budget stopped it: %s", result.TimedOut)
		}
	}},
	{"crash", func(t *testing.T, c contractRun) {
		result := c.run(t, c.tests("fails", "crashes"))
		if result.ending() != "crashed" {
			t.Errorf("got %+v", result.Report)
		}
		if !strings.Contains(result.Output, c.Crash) || strings.Contains(result.Output, "BUILD FAIL") || strings.Contains(result.Output, "/pluggy/") {
			t.Errorf("the output should have %q and no boilerplate:\n%s", c.Crash, result.Output)
		}
	}},
	{"early exit 0", func(t *testing.T, c contractRun) {
		result := c.run(t, c.tests("fails", "quits"))
		if result.ending() != "crashed" || slices.Contains(result.leaves(c.Prefix), "quits passed") {
			t.Errorf("got %+v", result.Report)
		}
	}},
	{"no match", func(t *testing.T, c contractRun) {
		result := c.run(t, contractAttempt{names: []string{
			"x" + c.Prefix + "fails", c.Prefix[1:] + "fails", "x*" + c.Prefix + "fails", c.Prefix + `a+b, c|"#!'\$`,
		}})
		// Go has to enter a parent to find that none of its subtests match.
		result.Tests = slices.DeleteFunc(result.Tests, func(test runners.Test) bool { return test.Name+"/" == c.Prefix })
		result.want(t, "exit 0", c.Prefix)
		if !slices.Contains(result.FilteredOut, c.Prefix+"skips") && c.Transport.Runner != "command" {
			t.Errorf("there is no real name to suggest among %q", result.FilteredOut)
		}
	}},
	{"rest", func(t *testing.T, c contractRun) {
		taken := c.tests("rows", "fail*", "flakes", "hangs", "overruns*", "crashes", "quits", "floods", "passes").names
		result := c.run(t, contractAttempt{taken: append(slices.Concat(taken, contractFixtureNames), "x"+c.Prefix+"skips")})
		result.Tests = slices.DeleteFunc(result.Tests, func(test runners.Test) bool { return strings.Contains(test.Name, "other") })
		result.want(t, "exit non-zero", c.Prefix, "passes_not failed", "skips skipped")
		c.run(t, contractAttempt{names: c.tests("passes", "skips").names, taken: c.tests("skips").names}).want(t, "exit 0", c.Prefix, "passes passed")
	}},
	// An attempt that is stopped takes the warm daemon with it, so these come late.
	{"hang", func(t *testing.T, c contractRun) {
		attempt := c.tests("hangs")
		for attempt.budget = min(2*c.usual+time.Second, 30*time.Second); ; attempt.budget *= 2 {
			result := c.run(t, attempt)
			if result.ending() != "timed-out" {
				t.Fatalf("got %+v", result.Report)
			}
			if !result.marked {
				continue // the budget ended before the tool reached the test
			}
			if result.OpenKnown {
				result.want(t, "timed-out", c.Prefix, "hangs open")
			}
			return
		}
	}},
	{"flood", func(t *testing.T, c contractRun) {
		result := c.run(t, c.tests("floods"))
		if log, err := os.Stat(result.log); err != nil || result.ending() != "log-limit" || log.Size() < contractLogLimit {
			t.Errorf("got %+v, and %v for the log", result.Report, err)
		}
	}},
	{"build error", func(t *testing.T, c contractRun) {
		broken := contractProject(t, c.Transport, c.Fixture, map[string]string{c.Source: "package suite; (((\n"})
		err := broken.build(t)
		if err == nil && (c.Transport.Runner == "pytest" || isJavaScript(c.Transport.Runner)) { // which load nothing before they run
			_, err = broken.try(t, c.tests("passes"))
		}
		if err == nil || !strings.Contains(err.Error(), filepath.Base(c.Source)) {
			t.Errorf("got %v, want an error that names %s", err, c.Source)
		}
	}},
}

func TestContract(t *testing.T) {
	t.Parallel()
	for _, tool := range contractTools(t) {
		t.Run(tool.Transport.Runner+strings.Join(tool.Transport.Args, ""), func(t *testing.T) {
			t.Parallel()
			needTools(t, tool.Needs...)
			c := contractRun{contractTool: tool, fixtures: fixturesOf(t, tool.Transport.Runner)}
			c.contractSuite = contractProject(t, tool.Transport, tool.Fixture, c.fixtures.files).mustBuild(t)
			built := projectFiles(t, c.Root)
			t.Cleanup(func() {
				if diff := cmp.Diff(built, projectFiles(t, c.Root)); diff != "" {
					t.Errorf("attempts wrote in the project, which they share:\n%s", diff)
				}
			})
			t.Run("pass", func(t *testing.T) {
				result := c.run(t, c.passing())
				result.want(t, "exit 0", c.Prefix, "passes passed", c.Rows[0]+" passed", c.Rows[1]+" passed")
				c.usual = result.Duration
			})
			for _, contract := range contractCases {
				if slices.Contains(tool.Alike, contract.name) {
					continue
				}
				t.Run(contract.name, func(t *testing.T) {
					if tool.Transport.Runner != "gradle" { // whose daemon serves one attempt at a time
						t.Parallel()
					}
					contract.check(t, c)
				})
			}
		})
	}
}

func TestContractSeesAProcessThatIsLeft(t *testing.T) {
	variable := "CONTRACT_MARK=" + t.TempDir()
	sleep := exec.CommandContext(t.Context(), "sleep", "600")
	sleep.Env = []string{variable}
	if err := sleep.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sleep.Wait() })
	if found := processesWith(t, variable); len(found) != 1 {
		t.Errorf("found %q", found)
	}
}

func TestArgsThatDefeatTheVerdictAreRefusedByName(t *testing.T) {
	for _, c := range []struct{ runner, args, refused string }{
		{"gradle", "--offline -Pbroker=kafka --no-daemon", ""},
		{"gradle", "--tests Kafka", "--tests"},
		{"gradle", "--offline --fail-fast", "--fail-fast"},
		{"gradle", "--test-dry-run", "--test-dry-run"},
		{"maven", "-Pintegration -DtestGroup=a -Dconfrun.execution=it", ""},
		{"maven", "-Dtest=Kafka", "-Dtest"},
		{"maven", "-DskipTests", "-DskipTests"},
		{"maven", "-Dsurefire.rerunFailingTestsCount=2", "-Dsurefire.rerunFailingTestsCount"},
		{"nextest", "--features kafka --run-ignored all -j8 --release", ""},
		{"nextest", "--retries=2", "--retries"},
		{"nextest", "-Etest(a)", "-E"},
		{"nextest", "--release requeue", "requeue"},
		{"jest", "--runInBand --forceExit --selectProjects kafka", ""},
		{"jest", "--bail=2", "--bail"},
		{"jest", "-u", "-u"},
		{"vitest", "--project kafka --retry.count=2", "--retry"},
		{"mocha", "--exit --grep nack", "--grep"},
		{"node", "--import tsx --test-only", "--test-only"},
		{"pytest", "-m integration -n 4 --timeout=60", ""},
		{"pytest", "-knack", "-k"},
		{"pytest", "--cov=bus --cov-branch --cov-report=", ""},
		{"pytest", "--cov=bus --cov-report xml", "--cov-report"},
		{"pytest", "--cov-fail-under=90", "--cov-fail-under"},
		{"jest", "--collectCoverageFrom=src/** --coverageProvider=v8", ""},
		{"jest", "--coverageThreshold={}", "--coverageThreshold"},
		{"vitest", "--coverage.include=src", ""},
		{"vitest", "--coverage.thresholds.lines=90", "--coverage.thresholds"},
		{"node", "--test-coverage-lines=90", "--test-coverage-lines"},
		{"gradle", "-x jacocoTestReport", ""},
		{"gradle", ":kafka:jacocoTestReport", ":kafka:jacocoTestReport"},
		{"maven", "jacoco:prepare-agent -Djacoco.includes=a", ""},
		{"maven", "jacoco:check", "jacoco:check"},
		{"pytest", "--maxfail=1", "--maxfail"},
		{"pytest", "--collect-only", "--collect-only"},
	} {
		err := runners.Check(&plan.Transport{Name: "kafka", Runner: c.runner, Args: strings.Fields(c.args)})
		if (err == nil) != (c.refused == "") || err != nil && !strings.HasPrefix(err.Error(), "remove "+c.refused+" from the args of transport kafka: ") {
			t.Errorf("%s %s: got %v, want a refusal of %q", c.runner, c.args, err, c.refused)
		}
	}
}
