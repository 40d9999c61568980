package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const (
	requeueUnit = "bus/default/requeue"
	delayUnit   = "bus/default/delay"
)

func onStack(stack string) string {
	return strings.Replace(scriptedConfig, "    runner:", "    stack: broker\n    runner:", 1) + "stacks:\n  broker: " + stack + "\n"
}

func TestExecPrintsOneLineForAPassAndTheRealErrorOtherwise(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "echo noise from the test; fail 'it came early'")
	r := c.run("exec").want(1, "it came early", "next: confrun logs "+delayUnit, "2 units: 1 passed, 1 failed").without("noise")
	if strings.Count(r.stdout+r.stderr, requeueUnit) != 1 || strings.Index(r.stdout, requeueUnit) > strings.Index(r.stdout, delayUnit) {
		t.Fatalf("want one line for the pass, first, in %v", r)
	}
	c.run("logs", "BUS/default/Delay").want(0, "noise from the test")

	unit := c.run("exec", "--format", "json").want(1).wantUnit(delayUnit, "failed", "", "FR-2=failed")
	if unit.Tests.Failed != 1 || unit.Tests.Passed != 0 || !strings.Contains(c.read(unit.Log), "noise") {
		t.Fatalf("got %+v", unit)
	}
	if status := c.git("status", "--porcelain"); strings.Contains(status, ".confrun") {
		t.Fatalf("git sees the store:\n%s", status)
	}
}

func TestExecRefusesBadUsage(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("exec", "--class", "dealy").want(2, "requeue", "delay")
	c.run("exec", "--jobs", "0").want(2, "--jobs")
	c.run("exec", "--format", "xml").want(2, "text, json")
	c.run("exec", "--shard", "3/2").want(2, "I/N")
	c.run("exec", "--junit", "confrun.yaml").want(2, "would destroy")
	c.run("exce").want(2, "exec")
	c.run("logs").want(2)
	c.wantRan()
}

func TestTimeoutIsNoResultAndNoGrounds(t *testing.T) {
	c := newScripted(t, "timeout: 2s\n"+scriptedConfig)
	c.act("Delay", "fail", "hang")
	c.run("exec", "--class", "delay").want(1)
	c.run("exec", "--class", "delay", "--retries", "0", "--format", "json").want(3).wantUnit(delayUnit, "inconclusive", "timed-out", "FR-2=unproven")
	c.tryDefer("bus/default", "FR-2").want(4, "no result", "confrun exec")
	if c.read("conformance-status.md") != "" {
		t.Fatal("a ledger was written")
	}
}

func TestTimedOutUnitRunsAgainOneBehaviourAtATimeOnAFreshStack(t *testing.T) {
	c := newScripted(t, "timeout: 3s\n"+onStack(`{process: [sh, -c, "echo up; echo start >> acts/starts; exec sleep 600"], ready: [{probe: command, command: [test, -s, acts/starts]}]}`))
	c.act("Nack", "hang")
	c.run("exec", "--class", "requeue", "--format", "json").want(3).
		wantUnit(requeueUnit, "inconclusive", "timed-out", "FR-22=passed", "FR-16=unproven")
	// A script that wrote no report cannot show which test was open, so the pass is confirmed.
	c.wantRan("Requeue Nack", "Requeue", "Requeue", "Nack")
	if starts := strings.Count(c.read("acts/starts"), "start"); starts != 2 {
		t.Fatalf("the stack started %d times", starts)
	}

	c.act("Nack", "pass")
	c.run("exec", "--class", "requeue", "--resume", "--retries", "0").want(3, "1 of the 2 clean attempts")
	c.run("exec", "--class", "requeue", "--resume").want(0)
	c.run("exec", "--class", "requeue", "--resume").want(0, "1 passed")
	c.wantRan("Nack", "Nack")
}

func TestWhatACutOffTestLeftInTheBrokerReachesNoOtherUnit(t *testing.T) {
	c := newScripted(t, onStack(`{process: [sh, -c, "rm -f acts/message; echo up; exec sleep 600"], ready: [{probe: log, line: up}]}`))
	c.act("Delay", "if [ -f acts/message ]; then fail 'a stray message'; fi")
	for _, end := range []string{"exit 124", "kill -SEGV $$"} {
		c.act("Requeue", "touch acts/message; "+end)
		c.run("exec", "--jobs", "1", "--retries", "0", "--format", "json").want(3).wantUnit(delayUnit, "passed", "")
	}
	c.run("exec", "--class", "requeue", "--keep").want(3, "not kept")
	c.run("exec", "--class", "delay").want(0)
}

func TestRerunsAfterATimeoutAreBounded(t *testing.T) {
	config, hanging := "timeout: 1s\n"+scriptedConfig, []string{"Delay", "A", "B", "C", "D", "E"}
	for _, test := range hanging[1:] {
		config = strings.Replace(config, "transports:", fmt.Sprintf("      %s: {test: %[1]s}\ntransports:", test), 1)
	}
	c := newScripted(t, config)
	for _, test := range hanging {
		c.act(test, "hang")
	}
	c.run("exec", "--class", "delay").want(3, "To run what has no result: confrun exec --resume --class delay")
	if attempts := strings.Count(c.run("logs", delayUnit, "--list").stdout, "timed-out"); attempts < 2 || attempts > 4 {
		t.Fatalf("%d attempts timed out", attempts)
	}
}

// overlap makes both units wait for each other on their first run, and then do as told.
func overlap(c *checkout, requeue, delay string, later ...string) {
	meet := "touch acts/met.%s; until [ -f acts/met.%s ]; do sleep 0.05; done; %s"
	c.act("Requeue", fmt.Sprintf(meet, "requeue", "delay", requeue), "pass")
	c.act("Delay", append([]string{fmt.Sprintf(meet, "delay", "requeue", delay)}, later...)...)
}

func TestFailureOnASharedStackIsConfirmedAlone(t *testing.T) {
	t.Run("passes alone", func(t *testing.T) {
		c := newScripted(t, onStack("{parallel: 2}"))
		overlap(c, "true", "fail slow", "pass")
		c.run("exec").want(1, "flaky: failed 1 of 2", "load is the suspect")
		c.tryDefer("bus/default", "FR-2").want(4)
	})
	t.Run("fails alone", func(t *testing.T) {
		c := newScripted(t, onStack("{parallel: 2}"))
		overlap(c, "true", "fail slow", "fail")
		c.run("exec", "--format", "json").want(1).wantUnit(delayUnit, "failed", "", "FR-2=failed")
		c.tryDefer("bus/default", "FR-2").want(0)
	})
	t.Run("not without retries", func(t *testing.T) {
		c := newScripted(t, onStack("{parallel: 2}"))
		overlap(c, "true", "fail slow", "fail")
		c.run("exec", "--retries", "0").want(1, "it has not been run alone")
		c.tryDefer("bus/default", "FR-2").want(4)
	})
}

func TestUnitsShareAStackOnlyUpToItsParallel(t *testing.T) {
	c := newScripted(t, onStack("{}"))
	c.act("Requeue", "sleep 0.5; [ -f acts/busy.delay ] && fail crowded")
	c.act("Delay", "sleep 0.5; [ -f acts/busy.requeue ] && fail crowded")
	c.run("exec", "--retries", "0").want(0)
}

func TestRepeatCountsFailures(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "pass", "fail", "pass")
	c.run("exec", "--repeat", "4").want(1, "failed 1 of 4", "failed 0 of 4", "--attempt")
	c.run("exec").want(1, "failed 1 of 5")
	c.run("logs", delayUnit, "--list").want(0, "FR-2 failed")
}

func TestRepeatTellsOfRoundsWithNoResult(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "kill -KILL $$", "kill -KILL $$", "pass")
	c.run("exec", "--class", "delay", "--repeat", "3").want(0, "2 of 3 rounds had no result (crashed)")
	c.run("exec", "--class", "delay", "--repeat", "2").want(0).without("no result")
}

func TestSkipAndMissingTestAreNamed(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Nack", "skip")
	c.act("Delay", "name=Delays")
	c.run("exec").want(3, "not today", "no test matched Delay (nearest: Delays)", "confrun plan --check").without("To run what")
	c.run("plan", "--check").want(2, "Delay matches nothing", "nearest: Delays", "- Delays")
	c.write(map[string]string{"all.xml": `<testsuite><testcase name="Requeue"/><testcase name="Nack"/><testcase name="Delay"/><testcase name="Extra"/></testsuite>`})
	c.run("plan", "--report", "all.xml").want(0, "3 of 3 names", "- Extra")
}

func TestControlsAndHarnessErrorsAreNoGrounds(t *testing.T) {
	c := newScripted(t, "harness-errors: [not implemented]\n"+strings.Replace(scriptedConfig, "  delay:\n", "  delay:\n    controls: [Wired]\n", 1))
	c.act("Delay", "fail")
	for _, control := range []string{"fail", "skip", "name=Gone"} {
		c.act("Wired", control)
		c.run("exec", "--class", "delay", "--format", "json").want(3).wantUnit(delayUnit, "inconclusive", "control-failed", "FR-2=unproven")
		c.tryDefer("bus/default", "FR-2").want(4, "control")
	}
	c.act("Nack", "fail 'the DLQ reader is not implemented'")
	c.run("exec", "--class", "requeue").want(3, "control-failed", "harness is unfinished")
}

func TestFailureOutsideTheUnit(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", `cases='<testcase name="Nack"><failure/></testcase>'; code=1`, `cases='<testcase name="Cleanup"><failure/></testcase>'; code=1`)
	c.run("exec", "--class", "delay").want(0)
	c.run("exec", "--class", "delay").want(3, "inconsistent", "Cleanup")
}

func TestPassNearItsBoundIsWarnedOf(t *testing.T) {
	c := newScripted(t, strings.Replace(scriptedConfig, "{test: Delay}", "{test: Delay, bound: 10s}", 1))
	c.act("Delay", `name='Delay" time="9'`)
	c.run("exec").want(0, "near its bound of 10s")
}

func TestSummaryIsBounded(t *testing.T) {
	config := scriptedConfig + "    configurations:\n"
	for i := range 40 {
		config += fmt.Sprintf("      C%d: {env: {N: '%[1]d'}}\n", i)
	}
	c := newScripted(t, config)
	for _, test := range []string{"Requeue", "Nack"} {
		c.act(test, `fail "$name broke $(head -c 9000 /dev/zero | tr '\0' x)"`)
	}
	one := c.run("exec", "--unit", "bus/C0/requeue").want(1, "Requeue broke", "Nack broke")
	all := c.run("exec", "--class", "requeue").want(1, "bus/C39/requeue")
	if unit, _, _ := strings.Cut(one.stdout, "\n\n"); len(unit) > 4<<10 || len(all.stdout) > 64<<10 {
		t.Fatalf("one unit printed %d bytes, and forty %d", len(unit), len(all.stdout))
	}
}

func TestSecretsStayOutOfSummariesAndRecords(t *testing.T) {
	c := newScripted(t, onStack("{requires: {env: [BUS_URL]}, secrets: [PIN], env: {PIN: '90417'}}"))
	c.env = []string{"BUS_URL=amqp://app:hunter2pass@bus", "DEPLOY_TOKEN=tok-8812-zz"}
	c.act("Delay", `fail "cannot use $BUS_URL with $PIN and $DEPLOY_TOKEN"`)
	secrets := []string{"hunter2pass", "90417 ", "tok-8812-zz"}
	c.run("exec", "--junit", "junit.xml").want(1, "cannot use").without(secrets...)
	c.tryDefer("bus/default", "FR-2").want(0)
	for _, secret := range secrets {
		if strings.Contains(c.read("junit.xml")+c.read("conformance-status.evidence.json"), secret) {
			t.Fatalf("%s was written down", secret)
		}
	}
}

func TestInterruptAndKillLeaveNoOlderResultStanding(t *testing.T) {
	for signal, cause := range map[os.Signal]string{os.Interrupt: "interrupted", os.Kill: "abandoned"} {
		t.Run(cause, func(t *testing.T) {
			c := newScripted(t, scriptedConfig)
			c.act("Delay", "fail", "echo so far; touch acts/hung; sleep 600")
			c.run("exec").want(1)
			run := c.start("exec", "--class", "delay")
			c.awaitAct("hung")
			follower := c.start("logs", delayUnit, "--follow")
			run.signal(signal)
			if r := run.wait(); signal == os.Interrupt {
				r.want(130, cause)
			}
			follower.wait().want(0, "so far")
			c.tryDefer("bus/default", "FR-2").want(4, cause)
			c.run("down").want(0, map[string]string{"interrupted": "nothing to remove", "abandoned": "process"}[cause])
			if left, _ := os.ReadDir(filepath.Join(c.dir, ".confrun", "scratch")); len(left) > 0 {
				t.Fatalf("scratch folders are left: %v", left)
			}
		})
	}
}

func TestAnotherRunsOpenAttemptDoesNotSpoilThisOne(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "touch acts/first; until [ -f acts/hung ]; do sleep 0.05; done", "hang")
	short := c.start("exec", "--class", "delay")
	c.awaitAct("first")
	long := c.start("exec", "--class", "delay")
	short.wait().want(0)
	long.signal(os.Interrupt)
	long.wait().want(130)
}

func TestRunThatCannotKeepItsRecordsIsNoResult(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("exec").want(0)
	c.act("Delay", "mv .confrun/attempts .confrun/moved; touch .confrun/attempts")
	c.run("exec", "--class", "delay").want(3, "cannot store").without("passed")
	if err := os.Remove(filepath.Join(c.dir, ".confrun", "attempts")); err != nil {
		t.Fatal(err)
	}

	c.run("exec", "--class", "requeue").want(0)
	if err := os.RemoveAll(filepath.Join(c.dir, ".confrun", "logs")); err != nil {
		t.Fatal(err)
	}
	c.write(map[string]string{".confrun/logs": "in the way"})
	c.run("exec", "--class", "requeue").want(3, "not a directory").without("passed")
}

func TestOldLogsArePruned(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("exec", "--class", "delay", "--repeat", "12").want(0)
	c.run("logs", delayUnit, "--attempt", "1").want(0)
	c.run("exec", "--class", "delay").want(0)
	c.run("logs", delayUnit, "--attempt", "3").want(3, "newest attempts keep")
	c.run("logs", delayUnit, "--attempt", "4").want(0)
}

func TestEmbeddedStacksStandInOnlyOutsideCI(t *testing.T) {
	c := newScripted(t, strings.Replace(scriptedConfig, "    runner:", "    stack: broker\n    embedded: local\n    runner:", 1)+`  other:
    stack: broker
    runner: command
    command: [./suite.sh, "{{results}}", "{{patterns}}"]
    name: "{{test}}"
stacks:
  broker: {compose: [compose.yaml]}
  local: {process: [sleep, "600"]}
`)
	c.write(map[string]string{"compose.yaml": "services: {broker: {image: confrun-local/redis}}\n"})
	c.env = []string{"DOCKER_HOST=unix://" + filepath.Join(c.dir, "none.sock")}

	if r := c.run("exec", "--embedded", "--format", "json").want(0, "left out", "no embedded stack: other\n"); len(r.units()) != 2 {
		t.Fatalf("want two units in %v", r)
	}
	c.run("exec", "other", "--embedded").want(2)
	r := c.run("exec", "--format", "json").want(3, "embedded stacks are used")
	r.wantUnit(delayUnit, "passed", "")
	r.wantUnit("other/default/delay", "inconclusive", "stack-failed")
	c.env = append(c.env, "CI=true")
	c.run("exec", "bus", "--format", "json").want(3).wantUnit(delayUnit, "inconclusive", "stack-failed")
}

func TestCompletionKnowsThePlan(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("__complete", "exec", "").want(0, "bus\n")
	c.run("__complete", "exec", "--class", "").want(0, "delay\n", "requeue\n")
	c.run("__complete", "logs", "").want(0, delayUnit)
}

func TestPageWorksBeforeAnyRunAndKeepsTextAsText(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("report", "--html", "page.html").want(0)
	if page := c.read("page.html"); !strings.Contains(page, "never run") {
		t.Fatalf("got\n%s", page)
	}
	c.act("Delay", `fail '&lt;script&gt;alert(1)&lt;/script&gt;'`)
	c.run("exec").want(1, "<script>")
	c.run("report", "--html", "page.html").want(0)
	c.tryDefer("bus/default", "FR-2").want(0)
	c.run("report", "--html", "page.html").want(0)
	page := c.read("page.html")
	for _, want := range []string{"&lt;script&gt;alert(1)", "Deferred", "no way to schedule", "The run of", requeueUnit} {
		if !strings.Contains(page, want) || strings.Contains(page, "<script") {
			t.Fatalf("want %q, and no script, in\n%s", want, page)
		}
	}
}

func TestDiallingAPortThatIsolationMovedIsNoGrounds(t *testing.T) {
	testenv.NeedDocker(t, "confrun-local/redis")
	c := newScripted(t, onStack("{compose: [compose.yaml], isolate: true, ready: [{probe: redis, service: broker}]}"))
	c.write(map[string]string{"compose.yaml": `services: {broker: {image: confrun-local/redis, ports: ["127.0.0.1:16871:6379"]}}`})
	c.act("Delay", "fail 'dial tcp 127.0.0.1:16871: connection refused'")
	c.act("Nack", "fail 'dial tcp 127.0.0.1:16999: connection refused'")
	r := c.run("exec", "--format", "json").want(3, "isolation moved that port")
	r.wantUnit(delayUnit, "inconclusive", "control-failed")
	r.wantUnit(requeueUnit, "inconclusive", "refused")

	c.write(map[string]string{"confrun.yaml": strings.Replace(c.read("confrun.yaml"), "isolate: true", "isolate: true, env: {URL: 'localhost:16871'}", 1)})
	c.run("exec", "--format", "json").want(3, "URL names localhost:16871").wantUnit(requeueUnit, "inconclusive", "stack-failed")
}
