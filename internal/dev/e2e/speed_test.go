package e2e

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// notingConftest writes a line for each pytest process: the test files that it loaded, and the tests that it ran.
const notingConftest = `import sys
ran = []
def pytest_runtest_call(item): ran.append(item.name.removeprefix("test_"))
def pytest_sessionfinish():
    loaded = sorted(name.removeprefix("test_") for name in sys.modules if name.startswith("test_"))
    with open("notes/ran", "a") as notes: print(",".join(loaded), *ran, file=notes)
`

const batchConfig = `version: 1
classes:
  requeue: {behaviours: {A: {test: test_a}}}
  delay: {behaviours: {B: {test: test_b}}}
stacks: {s: {}}
transports:
  bus: {runner: pytest, stack: s, batch: true, name: "test_bus.{{test}}"}
`

func newNoting(t *testing.T, files map[string]string) *checkout {
	t.Helper()
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	files["conftest.py"], files[".gitignore"], files["notes/ran"] = notingConftest, "notes/\n", ""
	return newCheckout(t, files)
}

// wantProcesses checks, in any order, the lines of the processes that ended since the last check.
func (c *checkout) wantProcesses(want ...string) {
	c.t.Helper()
	got := strings.Split(strings.TrimSpace(c.read("notes/ran")), "\n")
	if slices.Sort(got); !slices.Equal(got, want) {
		c.t.Fatalf("the processes noted %q, want %q", got, want)
	}
	c.write(map[string]string{"notes/ran": ""})
}

func TestABatchStartsOneProcessAndKeepsItsUnitsApart(t *testing.T) {
	c := newNoting(t, map[string]string{
		"confrun.yaml": batchConfig, "test_bus.py": "def test_a(): pass\ndef test_b(): print('said by b')\n", "test_other.py": "def test_c(): pass\n",
	})
	c.run("exec").want(0, "2 units: 2 passed")
	c.wantProcesses("bus a b")
	c.run("logs", "bus/default/delay").want(0, "said by b")

	c.write(map[string]string{"test_bus.py": "def test_a(): pass\ndef test_b(): assert 0, 'it never came'\n"})
	run := c.run("exec", "--format", "json").want(1)
	run.wantUnit("bus/default/requeue", "passed", "")
	run.wantUnit("bus/default/delay", "failed", "")
	c.wantProcesses("bus a", "bus a b", "bus b")
	if told, rerun := strings.Index(run.stderr, "it never came"), strings.Index(run.stderr, "again"); told < 0 || rerun < told {
		t.Errorf("the failure is not told before its re-run:\n%s", run.stderr)
	}

	c.write(map[string]string{"test_bus.py": "import os\ndef test_a(): os._exit(0)\ndef test_b(): pass\n"})
	run = c.run("exec", "--format", "json").want(3)
	run.wantUnit("bus/default/requeue", "inconclusive", "crashed")
	run.wantUnit("bus/default/delay", "passed", "")
}

func TestANeighboursFailureHidesNoExitCode(t *testing.T) {
	c := newNoting(t, map[string]string{
		"confrun.yaml": batchConfig, "test_bus.py": "import atexit, os\ndef test_a(): atexit.register(os._exit, 1)\ndef test_b(): assert 0\n",
	})
	run := c.run("exec", "--format", "json").want(1)
	if !strings.Contains(run.stdout, "no test failed, yet the test process exited 1") {
		t.Errorf("the exit code went unseen:\n%s", run.stdout)
	}
	c.run("record").without("1 written")
}

func TestAHangInABatchIsTracedToItsBehaviour(t *testing.T) {
	c := newNoting(t, map[string]string{
		"confrun.yaml": batchConfig,
		"test_bus.py":  "import time, pytest\n@pytest.mark.timeout(0.2, func_only=True)\ndef test_a(): time.sleep(600)\ndef test_b(): pass\n",
	})
	run := c.run("exec", "--format", "json").want(3)
	run.wantUnit("bus/default/requeue", "inconclusive", "timed-out")
	run.wantUnit("bus/default/delay", "passed", "")
	c.tryDefer("bus/default", "A").want(4, "no result")
}

func TestASplitRestRunsEachTestOnceAndLoadsOnlyItsFiles(t *testing.T) {
	c := newNoting(t, map[string]string{
		"confrun.yaml": "version: 1\ntransports:\n  bus: {runner: pytest, rest: true, split: [[test_slow, test_two.test_d], [test_gone]]}",
		"test_slow.py": "def test_a(): pass\n", "test_new.py": "def test_b(): pass\n", "test_two.py": "def test_c(): pass\ndef test_d(): assert 0\n",
	})
	run := c.run("exec", "--format", "json").want(1)
	run.wantUnit("bus/-/rest", "passed", "")
	run.wantUnit("bus/-/rest-2", "failed", "")
	c.wantProcesses("new,slow,two", "new,two b c", "slow,two a d")
}

func TestATimeLimitOfTheFrameworkDoesNotRunARestUnitAgain(t *testing.T) {
	c := newNoting(t, map[string]string{
		"confrun.yaml": "version: 1\ntransports:\n  bus: {runner: pytest, rest: true}",
		"test_bus.py":  "import time, pytest\n@pytest.mark.timeout(0.2, func_only=True)\ndef test_a(): time.sleep(600)\ndef test_b(): pass\n",
	})
	c.run("exec").want(3, "test_bus.py:3")
	c.wantProcesses("bus a b")
}

func TestJavaScriptLoadsOnlyAUnitsFilesUntilASourceChanges(t *testing.T) {
	t.Parallel()
	for runner, prelude := range map[string]string{
		"jest": `const fs = require("node:fs");`, "vitest": `import fs from "node:fs"; import {describe, it} from "vitest";`,
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			file := func(name, tests string) string {
				return prelude + `fs.appendFileSync("notes/ran", "` + name + `\n");` + tests
			}
			c := newCheckout(t, map[string]string{
				"confrun.yaml": "version: 1\nclasses: {delay: {behaviours: {A: {test: waits}}}}\ntransports:\n  bus: {runner: " + runner + `, name: "Bus.{{test}}"}`,
				"package.json": "{}", ".gitignore": "notes/\nnode_modules", "notes/ran": "",
				"a.test.js": file("a", `describe("Bus", () => { it("waits", () => {}); });`), "b.test.js": file("b", `it("other", () => {});`),
			})
			testenv.LinkNodeModules(t, c.dir)
			c.run("exec").want(0)
			c.wantProcesses("a", "b")
			c.run("exec").want(0, "1 passed")
			c.wantProcesses("a")
			c.write(map[string]string{"b.test.js": file("b", `describe("Bus", () => { it("waits", () => { throw new Error("too soon"); }); });`)})
			c.run("exec").want(1, "too soon")
		})
	}
}

func TestTransportsThatShareABuildRunItOnce(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "node")
	config := func(first, second string) map[string]string {
		return map[string]string{"confrun.yaml": `version: 1
transports:
  a: {runner: node, packages: [a.test.js], rest: true, build: [sh, -c, "` + first + `"]}
  b: {runner: node, packages: [b.test.js], rest: true, build: [sh, -c, "` + second + `"]}
`}
	}
	const passes, builds, fails = `require("node:test").it("works", () => {});`, "echo built >>notes/ran", "echo broke >>notes/ran; exit 1"
	c := newCheckout(t, map[string]string{"a.test.js": passes, "b.test.js": passes, ".gitignore": "notes/\n", "notes/ran": ""})
	c.write(config(builds, builds))
	c.run("exec").want(0, "2 passed")
	c.wantProcesses("built")
	c.write(config(builds, "echo other >>notes/ran"))
	c.run("exec").want(0, "2 passed")
	c.wantProcesses("built", "other")
	c.write(config(fails, fails))
	c.run("exec").want(3, "2 with no result")
	c.wantProcesses("broke", "broke")
}

// waitingSuite has four tests that wait on Redis, each after the statement that is put in.
func waitingSuite(port, first string) map[string]string {
	return map[string]string{
		"compose.yaml": `services: {cache: {image: confrun-local/redis, ports: ["127.0.0.1:` + port + `:6379"]}}`,
		"test_bus.py": `import os, socket
ran = []
def wait(place):
    ` + first + `
    ran.append(place)
    host, port = os.environ["REDIS_ADDRESS"].split(":")
    with socket.create_connection((host, int(port))) as redis:
        redis.sendall(b"BLPOP nothing 2\r\n")
        assert redis.recv(99) == b"*-1\r\n"
def test_a(): wait(0)
def test_b(): wait(1)
def test_c(): wait(2)
def test_d(): wait(3)
`}
}

func TestInitRunsUnitsSideBySideOnlyOnceItHasSeenThatWork(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	testenv.NeedDocker(t, "confrun-local/redis")
	t.Run("tests that stand alone", func(t *testing.T) {
		t.Parallel()
		reserved := stacksFreePort(t)
		_, fixedPort, _ := net.SplitHostPort(reserved.Addr().String())
		reserved.Close()
		c := newCheckout(t, waitingSuite(fixedPort, "pass"))
		c.run("init", "--discover").want(0)
		config := c.read("confrun.yaml")
		if !strings.Contains(config, "fresh: true") || !strings.Contains(config, "split:") {
			t.Fatalf("init wrote\n%s", config)
		}
		if c.run("init", "--force").want(0).without("trying the units"); c.read("confrun.yaml") != config {
			t.Errorf("--force wrote\n%s", c.read("confrun.yaml"))
		}
		c.run("status").without("passed")
		c.run("init", "--force", "--suite", "test_bus.py").want(0, "trying the units")
	})
	t.Run("tests that build on each other", func(t *testing.T) {
		t.Parallel()
		c := newCheckout(t, waitingSuite("", "assert len(ran) == place"))
		c.run("init", "--discover").want(0, "do not run each on a copy of the broker")
		if config := c.read("confrun.yaml"); strings.Contains(config, "fresh: true") || strings.Contains(config, "split:") {
			t.Errorf("init wrote\n%s", config)
		}
	})
}
