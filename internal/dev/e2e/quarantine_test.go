package e2e

import (
	"strings"
	"testing"
)

// newWithRest has a suite that ignores the filter, and runs the tests that acts/all names.
func newWithRest(t *testing.T, more, tests string) *checkout {
	t.Helper()
	c := newScripted(t, strings.Replace(scriptedConfig, `[./suite.sh, "{{results}}", "{{patterns}}"]`,
		`[sh, -c, './suite.sh "$0" ${CONFRUN_PATTERNS:-$(cat acts/all)}', "{{results}}"]`+"\n    rest: true", 1)+more)
	c.write(map[string]string{"acts/all": tests})
	return c
}

func TestAQuarantineExcusesOnlyItsOwnTestsFailures(t *testing.T) {
	c := newWithRest(t, "    quarantine: [{test: Metrics*, issue: 412, reason: needs a newer broker}]\n", "Parses MetricsArrive")
	rest := func(flags ...string) result {
		return c.run(append([]string{"exec", "--class", "rest", "--retries", "0"}, flags...)...)
	}
	c.act("MetricsArrive", "fail")
	rest("--strict").want(0, "quarantined (#412, needs a newer broker), and failed: MetricsArrive")
	c.act("MetricsArrive", "pass")
	rest().want(0, "and passed: MetricsArrive")
	rest("--strict").want(1, "and passed: MetricsArrive")
	c.run("merge", t.TempDir(), "--class", "rest", "--strict").want(1)

	c.write(map[string]string{"acts/all": "Parses"})
	rest("--strict").want(1, "no test matches Metrics*")

	c.write(map[string]string{"acts/all": "Parses MetricsArrive"})
	c.act("MetricsArrive", `body='<failure type="test timeout"/>'; code=1`)
	rest().want(3, "timed-out")
	c.act("MetricsArrive", "fail 'too late'; code=127")
	rest().want(3, "cannot run a command")
	c.act("MetricsArrive", "fail")
	c.act("Parses", "fail 'bad header'")
	rest().want(1, "Parses: bad header", "and failed: MetricsArrive")
}

func TestAQuarantineThatCouldTouchABehaviourIsRefused(t *testing.T) {
	c := newWithRest(t, "", "")
	config := c.read("confrun.yaml")
	for entry, says := range map[string]string{
		"{test: 'Re*', issue: 1, reason: r}":       "could take Requeue, the test of FR-22",
		"{test: Delay.row, issue: 1, reason: r}":   "could take Delay",
		"{test: Parses, reason: r}":                "issue",
		"{test: Parses, issue: 1}":                 "reason",
		"{test: Parses, issue: later, reason: r}":  "issue",
		"{test: Parses, issue: 1, reason: r, x: }": "unknown key",
	} {
		c.write(map[string]string{"confrun.yaml": config + "    quarantine: [" + entry + "]\n"})
		c.run("plan").want(2, "confrun.yaml:", says)
	}
	c.write(map[string]string{"confrun.yaml": scriptedConfig + "    quarantine: [{test: Parses, issue: 1, reason: r}]\n"})
	c.run("plan").want(2, "rest: true")
}

func TestARetryIsNamedInARestUnitAndFlakyInABehaviour(t *testing.T) {
	c := newWithRest(t, "", "Parses Encodes")
	const retried = `body='<flakyFailure message="too early"/>'`
	c.act("Encodes", strings.Replace(retried, "too early", "connection refused", 1))
	c.run("exec").want(0, "flaky, and passed on a retry that the project asks for: Encodes")
	c.run("exec", "--strict").want(1, "Encodes")
	c.act("Delay", retried)
	c.run("exec").want(1, "flaky          bus/default/delay")
}

func TestAQuarantinedSubtestDoesNotHideItsParentsError(t *testing.T) {
	t.Parallel()
	const suite = "package x\nimport \"testing\"\nfunc TestStore(t *testing.T) {\nt.Run(\"known\", func(t *testing.T) { t.Fatal(\"known\") })\n"
	c := newCheckout(t, map[string]string{
		"confrun.yaml": "{version: 1, transports: {core: {runner: go, rest: true, quarantine: [{test: TestStore/known, issue: 1, reason: r}]}}}",
		"go.mod":       "module x\n", "a_test.go": suite + "}",
	})
	c.run("exec").want(0, "and failed: TestStore/known")
	c.write(map[string]string{"a_test.go": suite + "t.Error(\"3 messages are left\") }"})
	if r := c.run("exec"); r.code == 0 || !strings.Contains(r.stdout, "TestStore") {
		t.Errorf("got %v", r)
	}
}
