package runners_test

import (
	"testing"

	"github.com/confrun/confrun/plan"
)

func commandRun(t *testing.T, script string, files map[string]string) contractResult {
	t.Helper()
	transport := plan.Transport{Runner: "command", Command: []string{"sh", "-c", script, "{{results}}"}}
	return contractProject(t, transport, "", files).mustBuild(t).run(t, contractAttempt{names: []string{"*"}})
}

func TestCommandSeesTheLimitOfANodeParent(t *testing.T) {
	t.Parallel()
	needTools(t, "node")
	for source, ending := range map[string]string{
		`describe("suite", {timeout: 500}, () => { it("a", hang); it("b", () => {}) })`:                  "timed-out",
		`it("parent", {timeout: 500}, (t) => t.test("a", {timeout: 600000}, hang))`:                      "timed-out",
		`describe("suite", () => { before(() => { throw new Error("timed out") }); it("a", () => {}) })`: "crashed",
	} {
		result := commandRun(t, `node --test --test-reporter=junit --test-reporter-destination="$0/report.xml"`, map[string]string{
			"a.test.mjs": `import {before, describe, it} from "node:test"
const hang = (t) => new Promise(() => { const timer = setInterval(() => {}, 1000); t.signal.onabort = () => clearInterval(timer) })
` + source,
		})
		if result.ending() != ending {
			t.Errorf("%s: got %+v, want %s", source, result.Report, ending)
		}
	}
}

func TestCommandSeesPytestsLimitsAtEveryStage(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	const pytest = `pytest -p no:cacheprovider --junit-xml="$0/report.xml" `
	files := map[string]string{"test_it.py": pytestHangs}
	commandRun(t, pytest+"--timeout=0.5", files).want(t, "timed-out", "test_it.test_",
		"call[hang] open", "call[hang_and_raise] open", "clean_up[hang] open", "clean_up[hang_and_raise] open",
		"set_up[hang] open", "set_up[hang_and_raise] open")
	for _, limit := range []string{"-o faulthandler_timeout=0.5 -o faulthandler_exit_on_timeout=true", "--timeout=0.5 --timeout-method=thread"} {
		commandRun(t, pytest+limit, files).want(t, "timed-out", "")
	}
	commandRun(t, pytest+"-o faulthandler_timeout=0.01", map[string]string{"test_it.py": "import time\ndef test_a(): time.sleep(0.2); assert False"}).
		want(t, "exit non-zero", "test_it.", "test_a failed")
}
