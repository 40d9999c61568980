package e2e

import (
	"strings"
	"testing"
)

const configSample = `version: 1
classes:
  requeue:
    behaviours:
      FR-22: {test: Requeue}
  delay:
    behaviours:
      FR-2: {test: RequeueWithDelay, bound: 30s}
transports:
  kafka:
    runner: go
    name: "TestKafka/{{test}}"
`

func TestConfigFaultsAreExitTwoWithTheirLine(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, nil)
	for _, fault := range []struct{ old, wrong, want string }{
		{"runner: go", "runer: go", `confrun.yaml:11: unknown key "runer" in transport "kafka"; did you mean "runner"?`},
		{"runner: go", "runner: rspec", `confrun.yaml:11: unknown runner "rspec"; the choices are go, dotnet,`},
		{"FR-2:", "FR-22:", `confrun.yaml:8: behaviour "FR-22" is in two classes, requeue (line 5) and delay`},
		{"{test: Requeue}", "{test: Requeue*}", "confrun.yaml:8: behaviour FR-22 (line 5) and behaviour FR-2 could match the same test"},
		{"version: 1", "version: 2", "confrun.yaml:1: this config is version 2"},
		{"    runner", "\trunner", "confrun.yaml:11: this is not valid YAML"},
	} {
		c.write(map[string]string{"confrun.yaml": strings.Replace(configSample, fault.old, fault.wrong, 1)})
		for _, command := range []string{"plan", "exec"} {
			if r := c.run(command).want(2, fault.want, " | "); r.stdout != "" {
				t.Errorf("want the fault on stderr alone from %v", r)
			}
		}
	}
}

func TestConfigSelectionThatMatchesNothingIsExitTwo(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"confrun.yaml": configSample})
	c.run("plan", "KAFKA", "--class", "Delay").want(0, "kafka/default/delay").without("kafka/default/requeue")
	c.run("plan", "kafak").want(2, `unknown transport "kafak"; did you mean "kafka"?`)
	c.run("exec", "--class", "reject").want(2, "the choices are requeue, delay")
	c.run("plan", "--class", "delay", "--behaviour", "FR-22").want(2, "selects nothing together with class delay")
}

func TestConfigIsFoundAboveOrNamed(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"a/b/x": ""})
	c.run("plan").want(2, "there is no confrun.yaml", "confrun init")
	c.write(map[string]string{"confrun.yaml": configSample, "a/other.yaml": strings.Replace(configSample, "kafka:", "nats:", 1)})
	c.dir += "/a/b"
	c.run("plan").want(0, "kafka/default/delay")
	c.run("plan", "--config", "../other.yaml").want(0, "nats/default/delay")
	c.run("plan", "--config", "missing.yaml").want(2, "missing.yaml")
}

func TestConfigWithABudgetTooShortToFailIsWarnedOf(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"confrun.yaml": configSample + "timeout: 20s\n"})
	if r := c.run("plan", "--format", "json").want(0); len(r.units()) != 2 || !strings.Contains(r.stderr, "kafka/default/delay has a budget of 20s") {
		t.Errorf("want a warning beside the plan from %v", r)
	}
}
