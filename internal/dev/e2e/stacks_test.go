package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const (
	stacksUnit  = "redis/default/basic"
	stacksReady = "ready: [{probe: redis, service: redis}]"
	stacksPort  = `ports: ["127.0.0.1::6379"]`
	// The suite's one test passes if its script, test.sh, exits 0.
	stacksSuite = `#!/bin/bash
ask() { exec 3<>"/dev/tcp/${ADDRESS%:*}/${ADDRESS#*:}" && printf '%s\r\n' "$*" >&3 && read -r answer <&3 && echo "$answer"; }
if (. ./test.sh); then code=0; else code=1 failure='<failure message="no answer"/>'; fi
echo "<testsuite><testcase name=\"Ping\">$failure</testcase></testsuite>" > "$1/results.xml"
exit $code
`
)

// stacksCheckout runs a script against a stack, and checks at the end that nothing is left. The
// script's $SIGNS is a folder for the files that git ignores here.
func stacksCheckout(t *testing.T, stack, script string, files map[string]string) *checkout {
	t.Helper()
	testenv.NeedDocker(t, "confrun-local/redis")
	c := newCheckout(t, map[string]string{"suite/run.sh": stacksSuite, "suite/test.sh": script, "confrun.yaml": `version: 1
classes: {basic: {behaviours: {FR-1: {test: Ping}}}}
transports:
  redis: {stack: redis, runner: command, dir: suite, command: [./run.sh, "{{results}}"], name: "{{test}}"}
stacks:
  redis: {compose: [compose.yaml], env: {ADDRESS: '{{address "redis" 6379}}', BROKER: '{{container "redis"}}'}, ` + stack + "}\n"})
	c.write(map[string]string{".gitignore": "/begun\n/go\n/runs\n/pid\n/s\n"})
	c.write(files)
	c.env = append(c.env, "SIGNS="+c.dir)
	t.Cleanup(func() {
		if left := stacksLeft(c); len(left) > 0 {
			t.Errorf("left %v", left)
			down := exec.CommandContext(context.Background(), confrunBinary, "down")
			down.Dir = c.dir
			_ = down.Run()
		}
	})
	return c
}

func stacksRedis(keys string) map[string]string {
	return map[string]string{"compose.yaml": "services:\n  redis: {image: confrun-local/redis, " + keys + "}\n"}
}

func stacksDocker(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(context.Background(), "docker", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("docker %v: %v\n%s", args, err, out)
	}
	return strings.Fields(string(out))
}

func stacksLeft(c *checkout) (left []string) {
	for _, list := range [][]string{{"ps", "-a"}, {"network", "ls"}, {"volume", "ls"}} {
		left = append(left, stacksDocker(c.t, append(list, "-q", "--filter", "label=confrun.root="+c.dir)...)...)
	}
	return left
}

// stacksFreePort stays below the ports that outgoing connections, confrun and other tests choose.
func stacksFreePort(t *testing.T) net.Listener {
	t.Helper()
	for {
		var random [2]byte
		_, _ = rand.Read(random[:])
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 7000+int(random[0])*8+int(random[1])%8)); err == nil {
			t.Cleanup(func() { listener.Close() })
			return listener
		}
	}
}

func stacksAwaitBegun(c *checkout) {
	c.t.Helper()
	eventually(c.t, "it has begun", func() bool { return c.read("begun") != "" })
}

// stacksNoResult checks the cause, the message, and that the attempt gives no grounds.
func stacksNoResult(c *checkout, r result, code int, cause string, texts ...string) {
	c.t.Helper()
	if unit := r.want(code, texts...).unit(stacksUnit); unit.Outcome != "inconclusive" || unit.Cause != cause {
		c.t.Fatalf("want the cause %s from %v", cause, r)
	}
	c.tryDefer("redis/default", "FR-1").want(4, cause)
}

func TestAnAwkwardComposeFileRunsUnderBothVersions(t *testing.T) {
	t.Parallel()
	for _, compose := range []string{"docker compose", "docker-compose"} {
		t.Run(compose, func(t *testing.T) {
			t.Parallel()
			testenv.NeedTool(t, strings.Fields(compose)[0])
			port, name := stacksFreePort(t), "test"+strings.ToLower(rand.Text()[:10])
			port.Close()
			c := stacksCheckout(t, stacksReady+`, services: [redis], jobs: [seed], profiles: [setup],
    after-start: [{restart: redis}, {run: [sh, -c, 'redis-cli incrby seeded $STEP'], service: redis}]`,
				`[ "$ADDRESS" = `+port.Addr().String()+` ] && ask INCR seeded | grep ^:43 && docker exec `+name+` test -e /built`,
				map[string]string{
					".env":             "PUBLISHED=" + port.Addr().String() + "\nNAME=" + name + "\n",
					"image/built":      "",
					"override.yaml":    "version: '3.8'\nservices: {redis: {environment: {STEP: 2}}}\n",
					"image/Dockerfile": "FROM confrun-local/redis\nCOPY built /\n",
					"compose.yaml": `version: "3.8"
services:
  redis:
    build: image
    container_name: ${NAME}
    ports: ["${PUBLISHED}:6379"]
    volumes: ["data:/data"]
    environment: {STEP: 1}
  seed:
    image: confrun-local/redis
    profiles: [setup]
    command: sh -c 'until redis-cli -h redis set seeded 40; do sleep 0.1; done; redis-cli -h redis save'
  heavy: {image: confrun-local/absent, pull_policy: never}
volumes:
  data:
`})
			c.write(map[string]string{"confrun.yaml": strings.Replace(c.read("confrun.yaml"), "compose.yaml", "compose.yaml, override.yaml", 1)})
			c.env = append(c.env, "CONFRUN_COMPOSE="+compose)
			defer func() { c.run("down").want(0, "image confrun-redis-") }()
			c.run("exec", "--retries", "0").want(0)
			if left := stacksLeft(c); len(left) > 0 {
				t.Errorf("exec left %v", left)
			}
		})
	}
}

func TestAStackThatFailsIsNoResult(t *testing.T) {
	t.Parallel()
	const (
		smallMemory = ", mem_limit: 32m, memswap_limit: 32m"
		hoard       = `ask "EVAL \"for i = 1, 400 do redis.call('set', i, string.rep('x', 1000000)) end\" 0"`
	)
	taken := stacksFreePort(t).Addr().(*net.TCPAddr)
	for name, test := range map[string]struct {
		stack, script, cause, says string
		files                      map[string]string
	}{
		"no engine": {stacksReady, "false", "stack-failed", "no Docker engine answers", stacksRedis(stacksPort)},
		"missing image": {stacksReady, "false", "stack-failed", "the image confrun-local/absent of service redis is missing",
			map[string]string{"compose.yaml": "services: {redis: {image: confrun-local/absent, pull_policy: never}}"}},
		"taken port": {stacksReady, "false", "stack-failed", fmt.Sprintf("port %d is taken by another program", taken.Port),
			stacksRedis(`ports: ["` + taken.String() + `:6379"]`)},
		"failing job": {stacksReady + ", jobs: [seed]", "false", "stack-failed", "job seed exited with code 3",
			stacksRedis(stacksPort + "}\n  seed: {image: confrun-local/redis, command: [sh, -c, 'exit 3']")},
		"killed broker": {stacksReady, `docker kill "$BROKER"; ask PING`, "broker-lost", "service redis exited with code 137", stacksRedis(stacksPort)},
		"dead behind a wrapper": {"ready: [{probe: tcp, service: redis, port: 6379}]", "ask SHUTDOWN NOSAVE", "broker-lost", "stopped answering",
			stacksRedis(stacksPort + `, entrypoint: [sh, -c, "redis-server --protected-mode no & exec sleep 600"]`)},
		"no memory":                             {stacksReady, hoard, "broker-lost", "ran out of memory", stacksRedis(stacksPort + smallMemory)},
		"no memory where restarts are expected": {stacksReady, hoard, "broker-lost", "ran out of memory", stacksRedis(stacksPort + smallMemory)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := stacksCheckout(t, test.stack, test.script, test.files)
			switch name {
			case "no engine":
				c.env = append(c.env, "DOCKER_HOST=unix://"+filepath.Join(c.dir, "none"))
			case "no memory where restarts are expected":
				stacksExpectRestarts(c)
			}
			stacksNoResult(c, c.run("exec", "--retries", "0", "--format", "json"), 3, test.cause, test.says)
		})
	}
}

func stacksExpectRestarts(c *checkout) {
	c.write(map[string]string{"confrun.yaml": strings.Replace(c.read("confrun.yaml"), "{basic: {", "{basic: {restarts-broker: true, ", 1)})
}

func TestADeclaredRestartIsNoLoss(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, stacksReady, `docker restart -t 0 "$BROKER"`, stacksRedis(stacksPort))
	stacksExpectRestarts(c)
	c.run("exec", "--retries", "0").want(0)
}

func TestASecretOfTheComposeFilesStaysOutOfTheEvidence(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, stacksReady+", secrets: [PIN]", "false", stacksRedis(stacksPort))
	c.write(map[string]string{".env": "PIN=no answer\n"}) // the suite's one error
	c.run("exec").want(1, "***").without("no answer")
	c.tryDefer("redis/default", "FR-1").want(0)
	if evidence := c.read(ledgerEvidence); strings.Contains(evidence, "no answer") {
		t.Fatalf("got\n%s", evidence)
	}
}

func TestAWrongAdvertisedListenerIsNamed(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t, "confrun-local/kafka")
	recipe, err := os.ReadFile(filepath.Join(testenv.Root(), "compose", "stacks", "kafka.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	elsewhere := stacksFreePort(t).Addr().String()
	file := strings.NewReplacer("HOST://127.0.0.1:19092", "HOST://"+elsewhere, "127.0.0.1:19092:", "127.0.0.1::").Replace(string(recipe))
	c := stacksCheckout(t, "ready: [{probe: kafka, service: kafka}], ready-timeout: 9m", "false", map[string]string{"compose.yaml": file})
	c.write(map[string]string{"confrun.yaml": strings.NewReplacer(`"redis" 6379`, `"kafka" 9092`, `"redis"`, `"kafka"`).Replace(c.read("confrun.yaml"))})
	c.env = append(c.env, "KAFKA_IMAGE=confrun-local/kafka")
	r := c.run("exec", "--retries", "0", "--format", "json").without("not ready within")
	stacksNoResult(c, r, 3, "stack-failed", "Kafka advertises "+elsewhere)
}

func TestCtrlCAtEachPhaseLeavesNothing(t *testing.T) {
	t.Parallel()
	const hang = `[sh, -c, 'echo $$ > "$SIGNS/begun"; exec sleep 600']`
	for name, test := range map[string]struct{ stack, script string }{
		"requires":  {"requires: {command: " + hang + ", timeout: 9m}", "false"},
		"up":        {"ready: [{probe: log, service: redis, line: never}], ready-timeout: 9m", "false"},
		"readiness": {"ready: [{probe: command, command: " + hang + "}], ready-timeout: 9m", "false"},
		"step":      {stacksReady + ", after-start: [{run: " + hang + "}], ready-timeout: 9m", "false"},
		"tests":     {stacksReady, `echo $BASHPID > "$SIGNS/begun"; exec sleep 600`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := stacksCheckout(t, test.stack, test.script, stacksRedis(stacksPort+`, volumes: ["data:/data"]}`+"\nvolumes: {data: {}"))
			run := c.start("exec", "--format", "json")
			if name == "up" {
				eventually(t, "Compose is at work", func() bool { return len(stacksLeft(c)) > 0 })
			} else {
				stacksAwaitBegun(c)
			}
			run.signal(os.Interrupt)
			stacksNoResult(c, run.wait(), 130, "interrupted")
			if name != "up" && stacksAlive(c.read("begun")) {
				t.Error("its process is still running")
			}
		})
	}
}

func stacksAlive(pid string) bool {
	state, _ := exec.CommandContext(context.Background(), "ps", "-o", "stat=", "-p", strings.TrimSpace(pid)).Output()
	return len(state) > 0 && state[0] != 'Z'
}

func TestWhatAKilledConfrunLeftIsRemoved(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"down", "exec"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			c := stacksCheckout(t, stacksReady, `[ -e "$SIGNS/begun" ] || { echo $BASHPID > "$SIGNS/begun"; exec sleep 600; }`, stacksRedis(stacksPort))
			run := c.start("exec")
			stacksAwaitBegun(c)
			run.signal(syscall.SIGKILL)
			run.wait()
			if len(stacksLeft(c)) == 0 || !stacksAlive(c.read("begun")) {
				t.Fatal("there is nothing to remove")
			}
			c.tryDefer("redis/default", "FR-1").want(4, "abandoned")
			c.run(by).want(0, "stack redis")
			if stacksAlive(c.read("begun")) {
				t.Error("the test's process is still running")
			}
		})
	}
}

func TestAShortRunAndALongOneBothPass(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, stacksReady, `ask INCR runs | grep ^:1 || exit
if [ -n "$LONG" ]; then echo > "$SIGNS/begun"; until [ -e "$SIGNS/go" ]; do sleep 0.05; done; fi
ask INCR runs | grep ^:2`, stacksRedis(stacksPort))
	short := c.env
	c.env = append(c.env, "LONG=1")
	long := c.start("exec", "--retries", "0")
	stacksAwaitBegun(c)
	c.env = short
	c.run("exec", "--retries", "0").want(0)
	c.run("down").want(0).without("stack redis")
	c.write(map[string]string{"go": ""})
	long.wait().want(0)
}

func TestAKeptStackServesTheNextRunUntilDown(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, stacksReady, `ask INCR runs > "$SIGNS/runs"`, stacksRedis(stacksPort))
	c.run("exec", "--keep").want(0)
	c.run("exec", "--keep").want(0)
	if runs := strings.TrimSpace(c.read("runs")); runs != ":2" {
		t.Errorf("the broker saw %s runs", runs)
	}
	if err := os.RemoveAll(filepath.Join(c.dir, ".confrun")); err != nil {
		t.Fatal(err)
	}
	c.run("down").want(0, "stack redis")
}
