package runners_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

var jsRunners = []string{"jest", "vitest", "mocha", "node"}

func isJavaScript(runner string) bool { return slices.Contains(jsRunners, runner) }

// jsPreludes give the four frameworks the same words. quick limits a test or hook to 100 ms.
var jsPreludes = map[string]string{
	"jest": `const quick = (declare, ...args) => declare(...args, 100), failing = it.failing, todo = it.todo;`,
	"vitest": `import {describe, it, beforeAll, afterAll, beforeEach, afterEach} from "vitest";
		const quick = (declare, ...args) => declare(...args, 100), failing = it.fails, todo = it.todo;`,
	"mocha": `const beforeAll = before, afterAll = after, todo = it;
		const quick = (declare, ...args) => declare(...args.slice(0, -1), function () { this.timeout(100); return args.at(-1)(); });`,
	"node": `const {describe, it, before: beforeAll, after: afterAll, beforeEach, afterEach} = require("node:test");
		const quick = (declare, ...args) => args.length > 1 ? declare(args[0], {timeout: 100}, args[1]) : declare(args[0], {timeout: 100});
		const failing = it.todo, todo = it.todo;`,
}

// jsProject builds a project whose test files are given without their prelude.
func jsProject(t *testing.T, transport plan.Transport, tests map[string]string) *contractSuite {
	t.Helper()
	files := map[string]string{"package.json": `{"mocha": {"spec": "*.test.js"}}`}
	for name, source := range tests {
		if files[name] = source; strings.HasSuffix(name, ".test.js") {
			files[name] = jsPreludes[transport.Runner] + `
				const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms)), ok = () => {};
				const fail = (text) => () => { throw new Error(text); };` + source
		}
	}
	return contractProject(t, transport, "", files).mustBuild(t)
}

func eachJSRunner(t *testing.T, runners []string, check func(t *testing.T, transport plan.Transport)) {
	t.Parallel()
	for _, runner := range runners {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			check(t, plan.Transport{Runner: runner})
		})
	}
}

func named(names ...string) contractAttempt { return contractAttempt{names: names} }

// wantMarked takes the names of the imposed skips and of the parents that failed, in order.
func (r contractResult) wantMarked(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, test := range r.Tests {
		if test.Imposed || test.Parent && test.Status == runners.Failed {
			got = append(got, test.Name)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got the imposed skips and failed parents %q, want %q\n%+v", got, want, r.Report)
	}
}

func TestJavaScriptHookThatFails(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		result := jsProject(t, transport, map[string]string{"a.test.js": `
			describe("all", () => { beforeAll(fail("harness: no broker")); it("a", ok); describe("in", () => { it("b", ok); }); });
			describe("each", () => { beforeEach(fail("no topic")); it("a", ok); });
			describe("tidy", () => { afterEach(fail("left over")); it("a", ok); });
			describe("last", () => { afterAll(fail("left over")); it("a", ok); });
			describe("noisy", () => {
				it("a", () => { console.log("harness: harmless"); });
				it("b", () => { console.error("harness: printed"); throw new Error("lost"); });
				it("c", () => { throw new Error("lost", {cause: new Error("the first try")}); });
			});
			describe("unselected", () => { beforeAll(fail("it ran")); it("a", ok); });`,
		}).run(t, named("all", "each", "tidy", "last", "noisy"))
		result.want(t, "exit non-zero", "",
			"all.a skipped", "all.in.b skipped", "each.a failed", "last.a passed", "noisy.a passed", "noisy.b failed", "noisy.c failed", "tidy.a passed")
		result.wantMarked(t, "(clean-up after tidy.a)", "all", "all.a", "all.in.b", "last")
		result.wantMatches(t, "all: harness: no broker", "noisy.b: harness: printed", "noisy.c: the first try")
	})
}

func TestJavaScriptTimeLimitIsNeverAFailure(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		source := `describe("polls", () => { it("a", fail("Test timed out in 5ms. Exceeded timeout of 5 ms for a test.")); });`
		names := []string{"beforeAll", "beforeEach", "afterEach", "afterAll"}
		for _, hook := range names {
			source += `describe("` + hook + `", () => { quick(` + hook + `, () => sleep(400)); it("a", ok); });`
		}
		if transport.Runner != "mocha" {
			source, names = source+`quick(failing, "failing", () => sleep(400));`, append(names, "failing")
		}
		project := jsProject(t, transport, map[string]string{"a.test.js": source})
		for _, name := range names {
			if result := project.run(t, named(name)); !strings.Contains(result.TimedOut, "time limit") {
				t.Errorf("%s: got %+v", name, result.Report)
			}
		}
		project.run(t, named("polls")).want(t, "exit non-zero", "", "polls.a failed")
	})
}

func TestJavaScriptSkipsSayWhoChoseThem(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		source := `describe("s", () => { it.skip("skip", ok); todo("todo"); it("runs", ok); describe.skip("block", () => { it("a", ok); });`
		leaves, imposed := []string{"block.a skipped", "runs passed", "skip skipped", "todo skipped"}, []string(nil)
		if transport.Runner != "mocha" {
			source += `failing("xfail", fail("lost"));`
			leaves, imposed = append(leaves, "xfail skipped"), []string{"s.xfail"}
		}
		if transport.Runner != "jest" {
			source += `it("yields", ` + map[bool]string{true: `function () { this`, false: `(t) => { t`}[transport.Runner == "mocha"] + `.skip(); }); it("z", ok);`
			leaves = append(leaves, "yields skipped", "z passed")
		}
		if transport.Runner == "node" { // which never declares the tests of a skipped block
			leaves = leaves[1:]
		}
		source += `(describe.todo ?? describe.skip)("unwritten", ok);`
		result := jsProject(t, transport, map[string]string{"a.test.js": source + "});"}).run(t, named("s"))
		if result.test(t, "s.unwritten").Status != runners.Skipped {
			t.Errorf("got %+v", result.Tests)
		}
		result.want(t, "exit 0", "s.", leaves...)
		result.wantMarked(t, imposed...)
		if transport.Runner == "node" && result.test(t, "s.block").Status != runners.Skipped {
			t.Errorf("got %+v", result.Tests)
		}
	})
}

func TestJavaScriptOnlyEarnsNoPassAndNoFailure(t *testing.T) {
	t.Setenv("CI", "true") // in which Vitest and Mocha would fail for it
	for _, runner := range jsRunners {
		project := jsProject(t, plan.Transport{Runner: runner}, map[string]string{
			"a.test.js": `describe("s", () => { it.only("focused", ok); it("other", fail("lost")); });`,
		})
		result := project.run(t, named("s"))
		if runner == "node" { // which ignores it
			result.want(t, "exit non-zero", "s.", "focused passed", "other failed")
			continue
		}
		result.want(t, "exit 0", "s.", "focused passed", "other skipped")
		result.wantMarked(t, "s.other")
		if rest := project.run(t, contractAttempt{taken: []string{"s.focused"}}); !strings.Contains(rest.Crashed, "`.only` kept s.other in a.test.js") {
			t.Errorf("the rest unit of %s: got %+v", runner, rest.Report)
		}
	}
}

func TestJavaScriptRestKeepsTheProjectsOwnFilter(t *testing.T) {
	eachJSRunner(t, []string{"jest", "vitest", "mocha"}, func(t *testing.T, transport plan.Transport) {
		jsProject(t, transport, map[string]string{
			"package.json":      `{"mocha": {"spec": "*.test.js", "grep": "quick"}, "jest": {"testNamePattern": "quick"}}`,
			"vitest.config.mjs": `export default {test: {testNamePattern: "quick"}}`,
			"a.test.js":         `it("quick", ok); it("slow", fail("ran"));`,
		}).run(t, contractAttempt{taken: []string{"other"}}).want(t, "exit 0", "", "quick passed", "slow skipped")
	})
}

func TestJavaScriptUnhandledRejectionIsNeverLost(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		result := jsProject(t, transport, map[string]string{
			"vitest.config.mjs": "export default {test: {dangerouslyIgnoreUnhandledErrors: true}}",
			"a.test.js": `
				it("leaks", () => { sleep(50).then(fail("nobody waits for this")); });
				it("waits", () => sleep(300));`,
		}).run(t, named("leaks", "waits"))
		if !slices.ContainsFunc(result.Tests, func(test runners.Test) bool {
			return test.Status == runners.Failed && strings.Contains(test.Message, "nobody waits for this")
		}) {
			t.Errorf("got %+v", result.Report)
		}
	})
}

func TestJavaScriptFileThatFailsToLoadLeavesNoResult(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		for _, source := range []string{`it("b", ok); fail("no such client")();`, `describe("b", fail("no such client"));`} {
			_, err := jsProject(t, transport, map[string]string{"a.test.js": `it("a", ok);`, "b.test.js": source}).try(t, named("a"))
			if err == nil || !strings.Contains(err.Error(), "no such client") || !strings.Contains(err.Error(), "b.test.js") {
				t.Errorf("%s: got %v", source, err)
			}
		}
		transport.Packages = []string{"absent.test.js"}
		if _, err := jsProject(t, transport, nil).try(t, named("a")); err == nil || !strings.Contains(err.Error(), "before any test") {
			t.Errorf("with no file: got %v", err)
		}
	})
}

func TestJavaScriptOpenConnectionIsNamedAndHidesNoFailure(t *testing.T) {
	for runner, flag := range map[string]string{"jest": "--forceExit", "mocha": "--exit", "node": "--test-force-exit"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			project := jsProject(t, plan.Transport{Runner: runner, Args: []string{flag}}, map[string]string{
				"a.test.js": `it("a", () => { require("node:net").createServer().listen(0, "127.0.0.1"); }); it("b", fail("lost"));`,
			})
			project.run(t, named("a")).want(t, "exit 0", "", "a passed")
			project.Transport.Args = nil
			t.Run("passed", func(t *testing.T) {
				t.Parallel()
				result := project.run(t, contractAttempt{names: []string{"a"}, budget: time.Minute})
				if !strings.Contains(result.TimedOut, "open broker connection") || !strings.Contains(result.TimedOut, flag) || strings.Contains(result.TimedOut, "budget") {
					t.Errorf("got %+v", result.Report)
				}
			})
			t.Run("failed", func(t *testing.T) {
				t.Parallel()
				project.run(t, contractAttempt{names: []string{"a", "b"}, budget: time.Minute}).want(t, "exit non-zero", "", "a passed", "b failed")
			})
		})
	}
}

func TestJavaScriptProcessIsNotEndedWhileItWorks(t *testing.T) {
	const slow = `() => new Promise((resolve) => setTimeout(resolve, 6500))`
	for name, files := range map[string]map[string]string{
		"jest teardown":  {"package.json": `{"jest": {"globalTeardown": "./down.js"}}`, "down.js": "module.exports = " + slow, "a.test.js": `it("a", ok);`},
		"mocha teardown": {"package.json": `{"mocha": {"spec": "a.test.js", "require": "./down.js"}}`, "down.js": "exports.mochaGlobalTeardown = " + slow, "a.test.js": `it("a", ok);`},
		"node hook":      {"a.test.js": `afterAll(` + slow + `); it("a", ok);`},
		"node module":    {"a.test.mjs": `import { it } from "node:test"; await it("other", () => {}); await (` + slow + `)(); it("a", () => {});`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runner, _, _ := strings.Cut(name, " ")
			jsProject(t, plan.Transport{Runner: runner}, files).run(t, named("a")).want(t, "exit 0", "", "a passed")
		})
	}
}

func TestJavaScriptRetryMakesUpForACleanUp(t *testing.T) {
	eachJSRunner(t, []string{"jest", "vitest"}, func(t *testing.T, transport plan.Transport) {
		result := jsProject(t, transport, map[string]string{
			"vitest.config.mjs": "export default {test: {retry: 1}}",
			"a.test.js":         `if (typeof jest != "undefined") jest.retryTimes(1); let tries = 0; afterEach(() => { if (++tries == 1) fail("busy")(); }); it("a", ok);`,
		}).run(t, contractAttempt{taken: []string{"b"}})
		result.want(t, "exit 0", "", "a retried")
		result.wantMarked(t)
	})
}

func TestJavaScriptKeepsNoOutputInMemory(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		jsProject(t, transport, map[string]string{
			"package.json":      `{"mocha": {"spec": "*.test.js", "timeout": 0}, "jest": {"testTimeout": 600000}}`,
			"vitest.config.mjs": "export default {test: {testTimeout: 0}}",
			"a.test.js": `it("a", () => {
				const before = process.memoryUsage.rss();
				for (let i = 0; i < 20_000; i++) console.log(Buffer.alloc(10_000, "line " + i).toString());
				const grown = (process.memoryUsage.rss() - before) / 1e6;
				if (grown > 120) throw new Error("200 MB of output took " + grown + " MB");
			});`,
		}).run(t, contractAttempt{names: []string{"a"}, limit: 1 << 30}).want(t, "exit 0", "", "a passed")
	})
}

func TestJavaScriptSnapshotIsNeverWritten(t *testing.T) {
	eachJSRunner(t, []string{"jest", "vitest"}, func(t *testing.T, transport plan.Transport) {
		jsProject(t, transport, map[string]string{
			"vitest.config.mjs": "export default {test: {globals: true}}",
			"a.test.js":         `it("a", () => { expect(1).toMatchSnapshot(); });`,
		}).run(t, named("a")).want(t, "exit non-zero", "", "a failed")
	})
}

func TestJestKeepsTheProjectsEnvironmentAcrossProjectsAndWorkers(t *testing.T) {
	t.Parallel()
	jsProject(t, plan.Transport{Runner: "jest", Args: []string{"--maxWorkers=2", "--no-cache"}}, map[string]string{
		"package.json": `{"jest": {"projects": [{"rootDir": "a", "testEnvironment": "../env.js"}, {"rootDir": "b"}]}}`,
		"env.js": `module.exports = class extends require("jest-environment-node").TestEnvironment {
			async handleTestEvent({name, test}) { if (name === "test_start" && test.name === "off") test.mode = "skip"; } };`,
		"a/a.test.js": `describe("s", () => { it("a", ok); it("off", fail("ran")); }); it.concurrent("unselected", fail("ran"));`,
		"b/b.test.js": `describe("s", () => { it.concurrent("b", () => sleep(50)); it.concurrent("c", fail("lost")); it.each([1])("row %d", ok); });`,
	}).run(t, named("s")).want(t, "exit non-zero", "s.", "a passed", "b passed", "c failed", "off skipped", "row 1 passed")
}

func TestVitestRunsTypeScriptInEachPool(t *testing.T) {
	t.Parallel()
	const source = `import {it} from "vitest";
interface Gone {
  once: "compiled";
}

it("unselected", () => { throw new Error("ran"); });
it("a", (): void => { throw new Error("lost"); });`
	result := jsProject(t, plan.Transport{Runner: "vitest"}, map[string]string{
		"a.test.ts":         source,
		"vitest.config.mjs": `export default {test: {projects: ["forks", "threads", "vmThreads"].map((pool) => ({test: {name: pool, pool}}))}}`,
	}).run(t, named("a"))
	result.want(t, "exit non-zero", "", "a failed", "a failed", "a failed")
	if test := result.test(t, "a"); test.File != "a.test.ts" || test.Line != 7 {
		t.Errorf("got %+v", test)
	}
}

func TestNodeSelectsSubtests(t *testing.T) {
	t.Parallel()
	project := jsProject(t, plan.Transport{Runner: "node"}, map[string]string{"child.js": "process.exit(3)", "a.test.js": `
		it("kafka", async (t) => { await t.test("a", ok); await t.test("b", fail("lost")); await t.test("unselected", fail("ran")); });
		it("forks", () => new Promise((resolve) => require("node:child_process").fork("child.js").on("exit", resolve)));
		describe("late", async () => { await sleep(20); it("a", ok); it("unselected", fail("ran")); });
		it("slow", () => sleep(60_000));`})
	result := project.run(t, named("kafka.a", "kafka.b", "forks", "late.a"))
	result.want(t, "exit non-zero", "", "forks passed", "kafka.a passed", "kafka.b failed", "late.a passed")
	result.wantMarked(t)

	project.Transport.Args = []string{"--test-timeout=1000", "--test-force-exit"}
	if result := project.run(t, named("slow")); !strings.Contains(result.TimedOut, "time limit") {
		t.Errorf("got %+v", result.Report)
	}
}

func TestJavaScriptToolThatIsMissingOrTooOld(t *testing.T) {
	t.Parallel()
	project := contractProject(t, plan.Transport{Runner: "jest", Dir: "packages/kafka"}, "", map[string]string{
		"packages/kafka/install.sh": "#!/bin/sh\nmkdir -p ../../node_modules/jest\n" +
			`echo '{"version": "28.1.3", "bin": "jest.js"}' >../../node_modules/jest/package.json`,
	})
	if err := os.Remove(filepath.Join(project.Root, "..", "node_modules")); err != nil {
		t.Fatal(err)
	}
	if err := project.build(t); err == nil || !strings.Contains(err.Error(), "jest is not installed") {
		t.Errorf("got %v", err)
	}
	project.Transport.Build = []string{"./install.sh"}
	if err := project.build(t); err == nil || !strings.Contains(err.Error(), "has jest 28.1.3; install jest 29 or later") {
		t.Errorf("got %v", err)
	}
	testenv.WriteFiles(t, project.Root, map[string]string{"node_modules/vitest/package.json": `{"version": "3.0.9", "bin": "vitest.mjs"}`})
	project.Transport.Runner = "vitest"
	if err := project.build(t); err == nil || !strings.Contains(err.Error(), "install vitest 3.2 or later") {
		t.Errorf("got %v", err)
	}
}
