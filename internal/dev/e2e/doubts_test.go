package e2e

import (
	"strings"
	"testing"
)

func skipWith(reason string) string { return `body='<skipped message="` + reason + `"/>'` }

func TestWhatARefusedOrStarvedTestSaysIsNoGrounds(t *testing.T) {
	for said, cause := range map[string]string{
		"dial tcp 127.0.0.1:1: connect: connection refused":                      "refused",
		"connect ECONNREFUSED 127.0.0.1:1":                                       "refused",
		"[Errno 111] Connect call failed (127.0.0.1, 1)":                         "refused",
		"No connection could be made as the target machine actively refused it.": "refused",
		"nats: no servers available for connection":                              "refused",
		"write /tmp/spool: no space left on device":                              "machine-fault",
	} {
		t.Run(said, func(t *testing.T) {
			c := newScripted(t, scriptedConfig)
			for _, act := range []string{"fail '" + said + "'", skipWith(said)} {
				c.act("Nack", act)
				r := c.run("exec", "--class", "requeue", "--format", "json").want(3).without("confrun exempt")
				r.wantUnit(requeueUnit, "inconclusive", cause, "FR-22=passed", "FR-16=unproven")
				c.tryDefer("bus/default", "FR-16").want(4, cause)
				c.tryExempt("bus/default", "FR-16").want(4, cause)
			}
		})
	}
}

func TestARefusalIsGroundsWhereItIsExpectedOrOnlyNamed(t *testing.T) {
	c := newScripted(t, strings.Replace(scriptedConfig, "  delay:\n", "  delay:\n    restarts-broker: true\n", 1))
	c.act("Delay", "fail 'it never reconnected: connection refused'")
	c.act("Nack", "fail 'except ConnectionRefusedError or errno.ECONNREFUSED, in handlesConnectionRefused'")
	c.run("exec").want(1)
	c.tryDefer("bus/default", "FR-2", "FR-16").want(0)
}

func TestASkipIsSearchedForHarnessErrors(t *testing.T) {
	c := newScripted(t, scriptedConfig+"harness-errors: ['no fixture']\n")
	c.act("Nack", skipWith("no fixture for nack"))
	c.run("exec").want(3, "control-failed").without("confrun exempt")
	c.tryExempt("bus/default", "FR-16").want(4)
}

func TestAnotherTestsSkipCastsNoDoubt(t *testing.T) {
	c := newScripted(t, strings.Replace(scriptedConfig, `"{{patterns}}"]`, `"{{patterns}}", Cloud]`, 1))
	c.act("Cloud", skipWith("connection refused"))
	c.act("Delay", "fail")
	c.run("exec").want(1).without("refused")
}

func TestAFailureWhileTheMachineSleptIsNoGrounds(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Nack", "kill -STOP $PPID; sleep 3; kill -CONT $PPID; fail 'no message in 2s'")
	r := c.run("exec", "--class", "requeue", "--retries", "0", "--format", "json").want(3, "the clock jumped")
	r.wantUnit(requeueUnit, "inconclusive", "machine-fault", "FR-22=passed", "FR-16=unproven")
	c.tryDefer("bus/default", "FR-16").want(4, "machine-fault")
}

func TestATransportWithoutBehavioursMustShowATest(t *testing.T) {
	c := newScripted(t, `{version: 1, transports: {all: {runner: command, command: [sh, -c, './suite.sh "$0" $(cat acts/all)', "{{results}}"], rest: true}}}`)
	c.write(map[string]string{"acts/all": ""})
	c.run("exec").want(3, "unproven", "no test was found")

	c.write(map[string]string{"acts/all": "A B C"})
	c.act("A", skipWith("needs Windows"))
	c.act("B", skipWith("pass -E redis, for test 1"))
	c.act("C", skipWith("pass -E redis, for test 2"))
	c.run("exec").want(3, "every test skipped", "2 skipped: pass -E redis, for test 1\n    1 skipped: needs Windows")
	c.run("merge", t.TempDir()).want(3)

	c.act("A", "pass")
	c.run("exec").want(0, "1 passed, 2 skipped", "2 skipped: pass -E redis")
}

func TestAnEditDoesNotClearAFlake(t *testing.T) {
	for _, claim := range []string{"deferred", "withdrawn"} {
		t.Run(claim, func(t *testing.T) {
			c := newScripted(t, scriptedConfig+"policy: {flaky-clears-after: 3}\n")
			c.act("Delay", "pass", "fail", "pass")
			c.run("exec").want(0)
			c.run("record").want(0)
			if c.run("exec").want(1, "flaky"); claim == "deferred" {
				c.tryDefer("bus/default", "FR-2").want(0)
			} else {
				c.run("record", "--withdraw").want(0)
			}
			c.write(map[string]string{"README.md": "A typo."})
			c.act("Delay", "fail", "pass")
			c.run("exec")
			c.run("record")
			c.write(map[string]string{"README.md": "A typo is mended."})
			c.run("exec", "--strict").want(0).without("now passes", "next: confrun record")
			c.run("record", "bus/default", "FR-2").want(4, "1 of the 3 clean attempts", "--repeat 2")
			c.run("exec", "--class", "delay", "--repeat", "2").want(0)
			c.run("record", "bus/default", "FR-2").want(0, "Pass")
		})
	}
}

func TestAPasswordInAURLStaysOutOfAllThatIsWritten(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.env = []string{"BROKER=amqps://app:fromTheShell@broker.example.invalid"}
	c.act("Delay", "echo amqp://app:inTheLog@host; fail 'fromTheShell was refused at redis://:builtByTheTest@host:6379/0'")
	summary := c.run("exec", "--junit", "junit.xml").want(1, "redis://:***@host:6379/0").stdout
	c.tryDefer("bus/default", "FR-2").want(0)
	c.run("exec", "--strict").want(0)
	c.run("report", "--html", "page.html").want(0)
	c.run("pack", "packed").want(0)
	c.shell("cat $(find packed -name output.log) >acts/packed")
	written := summary + c.read("junit.xml") + c.read("page.html") + c.read(ledgerEvidence) + c.read("acts/packed")
	for _, password := range []string{"fromTheShell", "builtByTheTest", "inTheLog"} {
		if strings.Contains(written, password) {
			t.Errorf("%s was written", password)
		}
	}
}

func TestPruningKeepsTheFailureOfARenamedBehaviour(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.renew("nats", "old")
	p.fault("nats-delay", actionsFails)
	p.run("exec", "nats").want(1)
	p.run("record", "nats", "--withdraw").want(0)
	p.fault("nats-delay", "")
	p.remove(".confrun")
	p.replace("confrun.yaml", "FR-2:", "FR-9:")
	p.run("ledger", "add").want(0)
	p.run("ledger", "prune").want(0)
	p.run("audit").want(0)
	p.run("exec", "nats").want(0)
	p.run("record", "nats/default", "FR-9").want(4, "flaky")
}
