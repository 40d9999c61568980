package e2e

import (
	"strings"
	"syscall"
	"testing"
)

const freezesItsBroker = `docker kill -s STOP "$BROKER"; sleep 6; docker kill -s CONT "$BROKER"; `

func TestAnOutageVoidsOnlyTheFailuresThatItMayExplain(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		script string
		code   int
	}{
		"a failure":           {freezesItsBroker + "false", 3},
		"a pass":              {freezesItsBroker + "true", 0},
		"a declared outage":   {freezesItsBroker + "false", 1},
		"a slow honest error": {"sleep 4; false", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := stacksCheckout(t, stacksReady, test.script, stacksRedis(stacksPort))
			if name == "a declared outage" {
				stacksExpectRestarts(c)
			}
			if r := c.run("exec", "--retries", "0", "--format", "json").want(test.code); test.code == 3 {
				stacksNoResult(c, r, 3, "broker-lost", "stopped answering for a while")
			}
		})
	}
}

func TestASkipOnADeadBrokerIsNoResult(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, "ready: [{probe: tcp, service: redis, port: 6379}]", "ask SHUTDOWN NOSAVE; false",
		stacksRedis(stacksPort+`, entrypoint: [sh, -c, "redis-server --protected-mode no & exec sleep 600"]`))
	c.write(map[string]string{"suite/run.sh": strings.Replace(stacksSuite, "code=1 failure='<failure", "code=0 failure='<skipped", 1)})
	stacksNoResult(c, c.run("exec", "--retries", "0", "--format", "json"), 3, "broker-lost", "stopped answering")
}

func TestAFailureOnAStackThatNothingAsksIsNoResult(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, "ready-timeout: 1m", `[ -n "$PASS" ]`, stacksRedis(`ports: ["127.0.0.1::7000"], entrypoint: [sleep, "600"]`))
	c.write(map[string]string{"confrun.yaml": strings.Replace(c.read("confrun.yaml"), "6379", "7000", 1)})
	stacksNoResult(c, c.run("exec", "--format", "json"), 3, "unprobed", "give it a probe")
	c.env = append(c.env, "PASS=1")
	c.run("exec").want(0)
}

func TestAStackIsNotLostBecauseConfrunWasStopped(t *testing.T) {
	t.Parallel()
	// The broker is stopped first, so that a question is under way when confrun stops.
	c := stacksCheckout(t, stacksReady, `docker kill -s STOP "$BROKER"; sleep 0.7; `+waitsForGo+`; sleep 1`, stacksRedis(stacksPort))
	run := c.start("exec", "--retries", "0")
	stacksAwaitBegun(c)
	run.signal(syscall.SIGSTOP)
	c.shell(`sleep 12; docker kill -s CONT $(docker ps -q --filter label=confrun.root="$PWD"); echo >go`)
	run.signal(syscall.SIGCONT)
	run.wait().want(0)
}
