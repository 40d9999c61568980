package e2e

import (
	"strings"
	"testing"
)

func TestCrashIsNotSplitIntoPasses(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Nack", `[ $# = 1 ] || kill -SEGV $$`)
	c.run("exec", "--class", "requeue", "--format", "json").want(3).wantUnit(requeueUnit, "inconclusive", "crashed", "FR-22=unproven")
}

func TestBlockedIsNoGroundsOnceTheStackWasReached(t *testing.T) {
	c := newScripted(t, onStack("{requires: {env: [BUS]}}"))
	c.write(map[string]string{"conformance-status.md": "| Configuration | FR-22 | FR-16 | FR-2 |\n|-|-|-|-|\n" +
		"| bus / default | Deferred -> #7 (sign-off: @messaging-team) | Unknown | Unknown |\n"})
	c.act("Requeue", "exit 124")
	c.env = []string{"BUS=here"}
	c.run("exec", "--class", "requeue", "--retries", "0").want(3, "timed-out")
	c.env = nil
	c.run("exec").want(3, "blocked")
	c.run("adopt").want(4, "no result")
	c.tryDefer("bus/default", "FR-2").want(4, "got past")
}

func TestRequirementThatWasStoppedIsUnchecked(t *testing.T) {
	c := newScripted(t, onStack(`{requires: {command: [sh, -c, 'exit $CODE']}}`))
	for code, cause := range map[string]string{"1": "blocked", "124": "stack-failed", "137": "stack-failed"} {
		c.env = []string{"CODE=" + code}
		c.run("exec", "--format", "json").want(3).wantUnit(delayUnit, "inconclusive", cause)
	}
}

func TestEvidenceKeepsATimeoutThatFollowedThePass(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "pass", "exit 124", "pass")
	for range 2 {
		c.run("exec").want(0)
		c.run("record").want(0)
	}
	if evidence := c.read("conformance-status.evidence.json"); !strings.Contains(evidence, "timed_out") {
		t.Fatalf("the evidence lacks the timeout:\n%s", evidence)
	}
}

func TestScriptsBesideTheConfigRunAndCountForTheirStack(t *testing.T) {
	c := newScripted(t, onStack("{process: [./broker]}"))
	c.write(map[string]string{
		"confrun.yaml": strings.Replace(c.read("confrun.yaml"), "    runner:", "    dir: tests\n    runner:", 1),
		"broker":       "#!/bin/sh\nexec sleep 600\n", "tests/acts/ran": "", "tests/suite.txt": "",
	})
	c.run("exec").want(0)
	c.write(map[string]string{"broker": "#!/bin/sh\nexec sleep 601\n"})
	c.run("record").want(4)
}
