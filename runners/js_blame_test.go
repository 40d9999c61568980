package runners_test

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// These tests are of trouble that a JavaScript tool hides, or puts down to the wrong test.

func TestJavaScriptErrorThatOneTestLeaksFailsNoOther(t *testing.T) {
	eachJSRunner(t, []string{"jest", "mocha"}, func(t *testing.T, transport plan.Transport) {
		result := jsProject(t, transport, map[string]string{"a.test.js": `
			let waiting;
			it("own", () => new Promise((resolve) => setTimeout(() => { if (typeof jest === "object") resolve(); fail("lost")(); })));
			it("leaks", () => { const poll = setInterval(() => { if (waiting) { clearInterval(poll); fail("late")(); } }, 5); });
			it("waits", () => { waiting = true; return sleep(100); });`,
		}).run(t, named("own", "leaks", "waits"))
		if result.test(t, "waits").Status == runners.Failed || result.test(t, "(an error outside any test)").Message != "late" {
			t.Errorf("got %+v", result.Tests)
		}
		if own := result.test(t, "own"); own.Status != runners.Failed {
			t.Errorf("got %+v for an error of its own", own)
		}
	})
}

func TestJavaScriptGlobalTeardownFailsBesideAFailingTest(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		if transport.Runner == "node" { // does what --test-global-setup does, which Node.js 20 lacks
			transport.Args = []string{"--require=./main.cjs"}
		}
		jsProject(t, transport, map[string]string{
			"package.json":      `{"mocha": {"spec": "*.test.js", "require": "./end.mjs"}, "jest": {"globalTeardown": "./end.cjs"}}`,
			"vitest.config.mjs": `export default {test: {globalSetup: "./end.mjs"}}`,
			"end.cjs":           `module.exports = () => { throw new Error("left over"); };`,
			"main.cjs":          `if (!process.env.NODE_TEST_CONTEXT) process.once("beforeExit", async () => require("./end.cjs")());`,
			"end.mjs":           `export {default as teardown, default as mochaGlobalTeardown} from "./end.cjs";`,
			"a.test.js":         `it("a", fail("lost"));`,
		}).run(t, named("a")).wantMarked(t, "(the global teardown)")
	})
}

func TestJavaScriptPluginThatThrowsLeavesNoResult(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		result := jsProject(t, transport, map[string]string{"a.test.js": `
			it("a", () => { throw Object.assign(new Error("lost"), {stack: "Error\n    at /.yarn/a.js:1:1\n    at file:///no%2Fpath.js:1:1"}); });`,
		}).run(t, named("a"))
		if !strings.Contains(result.Crashed, "confrun's plugin failed") {
			t.Errorf("got %+v", result.Report)
		}
	})
}

func TestJestFileThatRunsAgainAfterItsWorkerDiedIsACrash(t *testing.T) {
	t.Parallel()
	result := jsProject(t, plan.Transport{Runner: "jest", Args: []string{"--maxWorkers=2", "--no-cache"}}, map[string]string{
		"b.test.js": `it("b", ok);`,
		"a.test.js": `it("a", () => {
			const fs = require("node:fs"), mark = process.env.CONTRACT_MARK;
			if (!fs.existsSync(mark)) Promise.reject(new Error("connection reset"));
			fs.writeFileSync(mark, "");
		});`,
	}).run(t, named("a"))
	if !strings.Contains(result.Crashed, "a.test.js died") {
		t.Errorf("got %+v", result.Report)
	}
}

func TestVitestStopsThatItsErrorsDoNotShow(t *testing.T) {
	t.Parallel()
	result := jsProject(t, plan.Transport{Runner: "vitest"}, map[string]string{"a.test.js": `
		describe("rewritten", () => {
			afterEach(({task}) => { for (const error of task.result.errors) error.message = "[kafka] " + error.message; });
			quick(it, "a", () => sleep(400));
		});
		describe("dropped", () => { quick(afterEach, () => sleep(400)); failing("a", fail("lost")); });
		describe("exits", () => { beforeAll(() => process.exit(1)); it("a", ok); });`,
	}).run(t, named("rewritten", "dropped", "exits"))
	result.want(t, "timed-out", "", "dropped.a open", "exits.a skipped", "rewritten.a open")
	if !strings.Contains(result.Crashed, "process.exit") {
		t.Errorf("got %+v", result.Report)
	}
}

func TestNodeStopsOfATestsOwnHookAndSignal(t *testing.T) {
	t.Parallel()
	project := jsProject(t, plan.Transport{Runner: "node"}, map[string]string{"a.test.js": `
		it("after", (t) => { t.after(() => sleep(200), {timeout: 20}); throw new Error("lost"); });
		it("waits", () => sleep(100));
		it("signal", {signal: AbortSignal.timeout(20)}, () => sleep(200));
		describe("block", {signal: AbortSignal.timeout(20)}, () => { it("a", () => sleep(200)); });`})
	for _, name := range []string{"after", "signal"} {
		if result := project.run(t, named(name)); !strings.Contains(result.TimedOut, "time limit") || result.Crashed != "" {
			t.Errorf("%s: got %+v", name, result.Report)
		}
	}
	project.run(t, named("waits")).want(t, "exit 0", "", "waits passed")
}

func TestNodeSubtestThatStartsAfterItsParentEnded(t *testing.T) {
	t.Parallel()
	jsProject(t, plan.Transport{Runner: "node"}, map[string]string{
		"a.test.js": `it("a", (t) => { setTimeout(() => t.test("late", fail("lost")), 50); });`,
	}).run(t, named("a")).wantMarked(t, "(an error outside any test)")
}

func TestNodeHooksOfAFileCountOnlyInTheUnitsOfItsTests(t *testing.T) {
	t.Parallel()
	project := jsProject(t, plan.Transport{Runner: "node"}, map[string]string{
		"a.test.js": `it("kafka", ok);`,
		"b.test.js": `beforeAll(fail("no rabbit")); afterAll(fail("no rabbit")); it("rabbit", ok); describe("block", () => { it("a", ok); });`,
	})
	result := project.run(t, named("kafka"))
	result.want(t, "exit 0", "", "kafka passed")
	result.wantMarked(t)
	project.run(t, named("rabbit")).wantMarked(t, "(a hook of the whole file)", "(a hook of the whole file)")
}

func TestMochaPutsOnlyAnAssertionFromASharedConnectionDownToATest(t *testing.T) {
	t.Parallel()
	result := jsProject(t, plan.Transport{Runner: "mocha"}, map[string]string{"a.test.js": `
		let listener, connection;
		before(() => { connection = setInterval(() => { const call = listener; listener = undefined; call?.(); }, 1); });
		after(() => clearInterval(connection));
		it("asserts", (done) => { listener = () => require("node:assert").equal(1, 2); });
		it("is hit", (done) => { listener = fail("the connection broke"); });`,
	}).run(t, named("asserts", "is hit"))
	result.want(t, "exit non-zero", "", "asserts failed", "is hit skipped")
	result.wantMarked(t, "(an error outside any test)", "is hit")
}

func TestVitestTypeTestsRunInTheRestUnit(t *testing.T) {
	t.Parallel()
	project := jsProject(t, plan.Transport{Runner: "vitest"}, map[string]string{
		"vitest.config.mjs": "export default {test: {typecheck: {enabled: true}}}", "a.test.js": `it("a", ok)`,
		"tsconfig.json": `{"compilerOptions": {"lib": ["es5"], "types": [], "skipLibCheck": true}, "include": ["*.ts"]}`,
		"b.test-d.ts":   "declare const it: any;\nit('holds', () => {});\nit('breaks', () => { const n: number = 'a'; });",
	})
	project.run(t, named("a")).want(t, "exit 0", "", "a passed")
	project.run(t, contractAttempt{taken: []string{"a"}}).want(t, "exit non-zero", "", "breaks failed", "holds passed")
}
