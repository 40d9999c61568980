package runners_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/logs"
)

// byHand runs a failed test's ByHand line in a project, and gives what it printed.
func byHand(t *testing.T, root, line string, env ...string) string {
	t.Helper()
	if line == "" {
		t.Fatal("the failed test has no command to run it by hand")
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", line)
	shell.Dir = root
	shell.Env = append(append(os.Environ(), "NO_COLOR=1", "npm_config_offline=true", "GRADLE_OPTS=-Dorg.gradle.daemon=false"), env...)
	output, _ := shell.CombinedOutput() // the caller looks at what ran
	return line + "\n" + logs.Clean(string(output), contractLogLimit)
}

// contractByHand takes the line for "passes". Given its word, that test passes, and those of like names still fail.
func contractByHand(t *testing.T, c contractRun, line string) {
	if c.OnePassed == "" {
		return
	}
	root := contractProject(t, c.Transport, c.Fixture, nil).Root             // a run by hand writes in it
	if pom, err := os.ReadFile(filepath.Join(root, "pom.xml")); err == nil { // with this setting Maven by itself never gets past the library
		testenv.WriteFiles(t, root, map[string]string{"pom.xml": strings.Replace(string(pom), "<failIfNoTests>true</failIfNoTests>", "", 1)})
	}
	output := byHand(t, root, line, "CONTRACT_WORD=given", "GOFLAGS=-v")
	reports, _ := filepath.Glob(filepath.Join(root, "build/test-results/test/*.xml")) // Gradle prints nothing of a pass
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		output += string(report)
	}
	tookNamesake := strings.Contains(output, "a star crossed") && !strings.Contains(line, "--test-name-pattern=^passes$") // Node.js 20 knows no better
	if !regexp.MustCompile(c.OnePassed).MatchString(output) || strings.Contains(output, "a longer name") || tookNamesake {
		t.Errorf("want just one test to pass, as %q shows:\n%s", c.OnePassed, output)
	}
}

// contractRetries is the rule that a rest unit keeps the project's own retries, and that none excuses a timeout.
func contractRetries(t *testing.T, c contractRun) {
	if !c.Retries {
		return
	}
	attempt := c.tests("flakes")
	attempt.taken = c.tests("skips").names
	result := c.run(t, attempt)
	result.want(t, "exit 0", c.Prefix, "flakes retried")
	if flake := result.test(t, c.Prefix+"flakes"); !strings.Contains(flake.Message, "the first try fails") || len(result.Matches) != 1 {
		t.Errorf("the first try's error is lost, or was not searched: %+v", result.Report)
	}

	attempt.names = []string{c.Prefix + "fails", c.fixtures.overrunsOnce}
	result = c.run(t, attempt)
	failures := failuresOutside(result.Report, c.fixtures.overrunsOnce, ".")
	if result.ending() != "timed-out" || strings.Contains(result.TimedOut, "budget") || !result.marked || len(failures) != 1 {
		t.Errorf("want a timeout, a second try that passes (%v), and one failure for all the tries of another test: %+v", result.marked, result.Report)
	}
}
