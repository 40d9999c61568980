package e2e

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestRestUnitHasNoCellAndCannotBeDeferred(t *testing.T) {
	const restUnit = "bus/-/rest"
	// The suite ignores the filter, and runs the tests that acts/all names.
	c := newScripted(t, strings.Replace(scriptedConfig, `[./suite.sh, "{{results}}", "{{patterns}}"]`, `[./all.sh, "{{results}}"]`+"\n    rest: true", 1))
	c.write(map[string]string{"all.sh": "#!/bin/sh\nexec ./suite.sh \"$1\" $(cat acts/all)\n", "acts/all": "Requeue Nack Delay"})
	if unit := c.run("exec", "--format", "json").want(0).unit(restUnit); unit.Outcome != "passed" || unit.Tests.Passed != 0 || len(unit.Behaviours) != 0 {
		t.Errorf("with no test left: %+v", unit)
	}
	c.run("record").want(0, "3 written")
	c.run("audit", "--complete", "--strict").want(0)
	if strings.Contains(c.read(ledgerFile)+c.read(ledgerEvidence), "rest") {
		t.Errorf("the ledger speaks of the rest unit:\n%s", c.read(ledgerFile))
	}

	c.write(map[string]string{"acts/all": "Requeue Nack Delay Parses Encodes Windows"})
	c.act("Windows", "skip")
	c.act("Delay", "fail")
	c.run("exec", "--class", "rest").want(0, "2 passed, 1 skipped")
	c.act("Parses", "exit 124")
	c.run("exec", "--class", "rest").want(3, "timed-out")
	c.act("Parses", "fail 'bad header'")
	c.act("Encodes", "fail 'wrong length'")
	c.run("exec", "--class", "rest").want(1, "Parses: bad header", "Encodes: wrong length")
	c.tryDefer("bus/-", "rest").want(4, "no cell")
	c.tryExempt("bus/-", "rest").want(4, "no cell")
	c.run("status").want(0, "Rest units (1)", restUnit+" failed")
	c.run("report", "--html", "page.html").want(0)
}

func TestAConfigMayHaveOnlyRestUnits(t *testing.T) {
	c := newScripted(t, `{version: 1, transports: {all: {runner: command, command: [./suite.sh, "{{results}}", Parses], rest: true}}}`)
	c.run("exec").want(0, "all/-/rest  1 passed")
	for _, command := range []string{"plan --tests", "plan --format github", "status", "audit --complete", "report --html page.html", "logs all/-/rest"} {
		c.run(strings.Fields(command)...).want(0)
	}
}

func TestRestRunsATestOfTheSameNameInAnotherPackageOrEnv(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	const suite = "import os\ndef test_ack(): pass\ndef test_nack(): assert 'sqlite' not in __file__\ndef test_counted(): assert os.environ['DRIVER'] == 'a'\n"
	c := newCheckout(t, map[string]string{
		"memory/pytest.ini": "", "memory/test_bus.py": suite, "sqlite/pytest.ini": "", "sqlite/test_bus.py": suite,
		"confrun.yaml": `version: 1
classes: {requeue: {behaviours: {FR-1: {test: test_ack}, FR-16: {test: test_nack}}}}
transports:
  a: {runner: pytest, packages: [memory], name: "test_bus.{{test}}", env: {DRIVER: a}, tests: {FR-16: test_counted}}
  b: {runner: pytest, packages: [memory], name: "test_bus.{{test}}", env: {DRIVER: b}, rest: true}
  other: {runner: pytest, packages: [sqlite], env: {DRIVER: a}, rest: true}
`,
	})
	r := c.run("exec", "--class", "rest", "--retries", "0", "--format", "json").want(1)
	for _, id := range []string{"b/-/rest", "other/-/rest"} {
		if unit := r.unit(id); unit.Tests.Failed != 1 {
			t.Errorf("got %+v", unit)
		}
	}
}
