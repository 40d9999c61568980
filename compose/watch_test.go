package compose

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/compose/internal/kind"
)

func TestEndFindsEachKindOfLoss(t *testing.T) {
	t.Parallel()
	const (
		smallMemory = `, mem_limit: 32m, memswap_limit: 32m`
		hoard       = `EVAL "for i = 1, 400 do redis.call('set', i, string.rep('x', 1000000)) end" 0`
		glutton     = `tail /dev/zero; true`
	)
	shutDown := func(t *testing.T, s *Stack, _ string) { say(t, s, "SHUTDOWN NOSAVE") }
	for name, test := range map[string]struct {
		more, spec string
		harm       func(t *testing.T, s *Stack, id string)
		want       string
	}{
		// These return before the engine has noticed.
		"death":                 {"", redisSpec, shutDown, "service redis exited with code 0"},
		"death without a probe": {"", `compose: [compose.yaml], ready: [{probe: log, service: redis, line: Ready}]`, shutDown, "service redis exited with code 0"},
		"restart policy":        {", restart: always", redisSpec, shutDown, "service redis "},
		"restart":               {"", redisSpec, func(t *testing.T, _ *Stack, id string) { docker(t, "restart", "-t", "0", id) }, "service redis was restarted"},
		"pause that is over":    {"", redisSpec, func(t *testing.T, _ *Stack, id string) { docker(t, "pause", id); docker(t, "unpause", id) }, "service redis was paused"},
		"memory":                {smallMemory, redisSpec, func(t *testing.T, s *Stack, _ string) { say(t, s, hoard) }, "ran out of memory"},
		"a child's memory":      {smallMemory, redisSpec, func(t *testing.T, _ *Stack, id string) { docker(t, "exec", id, "sh", "-c", glutton) }, "ran out of memory"},
		"deafness":              {"", redisSpec, func(t *testing.T, s *Stack, _ string) { say(t, s, "CONFIG SET bind 127.0.0.1") }, "the broker stopped answering"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(anyPort+test.more))
			s := p.start(p.host(Options{Keep: true}), p.spec(test.spec))
			s.stopFollowing() // End must not depend on an event having arrived
			w, err := s.Watch(t.Context())
			must(t, err)
			test.harm(t, s, value(t, s, `{{container "redis"}}`))
			contains(t, w.End(""), test.want)
			must(t, s.Release(t.Context()))
			p.wantNothingLeft() // a lost stack is not kept
		})
	}
}

func TestConfirmFindsABrokerDeadInALivingContainer(t *testing.T) {
	t.Parallel()
	const wrapped = anyPort + `, entrypoint: [sh, -c, "redis-server --protected-mode no & exec sleep 600"],
    healthcheck: {test: "redis-cli ping", interval: 1s, retries: 600}`
	for kind, probe := range map[string]string{
		"tcp":         "service: redis, port: 6379",
		"healthcheck": "service: redis",
		"command":     `command: [docker, exec, '{{container "redis"}}', redis-cli, ping]`,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(wrapped))
			s := p.start(p.host(Options{}), p.spec("compose: [compose.yaml], ready: [{probe: "+kind+", "+probe+"}]"))
			w, err := s.Watch(t.Context())
			must(t, err)
			equal(t, w.Confirm(), "")
			say(t, s, "SHUTDOWN NOSAVE")
			contains(t, w.Confirm(), "the broker stopped answering: the "+kind)
		})
	}
}

func TestALossIsToldAtOnceAndBetweenAttempts(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort))
	s := p.start(p.host(Options{}), p.spec(redisSpec))
	w, err := s.Watch(t.Context())
	must(t, err)
	docker(t, "pause", value(t, s, `{{container "redis"}}`))
	<-w.Lost()
	contains(t, w.End(""), "stack broker: service redis was paused")

	s = p.start(p.host(Options{}), p.spec(redisSpec))
	s.stopFollowing()
	address := value(t, s, `{{address "redis" 6379}}`)
	docker(t, "restart", "-t", "0", value(t, s, `{{container "redis"}}`))
	if _, err := s.Watch(t.Context()); err == nil || !strings.Contains(err.Error(), "was restarted") {
		t.Fatalf("got %v", err)
	}
	equal(t, docker(t, "port", value(t, s, `{{container "redis"}}`), "6379"), address) // a test may restart its broker
}

func TestTheBrokersLogCoversOneAttempt(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort))
	s := p.start(p.host(Options{}), p.spec(redisSpec))
	id := value(t, s, `{{container "redis"}}`)
	ctx, cancel := context.WithCancel(t.Context())
	eventually(t, "the engine has the first lines", func() bool { return strings.Contains(docker(t, "logs", id), "Ready to accept") })
	w, err := s.Watch(ctx)
	must(t, err)
	say(t, s, `EVAL "for i = 1, 30000 do redis.log(redis.LOG_WARNING, 'line ' .. i .. '.') end" 0`)
	eventually(t, "the engine has the last line", func() bool { return strings.Contains(docker(t, "logs", "--tail", "1", id), "line 30000.") })
	cancel()
	path := filepath.Join(t.TempDir(), "logs", "broker.log")
	equal(t, w.End(path), "")
	log, _ := os.ReadFile(path)
	equal(t, strings.Count(string(log), "\n"), 1+kind.MaxLogLines)
	equal(t, strings.HasSuffix(string(log), "line 30000.\n"), true)

	w, err = s.Watch(t.Context())
	must(t, err)
	equal(t, w.End(path), "")
	log, _ = os.ReadFile(path)
	equal(t, string(log), "==> redis <==\n")
}
