package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/dotenv"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestTitlesAreShownAndAreNoSource(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "fail")
	c.run("exec").want(1)
	c.write(map[string]string{"confrun.yaml": strings.Replace(scriptedConfig, "{test: Delay}", "{test: Delay, title: It waits <b>}", 1)})
	c.run("exec", "--resume").want(1, "FR-2 (It waits <b>) failed", "from an earlier run")
	c.run("status").want(0, "FR-2     It waits <b>")
	c.run("report", "--html", "page.html").want(0)
	if page := c.read("page.html"); !strings.Contains(page, "<small>It waits &lt;b&gt;</small>") {
		t.Errorf("the page lacks the title: %s", page)
	}
}

func TestPlanGivesEachUnitOneLineUnlessAskedForItsTests(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	want := "bus/default/requeue  stack none  budget 20m  FR-22 FR-16\nbus/default/delay    stack none  budget 20m  FR-2\n2 units\n"
	if got := c.run("plan").want(0).stdout; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	c.run("plan", "--tests").want(0, "    FR-16    Nack\n", "    filter ")
}

func TestPruneDropsARemovedColumnButNotNotes(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("exec").want(0)
	c.run("record").want(0)
	c.write(map[string]string{"confrun.yaml": strings.Replace(scriptedConfig, "      FR-16: {test: Nack}\n", "", 1)})
	c.run("audit").want(1, "ledger prune")
	c.run("ledger", "prune").want(0, "dropped the column FR-16", "evidence.json: 1.")
	c.run("audit").want(0, "2 earned")

	noted := "| Configuration | FR-22 | Notes | FR-2 |\n|---|---|---|---|\n| bus / default | Pass | ask ops | Pass |\n"
	c.write(map[string]string{ledgerFile: noted})
	if c.run("ledger", "prune").want(0); c.read(ledgerFile) != noted {
		t.Errorf("the notes are gone:\n%s", c.read(ledgerFile))
	}
}

func TestUnitsThatOwnAPortTakeTurnsOnceExclusive(t *testing.T) {
	config := scriptedConfig + `  other: {runner: command, command: [./suite.sh, "{{results}}", "{{patterns}}"], name: "{{test}}", exclusive: false}` + "\n"
	c := newScripted(t, config)
	c.act("Requeue", "touch acts/bound; until [ -f acts/clashed ]; do sleep 0.05; done")
	c.act("Delay", "until [ -f acts/bound ]; do sleep 0.05; done; touch acts/clashed; fail 'listen tcp :6379: bind: address already in use'")
	c.run("exec", "bus", "--retries", "0").want(1, "set `exclusive: true` on transport bus")
	c.tryDefer("bus", "FR-2").want(4, "Run it alone")

	config = strings.Replace(config, "exclusive: false", "exclusive: true", 1)
	c.write(map[string]string{"confrun.yaml": strings.Replace(config, "    runner:", "    exclusive: true\n    runner:", 1)})
	for _, name := range []string{"Requeue", "Delay"} {
		c.act(name, "mkdir acts/port || fail 'address already in use'; sleep 0.2; rmdir acts/port")
	}
	c.run("exec", "--retries", "0").want(0, "4 passed")
}

func TestUpNamesAFailedStackOnce(t *testing.T) {
	c := newScripted(t, onStack(`{process: ["false"], ready: [{probe: log, line: up}]}`))
	if said := c.run("up", "bus").want(3).stderr; strings.Count(said, "stack ") != 1 {
		t.Errorf("got %q", said)
	}
}

func TestUpKeepsTheStackAndQuotesItsVariables(t *testing.T) {
	const odd = "it's $(touch injected) \"a\" \\n `b`\nc"
	c := newScripted(t, onStack(`{process: [sh, -c, "echo start >> acts/starts; echo up; exec sleep 600"], ready: [{probe: log, line: up}],
    env: {ADDRESS: '{{address "bus" 4222}}', ODD: '{{env "GIVEN"}}', SPACED: "a $b #c", a.b: dotted}}`))
	defer c.run("down")
	c.env = []string{"GIVEN=" + odd}
	var variables map[string]string
	if err := json.Unmarshal([]byte(c.run("up", "bus", "--format", "json").want(0).stdout), &variables); err != nil || variables["ODD"] != odd {
		t.Fatalf("got %v, %v", variables, err)
	}
	c.write(map[string]string{"acts/env.sh": c.run("up", "bus/default").want(0, "left out", "a.b").stdout})
	c.shell(`eval "$(cat acts/env.sh)"; printf '%s|%s|%s' "$ADDRESS" "$ODD" "$SPACED" > acts/seen`)
	if got, want := c.read("acts/seen"), variables["ADDRESS"]+"|"+odd+"|a $b #c"; got != want {
		t.Errorf("the shell read %q, want %q", got, want)
	}
	read, err := dotenv.UnmarshalWithLookup(c.run("up", "bus", "--format", "dotenv").want(0).stdout, nil)
	if err != nil || read["ODD"] != odd || read["SPACED"] != "a $b #c" || read["a.b"] != "dotted" {
		t.Errorf("Compose read %q, %v", read, err)
	}
	c.run("exec", "--keep").want(0)
	if starts := c.read("acts/starts"); starts != "start\n" {
		t.Errorf("the stack was started again: %q", starts)
	}
	c.run("down").want(0, "removed")
	c.shell(`eval "$("$0" up bus)" && test -n "$ADDRESS"`) // which would wait for ever if the broker held its stdout
}

func TestUpPrintsNothingToEvaluateWhenTheStackFails(t *testing.T) {
	c := newScripted(t, onStack(`{process: [sh, -c, "echo no licence; exit 1"], ready: [{probe: log, line: up}], env: {A: b}}`))
	if r := c.run("up", "bus").want(3, "no licence"); r.stdout != "" {
		t.Errorf("it printed %q", r.stdout)
	}
	c.run("up", "bsu").want(2, "bus")
}

func TestAPytestTestWithAPassedSubtestIsNeverExempt(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	c := newCheckout(t, map[string]string{"test_bus.py": `import pytest, unittest
def test_send(): pass
def test_nack(subtests):
    with subtests.test("one"): pass
    with subtests.test("batch"): pytest.skip("no batches")
class TestReject(unittest.TestCase):
    def test_it(self):
        with self.subTest("one"): pass
        self.skipTest("no batches")
def test_delay(subtests):
    with subtests.test("one"): pytest.skip("no delay")
`, "confrun.yaml": `version: 1
classes: {all: {behaviours: {send: {test: test_send}, nack: {test: test_nack}, reject: {test: TestReject}, delay: {test: test_delay}}}}
transports: {bus: {runner: pytest, name: "test_bus.{{test}}"}}
`})
	c.run("exec").want(3)
	c.tryExempt("bus/default", "nack").want(4, "have run")
	c.tryExempt("bus/default", "reject").want(4, "have run")
	c.tryExempt("bus/default", "delay").want(0)
}
