//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

const goTrapsSuite = "runners/internal/gotest/testdata/misbehaving"

// goTrap is one way in which go test misleads, as a unit with the behaviours A and B.
type goTrap struct {
	unit       string // transport/configuration
	test, main string // the suite's test, and what its TestMain does
	outcome    string
	cause      string
	a, b       string // findings; "" for unproven
	says       string // in the unit's entry
}

// The transport "hangs" has a short budget, and "alarm" has a -timeout in its args.
var goTraps = []goTrap{
	{unit: "plain/Passes", test: "TestPass", outcome: "passed", a: "passed", b: "passed"},
	{unit: "plain/GivesUpPolling", test: "TestFail", outcome: "failed", a: "failed", b: "passed", says: "timeout: nothing arrived"},

	{unit: "hangs/InATest", test: "TestHang", cause: "timed-out", says: "TestHang/A"},
	{unit: "alarm/TimeoutFires", test: "TestHang", cause: "timed-out", says: "TestHang/A"},
	{unit: "plain/SetsItsOwnAlarm", test: "TestHang", main: "alarm", cause: "timed-out", says: "TestHang/A"},
	{unit: "hangs/InTestMain", test: "TestPass", main: "hang", cause: "timed-out"},
	{unit: "hangs/TrapsTheSignal", test: "TestPass", main: "trap", cause: "timed-out"},
	{unit: "hangs/UsesDeadline", test: "TestDeadline", cause: "timed-out"},
	{unit: "alarm/UsesDeadline", test: "TestDeadline", cause: "timed-out"},

	{unit: "plain/PrintsFakes", test: "TestFakes", outcome: "passed", a: "passed", b: "passed"},
	{unit: "plain/PrintsFakesAndFails", test: "TestFakesThenFail", outcome: "failed", a: "failed", b: "passed", says: "the real error"},
	{unit: "plain/PrintsFakesAndExits", test: "TestFakesThenExit", cause: "crashed"},

	{unit: "plain/MatchesNothing", test: "TestNothing", cause: "unproven"},
	{unit: "plain/MatchesOnlyAParent", test: "TestOnlyParent", cause: "unproven"},
	{unit: "plain/AllSkip", test: "TestSkips", cause: "unproven", says: "not supported"},

	{unit: "plain/TestMainExitsEarly", test: "TestPass", main: "exit", cause: "crashed"},
	{unit: "plain/SyscallExit", test: "TestExit", cause: "crashed"},
	{unit: "plain/Panics", test: "TestPanic", cause: "crashed", says: "out of cheese"},

	{unit: "plain/CleanupFails", test: "TestCleanup", cause: "inconsistent", says: "cannot delete the topic"},
	{unit: "plain/HidesItsExitCode", test: "TestFail", main: "hide", cause: "inconsistent"},
	{unit: "plain/TeardownFails", test: "TestPass", main: "teardown", cause: "inconsistent"},

	{unit: "plain/ChildKeepsStdout", test: "TestChildKeepsStdout", outcome: "passed", a: "passed", b: "passed"},
	{unit: "plain/ChildWritesToDevStderr", test: "TestReopensStderr", outcome: "passed", a: "passed", b: "passed"},
	{unit: "plain/NotCached", test: "TestSwitch", outcome: "passed", a: "passed", b: "passed"},
}

func goTrapsConfig() string {
	config := "version: 1\nclasses:\n  all:\n    behaviours: {A: {test: A}, B: {test: B}}\ntransports:\n"
	for _, transport := range [][2]string{{"hangs", "timeout: 4s"}, {"alarm", "args: [-timeout, 4s]"}, {"plain", "timeout: 5m"}} {
		config += fmt.Sprintf("  %s:\n    runner: go\n    dir: %s\n    %s\n    configurations:\n", transport[0], goTrapsSuite, transport[1])
		for _, trap := range goTraps {
			if configuration, its := strings.CutPrefix(trap.unit, transport[0]+"/"); its {
				config += fmt.Sprintf("      %s: {name: '%s/{{test}}', env: {MAIN: '%s'}}\n", configuration, trap.test, trap.main)
			}
		}
	}
	return config
}

func TestGoTraps(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"confrun.yaml": goTrapsConfig()})
	c.copyIn(goTrapsSuite)
	// Were these obeyed, B would never run.
	c.env = []string{"GOFLAGS=" + os.Getenv("GOFLAGS") + " -skip=/B -failfast"}
	all := c.run("exec", "--retries", "0", "--jobs", "32", "--format", "json").want(1)

	for _, trap := range goTraps {
		t.Run(trap.unit, func(t *testing.T) { trap.check(t, all) })
	}

	t.Run("a timeout is no ground for deferral", func(*testing.T) {
		c.tryDefer("alarm/UsesDeadline", "A").want(4, "timed-out")
		c.tryDefer("hangs/TrapsTheSignal", "A").want(4, "timed-out")
	})
	t.Run("the child that kept stdout is ended", func(t *testing.T) {
		child := regexp.MustCompile(`child (\d+)`).FindStringSubmatch(c.run("logs", "plain/ChildKeepsStdout/all").want(0).stdout)
		if child == nil {
			t.Fatal("the log names no child")
		}
		// Only Linux shows this without a tool, and a zombie there has no command line.
		if command, _ := os.ReadFile("/proc/" + child[1] + "/cmdline"); strings.HasPrefix(string(command), "sleep") {
			t.Errorf("process %s is still running", child[1])
		}
	})
	t.Run("a pass is not cached", func(t *testing.T) {
		c.env = append(c.env, "SWITCH=off")
		again := c.run("exec", "--unit", "plain/NotCached/all", "--retries", "0", "--format", "json").want(1)
		if got := again.unit("plain/NotCached/all").Tests; got.Failed != 1 {
			t.Errorf("the second run reported %+v", got)
		}
	})
}

func (trap goTrap) check(t *testing.T, all result) {
	id := trap.unit + "/all"
	unit := all.unit(id)
	got := [...]string{unit.Outcome, unit.Cause, unit.Behaviours["A"], unit.Behaviours["B"]}
	want := [...]string{cmp.Or(trap.outcome, "inconclusive"), trap.cause, cmp.Or(trap.a, "unproven"), cmp.Or(trap.b, "unproven")}
	if got != want {
		t.Errorf("got %q, want %q: %s", got, want, unit.Detail)
	}
	var document struct{ Units []json.RawMessage }
	if err := json.Unmarshal([]byte(all.stdout), &document); err != nil {
		t.Fatal(err)
	}
	for _, entry := range document.Units {
		if strings.Contains(string(entry), `"`+id+`"`) && !strings.Contains(string(entry), trap.says) {
			t.Errorf("want %q in %s", trap.says, entry)
		}
	}
}
