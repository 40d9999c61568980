package compose

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sirupsen/logrus"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/internal/dev/testenv"
)

// These tests hold stacks to what Docker and Compose document.

func TestComposeReadsTheUsersOwnFilesAndRunsTheirHooks(t *testing.T) {
	t.Parallel()
	const hook = anyPort + `, mem_limit: 256m, volumes: [/shared], environment: {WORD: hooked},
    pre_start: [{command: [sh, -c, 'echo $$WORD > /shared/word']}]`
	for name, test := range map[string]struct {
		more     string
		readsOwn bool
	}{
		"with an override":                 {"", true},
		"unless they use the project name": {`, hostname: "of-${COMPOSE_PROJECT_NAME}"`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(hook+test.more))
			s := p.start(p.host(Options{Isolate: true}), p.spec(redisSpec))
			equal(t, inside(t, s, "redis", "cat /shared/word"), "hooked")
			read := docker(t, "inspect", "--format", `{{index .Config.Labels "com.docker.compose.project.config_files"}}`, value(t, s, `{{container "redis"}}`))
			equal(t, strings.Contains(read, filepath.Join(p.dir, "compose.yaml")), test.readsOwn)
		})
	}
}

func TestAFailedHooksContainerIsRemoved(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort+`, pre_start: [{command: [sh, -c, 'echo no schema; exit 5 # @NAME']}]`))
	p.fails(p.host(Options{}), p.spec(redisSpec), "pre_start", "no schema")
	equal(t, strings.Contains(docker(t, "ps", "-a", "--no-trunc", "--format", "{{.Command}}"), p.name), false)
}

func TestComposeEnvFilesTakeThePlaceOfDotEnv(t *testing.T) {
	files := redisFile(`ports: ["127.0.0.1:${PUBLISHED:?}:6379"], environment: {SEEN: "${A:-none} ${B:-none} ${C:-none}"}`)
	files[".env"], files["shell/1.env"], files["shell/2.env"] = "C=dot\n", "A=1\nB=1\nPUBLISHED=@PORT\n", "B=2\n"
	p := newDockerProject(t, files)
	testenv.NeedTool(t, "docker-compose")
	t.Chdir(filepath.Join(p.dir, "shell"))
	t.Setenv("COMPOSE_ENV_FILES", "1.env,2.env")
	for _, command := range []string{"docker compose", "docker-compose"} {
		t.Setenv("CONFRUN_COMPOSE", command)
		s := p.start(p.host(Options{}), p.spec(redisSpec))
		equal(t, inside(t, s, "redis", "echo $SEEN"), "1 2 none")
		must(t, s.Discard(t.Context()))
	}
}

func TestAServiceMayExitUntilItsRestart(t *testing.T) {
	t.Parallel()
	const late = anyPort + `, command: [sh, -c, "test -e /tried || { touch /tried; exit 1; }; exec redis-server --protected-mode no"]}
  seed: {image: '@IMAGE', command: [sleep, "1"]`
	p := newDockerProject(t, redisFile(late))
	s := p.start(p.host(Options{}), p.spec(redisSpec+`, jobs: [seed], after-start: [{run: ["true"]}, {restart: redis}]`))
	equal(t, watch(t, s).End(""), "")

	p.write(redisFile(anyPort + `, command: ["false"]`))
	p.fails(p.host(Options{}), p.spec(redisSpec+`, ready-timeout: 1h, after-start: [{restart: redis}]`), "service redis exited with code 1")
}

// The deadline is longer than the test may take.
func TestALogProbeGivesUpWhenNoLineCanCome(t *testing.T) {
	t.Parallel()
	const spec = `compose: [compose.yaml], ready-timeout: 1h, ready: [{probe: log, service: redis, line: never}]`
	for name, test := range map[string]struct{ file, spec, says string }{
		"a dead service": {`command: [sh, -c, "sleep 1; exit 3"]`, "", "service redis exited with code 3"},
		"an ended job":   {`command: [echo, other]`, ", jobs: [redis]", "job redis has ended, and no line of the log matches\n  other"},
		"no log":         {`logging: {driver: none}`, "", "cannot read the log of service redis"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(test.file))
			p.fails(p.host(Options{}), p.spec(spec+test.spec), test.says)
		})
	}
	p := newProject(t, nil)
	p.fails(p.host(Options{}), p.spec(`process: [sh, -c, "rm {{scratch}}/../log; exec sleep 600"], ready-timeout: 1h, ready: [{probe: log, line: never}]`), "cannot read the log")
}

// Docker 20.10 takes a container's start time after the start, so about one first line in three is older.
func TestALogProbeSeesAContainersFirstLine(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(`network_mode: none, scale: 8, init: true, entrypoint: [sh, -c, "echo first; exec sleep 600"]`))
	const spec = `compose: [compose.yaml], ready-timeout: 40s, ready: [{probe: log, service: redis, line: first}]`
	p.start(p.host(Options{}), p.spec(spec+", after-start: [{run: ['true']}, {restart: redis}]"))
}

func TestAFreshStackMayNotKeepDataOutsideItself(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort+`, volumes: ["./data:/data"]`))
	p.fails(p.host(Options{}), p.spec(redisSpec+", fresh: true"), "service redis can write to the folder "+filepath.Join(p.dir, "data"))
}

// The registry is the test's own. It times out as one behind a gateway does, which takes no waiting.
func TestAPullIsTriedAgainOnlyAfterATimeout(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		statuses []int // of the first pull and of the second
		says     string
		again    bool
	}{
		"timeout":    {[]int{http.StatusGatewayTimeout, http.StatusNotFound}, "was not pulled", true},
		"rate limit": {[]int{http.StatusTooManyRequests, http.StatusNotFound}, "a registry's rate limit", false},
		"no image":   {[]int{http.StatusNotFound, http.StatusNotFound}, "was not pulled", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, nil)
			var askedAgain atomic.Bool
			registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch again := p.noticed("tried once more"); {
				case r.URL.Path == "/v2/":
				case again:
					askedAgain.Store(true)
					w.WriteHeader(test.statuses[1])
				default:
					http.Error(w, http.StatusText(test.statuses[0]), test.statuses[0])
				}
			}))
			defer registry.Close()
			p.write(map[string]string{"compose.yaml": "services: {redis: {image: '" + registry.Listener.Addr().String() + "/redis'}}"})
			p.fails(p.host(Options{}), p.spec(redisSpec), test.says)
			equal(t, askedAgain.Load(), test.again)
		})
	}
}

func TestAKillForMemoryIsKnownAfterTheEngineHasForgottenIt(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort+`, mem_limit: 32m, memswap_limit: 32m`))
	s := p.start(p.host(Options{}), p.spec(redisSpec))
	w := watch(t, s)
	docker(t, "restart", "-t", "0", value(t, s, `{{container "redis"}}`))
	<-w.Lost()
	equal(t, w.Harm(), "")
	inside(t, s, "redis", `tail /dev/zero; true`)
	for range 300 { // each is an event
		_, err := s.broker.Commands(t.Context())
		must(t, err)
	}
	contains(t, w.Harm(), "service redis ran out of memory")
}

func TestEventsThatBreakOffLeaveMemoryUnknown(t *testing.T) {
	p := newDockerProject(t, redisFile(anyPort))
	endpoint, err := engine.Resolve(t.Context())
	must(t, err)
	relay := filepath.Join(t.TempDir(), "s")
	cut := relayEvents(t, relay, strings.TrimPrefix(endpoint.URL, "unix://"))
	t.Setenv("DOCKER_HOST", "unix://"+relay)
	for _, replay := range []bool{false, true} {
		cut.refuse.Store(false)
		s := p.start(p.host(Options{}), p.spec(redisSpec))
		w := watch(t, s)
		equal(t, w.Harm(), "")
		if cut.refuse.Store(replay); !replay {
			eventually(t, "the stream breaks", func() bool { cut.closeAll(); return s.services.OutOfMemory(t.Context(), w.began) != nil })
		}
		contains(t, w.Harm(), "cannot tell whether a service ran out of memory")
		must(t, s.Discard(t.Context()))
	}
}

// eventRelay passes a socket on to the engine's, and can break the connections that ask for events.
type eventRelay struct {
	refuse  atomic.Bool
	streams sync.Map
}

func (r *eventRelay) closeAll() {
	for conn := range r.streams.Range {
		conn.(net.Conn).Close()
	}
}

func relayEvents(t *testing.T, from, to string) *eventRelay {
	listener, err := net.Listen("unix", from)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	r := &eventRelay{}
	pass := func(in, out net.Conn) {
		defer out.Close()
		for request := make([]byte, 1<<16); ; {
			n, err := in.Read(request)
			forEvents := strings.Contains(string(request[:n]), "/events?")
			if err != nil || forEvents && r.refuse.Load() {
				return
			}
			if forEvents {
				r.streams.Store(in, true)
			}
			_, _ = out.Write(request[:n])
		}
	}
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			if out, err := net.Dial("unix", to); err == nil {
				go pass(in, out)
				go func() { _, _ = io.Copy(in, out); in.Close() }()
			}
		}
	}()
	return r
}

func TestTheHostCanBeOverridden(t *testing.T) {
	p := newDockerProject(t, redisFile("network_mode: host, command: [sleep, '600']"))
	t.Setenv("TESTCONTAINERS_HOST_OVERRIDE", "localhost")
	equal(t, value(t, p.start(p.host(Options{}), p.spec("compose: [compose.yaml]")), `{{address "redis" 6379}}`), "localhost:6379")
}

func TestImportingLeavesTheGlobalLoggerAlone(t *testing.T) {
	equal(t, logrus.StandardLogger().Out == io.Discard, false)
}

func TestAJobThatComposeWaitsForInVainIsNamed(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort+`, depends_on: {topics: {condition: service_completed_successfully}}}
  topics: {image: '@IMAGE', command: [sh, -c, "echo bad topic name; sleep 600"]`))
	p.fails(p.host(Options{}), p.spec(redisSpec+`, ready-timeout: 1s`), "topics is still running", "bad topic name")
}
