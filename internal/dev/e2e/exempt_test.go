package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (c *checkout) tryExempt(row string, behaviours ...string) result {
	c.t.Helper()
	return c.run(append(append([]string{"exempt", row}, behaviours...), "--sign-off", "@messaging-team", "--reason", "the broker has no such thing")...)
}

func (c *checkout) forgetAttempts() {
	c.t.Helper()
	if err := os.RemoveAll(filepath.Join(c.dir, ".confrun")); err != nil {
		c.t.Fatal(err)
	}
}

func TestThePrintedExemptLineTurnsASkipGreen(t *testing.T) {
	c := newScripted(t, "policy: {sign-off: [messaging-team]}\n"+scriptedConfig)
	c.act("Nack", `body="<skipped message=\"it's got no \$(touch injected) nack\"/>"`)
	line := regexp.MustCompile(`(?m)^  confrun (exempt .*)$`).FindStringSubmatch(c.run("exec").want(3).stdout)
	if line == nil {
		t.Fatal("exec printed no exempt line")
	}
	c.run("exec", "--format", "json").want(3, `"exempt": "confrun exempt bus/default FR-16`)
	c.shell(`"$0" ` + line[1])
	if !strings.Contains(c.read(ledgerFile), "N/A (sign-off: @messaging-team)") || strings.Count(c.read(ledgerEvidence), "$(touch injected) nack") != 2 {
		t.Fatalf("the ledger or its evidence lacks the exemption:\n%s%s", c.read(ledgerFile), c.read(ledgerEvidence))
	}

	c.run("exec", "--junit", "report.xml").want(0, "FR-16 N/A", "2 units: 2 passed").without("exempt")
	c.run("exec", "--format", "json").want(0, `"cell": "N/A (sign-off: @messaging-team)"`).wantUnit(requeueUnit, "inconclusive", "unproven")
	if !strings.Contains(c.read("report.xml"), `<skipped message="does not apply`) {
		t.Errorf("the JUnit report is %s", c.read("report.xml"))
	}
	c.run("plan", "--resume").want(0, "0 units")
	c.run("record").want(0, "2 written")
	c.run("status").want(0, "N/A (1)", "2 Pass, 0 Fixed, 0 Deferred, 1 N/A, 0 Unknown")
	c.forgetAttempts()
	c.run("audit", "--complete", "--strict").want(0, "3 earned")
}

func TestAnExemptBehaviourStillRuns(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "skip")
	c.run("exec").want(3, "@YOUR-HANDLE")
	c.run("exempt", "bus", "FR-2", "--sign-off", "@YOUR-HANDLE", "--reason", "TODO").want(4, "is a placeholder, or no handle", "--reason")
	c.tryExempt("bus", "FR-2").want(0)
	c.run("exec", "--class", "delay").want(0, "1 unit: 1 N/A")

	c.write(map[string]string{"adapter": "1"})
	c.run("audit", "--strict").want(1, "stale")
	c.run("exec").want(0)
	c.run("record").want(0, "1 with renewed evidence")
	c.run("audit", "--strict", "--complete").want(0)

	c.act("Delay", "exit 124")
	c.run("exec").want(3, "timed-out")
	c.write(map[string]string{"adapter": "2"})
	c.act("Delay", "fail", "skip")
	c.run("exec").want(1, "but its cell says N/A")
	c.run("audit", "--strict").want(1, "it reads N/A, and failed")
	c.run("exec").want(3)

	c.write(map[string]string{"adapter": "3"})
	c.act("Delay", "pass")
	c.run("exec").want(0, "now passes, but its cell says N/A")
	c.run("exec", "--strict").want(1)
	c.run("record").want(0, "FR-2: Pass, was N/A")
}

func TestExemptOpensNoSideDoor(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.tryExempt("bus", "FR-2").want(4, "not-run")
	for _, name := range []string{"Requeue", "Nack", "Delay"} {
		c.act(name, "skip")
	}
	c.run("exec").want(3).without("confrun exempt")
	c.tryExempt("bus", "FR-2").want(4, "broker is down")

	c.act("Requeue", "pass")
	c.run("exec", "--class", "requeue").want(3)
	c.tryExempt("bus", "FR-16", "FR-2").want(4, "FR-2: the row's other behaviours passed in another run")
	c.act("Delay", "exit 124")
	c.run("exec").want(3)
	c.tryExempt("bus", "FR-2").want(4, "timed-out")
	if c.read(ledgerFile) != "" {
		t.Fatal("a refusal wrote the ledger")
	}

	c.write(map[string]string{"adapter": "1"})
	c.act("Delay", "pass", "skip")
	c.run("exec").want(3)
	c.run("record").want(0)
	c.forgetAttempts()
	c.run("exec").want(3).without("exempt bus/default FR-16 FR-2")
	c.tryExempt("bus", "FR-2").want(4, "the evidence holds an attempt")

	c.write(map[string]string{ledgerFile: strings.Replace(c.read(ledgerFile), "Unknown", "N/A (sign-off: @messaging-team)", 1)})
	c.run("exec", "--class", "requeue").want(3, "its cell says N/A, which excuses nothing")
	c.run("audit").want(1, "earn it with exec and exempt")
}

func TestAMissingTestIsExemptOnlyIfAnotherRowHasIt(t *testing.T) {
	c := newScripted(t, scriptedConfig+`    tests: {FR-2: Later}
  other: {runner: command, command: [./suite.sh, "{{results}}", "{{patterns}}"], name: "{{test}}"}
`)
	c.act("Later", "continue")
	c.run("exec", "bus").want(3, "no test matched Later").without("confrun exempt")
	c.tryExempt("bus", "FR-2").want(4, "no other row has a result")
	c.run("exec").want(3, "confrun exempt bus/default FR-2")
	c.tryExempt("bus", "FR-2").want(0)
	c.run("exec", "bus").want(0)
	c.forgetAttempts()
	c.run("audit").want(0, "1 earned")
}

func TestAdoptTakesOverATypedNA(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.write(map[string]string{ledgerFile: "| Configuration | FR-22 | FR-16 | FR-2 |\n|---|---|---|---|\n| bus / default | Pass | n/a | N/A (no scheduler) |\n"})
	c.act("Requeue", "skip", "pass")
	c.act("Nack", "skip", "fail", "skip")
	c.act("Delay", "skip")
	c.run("exec").want(3)
	c.run("adopt").want(4, "the broker may be down")
	c.run("exec").want(1)
	c.run("adopt").want(4, "a failure is never N/A")
	c.run("exec").want(3)
	c.run("adopt").want(4, "a failure is never N/A")
	c.write(map[string]string{"adapter": "1"})
	c.run("exec").want(0)
	c.run("adopt").want(0, "inherited: 3", "has no sign-off")
	c.run("audit", "--complete", "--strict").want(0)
	c.run("exec").want(0)
}

func TestASkipOnOneStackHidesNothingThatTheOtherShowed(t *testing.T) {
	c := newScripted(t, scriptedConfig+"    stack: real\n    embedded: fake\nstacks:\n  real: {env: {A: a}}\n  fake: {emulator: true, env: {A: b}}\n")
	for onReal, refusal := range map[string]string{"fail": "it has failed", "exit 124": "it may have been running", "pass": "some of its tests have run"} {
		c.write(map[string]string{"adapter": onReal})
		c.act("Delay", onReal, "skip")
		c.run("exec", "--retries", "0")
		c.run("exec", "--embedded").want(3).without("confrun exempt")
		c.tryExempt("bus", "FR-2").want(4, "on the stack real, "+refusal)
	}

	c.write(map[string]string{"adapter": "only the emulator can"})
	c.act("Delay", "pass", "skip")
	c.run("exec", "--embedded").want(0)
	c.run("exec").want(3)
	c.tryExempt("bus", "FR-2").want(0)
}
