package compose

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// afterFailure gives what the scheduler asks of a watch whose tests have failed.
func afterFailure(w *Watch) (loss, outage string) {
	w.End("")
	return w.Confirm(), w.Outage(false)
}

// wantOutage ends an attempt whose stack is back.
func wantOutage(t *testing.T, w *Watch, says string) {
	t.Helper()
	loss, outage := afterFailure(w)
	equal(t, loss, "")
	contains(t, outage, says)
}

// freeze stops a broker until the watcher has noticed.
func freeze(t *testing.T, s *Stack, signal func(syscall.Signal)) {
	t.Helper()
	before := s.latestOutage.Load()
	signal(syscall.SIGSTOP)
	defer signal(syscall.SIGCONT)
	for began := time.Now(); s.latestOutage.Load() == before; time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("the freeze goes unseen")
		}
	}
}

func signalContainer(t *testing.T, s *Stack, service string) func(syscall.Signal) {
	return func(signal syscall.Signal) {
		name := map[syscall.Signal]string{syscall.SIGSTOP: "STOP", syscall.SIGCONT: "CONT"}[signal]
		docker(t, "kill", "--signal", name, value(t, s, `{{container "`+service+`"}}`))
	}
}

// unknownBroker is a Redis that nothing gives away.
const unknownBroker = `ports: ["127.0.0.1::7000", "127.0.0.1::7001"], command: [--port, "7000", --protected-mode, "no"]`

func TestAFrozenContainerIsAnOutageWhateverAsksIt(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ service, ready string }{
		"its protocol": {anyPort, `ready: [{probe: redis, service: redis}]`},
		"a guess":      {anyPort, ``},
		"tcp":          {unknownBroker, `ready: [{probe: tcp, service: redis, port: 7000}]`},
		"healthcheck":  {unknownBroker + `, healthcheck: {test: redis-cli -p 7000 ping, interval: 1h}`, ``},
		"command":      {unknownBroker, `ready: [{probe: command, command: [docker, exec, '{{container "redis"}}', redis-cli, -p, "7000", ping]}]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(test.service))
			s := p.start(p.host(Options{}), p.spec("compose: [compose.yaml], "+test.ready))
			w := watch(t, s)
			freeze(t, s, signalContainer(t, s, "redis"))
			wantOutage(t, w, "for a while")
			equal(t, w.Unprobed()+w.Outage(true), "")
		})
	}
}

func TestAFrozenProcessIsAnOutageOfEachAttemptThatMeetsIt(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for probes to give up")
	}
	t.Parallel()
	p := newProject(t, nil)
	own := p.start(p.host(Options{}), p.spec(pongProcess+pongProbe))
	own.copy.Locks.Release() // or the other view of it would wait for its port
	running := p.start(p.host(Options{}), p.namedSpec("running", `ready: [{probe: redis, address: "`+value(t, own, `{{address "redis" 6379}}`)+`"}]`))
	running.copy.Locks.Release()
	byURL := p.start(p.host(Options{}), p.namedSpec("named", `env: {URL: "redis://`+value(t, own, `{{address "redis" 6379}}`)+`/0"}`))
	for _, s := range []*Stack{own, running, byURL, own} {
		w := watch(t, s)
		freeze(t, s, func(signal syscall.Signal) { must(t, syscall.Kill(own.copy.Record.Process.PID, signal)) })
		wantOutage(t, w, "stopped answering for a while")
	}
}

func TestAProcessWithOnlyALogProbeIsStillSeenToFreeze(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	s := p.start(p.host(Options{}), p.spec(`process: [sh, -c, "echo up; exec sleep 600"], ready: [{probe: log, line: up}]`))
	w := watch(t, s)
	equal(t, w.Unprobed(), "")
	freeze(t, s, func(signal syscall.Signal) { must(t, syscall.Kill(s.copy.Record.Process.PID, signal)) })
	wantOutage(t, w, "its process is stopped")
}

func TestAnUnknownBrokerWithOnlyALogProbeMustKeepItsPortOpen(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(`ports: ["127.0.0.1::7000", "127.0.0.1::7001"], entrypoint: [sh, -c, "redis-server --port 7000 --protected-mode no & exec sleep 600"]`))
	s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready: [{probe: log, service: redis, line: Ready}]`))
	w := watch(t, s)
	docker(t, "exec", value(t, s, `{{container "redis"}}`), "redis-cli", "-p", "7000", "shutdown", "nosave")
	contains(t, w.End("")+w.Confirm()+w.Outage(false), "the tcp probe")
}

// Each of these brokers is asked in a way of its own: on a held connection, or with a login or a query.
func TestARealBrokerIsLeftInPeaceUntilItRestartsInItsContainer(t *testing.T) {
	t.Parallel()
	const loop = `entrypoint: [sh, -c, 'while :; do %s & echo $$! >/tmp/pid; wait; done']`
	const kill = `kill -9 $(cat /tmp/pid)`
	for name, test := range map[string]struct{ kind, port, keys, crash, says string }{
		"redis":     {"redis", "6379", fmt.Sprintf(loop, "redis-server --protected-mode no"), kill, "crashed or was restarted"},
		"nats":      {"nats", "4222", fmt.Sprintf(loop, "nats-server"), kill, "crashed or was restarted"},
		"mosquitto": {"mqtt", "1883", fmt.Sprintf(loop, "mosquitto -c /mosquitto-no-auth.conf"), kill, "for a while"},
		"postgres": {"postgres", "5432", `command: [postgres, -c, fsync=off, -c, logging_collector=on], environment: {POSTGRES_PASSWORD: a, POSTGRES_INITDB_ARGS: --no-sync}`,
			`kill -9 $(psql -qtU postgres -c "select pid from pg_stat_activity where backend_type = 'walwriter'")`, "crashed or was restarted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.NeedDocker(t, "confrun-local/"+name)
			p := newDockerProject(t, map[string]string{
				"compose.yaml": fmt.Sprintf(`services: {b: {image: confrun-local/%s, ports: ["127.0.0.1::%s"], %s}}`, name, test.port, test.keys),
			})
			s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready: [{probe: `+test.kind+`, service: b}]`))
			w := watch(t, s)
			time.Sleep(3 * leastPause)
			if loss, outage := afterFailure(w); loss != "" || outage != "" && !strings.Contains(outage, "no answer came in") { // busy cores may stall it
				t.Fatalf("a healthy broker: got %q and %q", loss, outage)
			}
			w = watch(t, s)
			inside(t, s, "b", test.crash)
			eventually(t, "it is seen, and is back", func() bool {
				return s.checks[0].Run(t.Context()) == nil && (s.worn.Err() != nil || name == "mosquitto" && s.latestOutage.Load() != w.before)
			})
			wantOutage(t, w, test.says)
		})
	}
}

func TestDamageVoidsFailuresAndEndsTheStacksUse(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		harm            func(t *testing.T, s *Stack)
		says            string
		despiteRestarts bool
	}{
		"off its network": {func(t *testing.T, s *Stack) {
			id, network := value(t, s, `{{container "other"}}`), s.copy.Record.Name+"_default"
			docker(t, "network", "disconnect", network, id)
			docker(t, "network", "connect", network, id)
		}, "service other was taken off its network", false},
		"a disk that is full": {func(t *testing.T, s *Stack) { inside(t, s, "other", "cat /dev/zero >/small/a; true") }, "is full at /small", true},
		"a disk that was full": {func(t *testing.T, s *Stack) {
			inside(t, s, "other", "cat /dev/zero 2>/proc/1/fd/2 >/small/a; rm /small/a")
			eventually(t, "the engine has the line", func() bool { return docker(t, "logs", value(t, s, `{{container "other"}}`)) != "" })
		}, "No space left on device", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(anyPort+"}\n  other: {image: '@IMAGE', entrypoint: [sleep, '600'], tmpfs: ['/small:size=512k']"))
			s := p.start(p.host(Options{}), p.spec(redisSpec))
			s.stopFollowing() // nothing here may depend on an event having arrived
			loss, outage := afterFailure(watch(t, s))
			equal(t, loss+outage, "")
			w := watch(t, s)
			test.harm(t, s)
			wantOutage(t, w, test.says)
			equal(t, w.Outage(true) != "", test.despiteRestarts)
			_, err := s.Watch(t.Context())
			contains(t, fmt.Sprint(err), test.says)
		})
	}
}

func TestAStackThatNothingAsksIsUnprobed(t *testing.T) {
	t.Parallel()
	const (
		byLog    = `ready: [{probe: log, service: redis, line: Ready}]`
		password = anyPort + `, entrypoint: [sh, -c, "echo requirepass hunter2 >/tmp/c; exec redis-server /tmp/c"]`
	)
	for name, test := range map[string]struct{ service, ready, says string }{
		"a slow broker that is recognised": {anyPort + `, entrypoint: [sh, -c, "sleep 3; exec redis-server --protected-mode no"]`, "", ""},
		"a recognised one and a log probe": {anyPort, byLog, ""},
		"an unknown one":                   {unknownBroker, "", "no way to ask"},
		"an unknown one and a log probe":   {unknownBroker, byLog, ""},
		"an unknown one beside a known":    {anyPort + "}\n  other: {image: '@IMAGE', " + unknownBroker, "", "service other"},
		"one on another broker's port":     {`ports: ["127.0.0.1::1883"], command: [--port, "1883", --protected-mode, "no"]`, "ready-timeout: 10s", "no way to ask"},
		"a login that the probe lacks":     {password, `ready: [{probe: redis, service: redis}]`, "`user` and `password`"},
		"a login that the guess lacks":     {password, "", "`user` and `password`"},
		"a login that the tests have":      {password, `env: {URL: 'redis://:hunter2@{{address "redis" 6379}}', BAD: 'redis://:no@{{address "redis" 6379}}'}`, ""},
		"a guess that is refused":          {password, `env: {URL: 'redis://:no@{{address "redis" 6379}}'}`, "the tests' URL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(test.service))
			why := watch(t, p.start(p.host(Options{}), p.spec("compose: [compose.yaml], "+test.ready))).Unprobed()
			if (why == "") != (test.says == "") || !strings.Contains(why, test.says) {
				t.Errorf("got %q, want %q", why, test.says)
			}
		})
	}
}

func TestTheLoginInTheTestsURLMustBeTaken(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(redisServer+`--requirepass, hunter2]`))
	const wrong = `redis://default:wrong@{{address "redis" 6379}}`
	p.fails(p.host(Options{}), p.spec(redisSpec+`, ready-timeout: 30m, env: {URL: '`+wrong+`'}`), "the tests' URL")

	s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready: [{probe: redis, service: redis, password: hunter2}]`))
	for url, refused := range map[string]bool{wrong: true, strings.Replace(wrong, "wrong", "hunter2", 1): false} {
		env, err := s.Env(map[string]string{"URL": url})
		must(t, err)
		equal(t, s.CheckWiring(t.Context(), env) != nil, refused)
	}
}

func TestAServiceMayMakeTheTestsAccountAsItStarts(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort+`, entrypoint: [sh, -c,
    "(sleep 2; until redis-cli acl setuser late on '>hunter2' '~*' +@all; do sleep 0.1; done) & exec redis-server --protected-mode no"]`))
	s := p.start(p.host(Options{}), p.spec(redisSpec+`, env: {URL: 'redis://late:hunter2@{{address "redis" 6379}}'}`))
	equal(t, say(t, s, "AUTH late hunter2"), "+OK")
}

func TestAHealthcheckRunsDirectlyAndOnlyAfterTheProbes(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort+`,
    entrypoint: [sh, -c, "(sleep 3; touch /tmp/seeded) & sleep 1; exec redis-server --protected-mode no"],
    healthcheck: {test: "redis-cli ping || touch /tmp/early; test -e /tmp/seeded", interval: 1h}`))
	s := p.start(p.host(Options{}), p.spec(redisSpec))
	equal(t, inside(t, s, "redis", "ls /tmp | grep -E 'seeded|early'"), "seeded")
}

func TestTheWatcherHoldsNoConnectionThatATestWouldCount(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort))
	s := p.start(p.host(Options{}), p.spec(redisSpec))
	watch(t, s)
	time.Sleep(2 * leastPause)
	eventually(t, "a test is the only client", func() bool {
		count, _ := strconv.Atoi(inside(t, s, "redis", "redis-cli client list | grep -c id="))
		return count == 1
	})
}
