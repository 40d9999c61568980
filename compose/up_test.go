package compose

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/compose/internal/containers"
	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/internal/dev/testenv"
)

var awkwardFiles = map[string]string{
	"docker/.env":           "GREETING=from-dot-env\nREDIS_PORT=@PORT\n",
	"docker/redis.env":      "FROM_FILE='a $literal'\n",
	"docker/settings/a.txt": "mounted",
	"docker/app/Dockerfile": "FROM @IMAGE\nCOPY built.txt /built.txt\n",
	"docker/app/built.txt":  "built",
	"docker/base.yaml":      "services:\n  tool: {image: '@IMAGE'}\n",
	"docker/compose.yaml": "\ufeff" + strings.ReplaceAll(`version: "3.8"
x-limits: &limits
  ulimits: {nofile: {soft: 1024, hard: 2048}}
  mem_limit: 256m
services:
  redis:
    <<: *limits
    build: ./app
    container_name: "@NAME"
    restart: unless-stopped
    ports: ["127.0.0.1:${REDIS_PORT}:6379"]
    env_file: redis.env
    environment: [GREETING, "MODE=base", "PRICE=$$5 <&>"]
    extra_hosts: ["elsewhere:127.0.0.9"]
    labels: [team=messaging]
    networks: [back]
    volumes: ["data:/data", "./settings:/settings:ro", "/anonymous"]
  seed:
    extends: {file: base.yaml, service: tool}
    depends_on: [redis]
    networks: [back]
    profiles: [setup]
    restart: always
    command: sh -c 'until redis-cli -h @NAME set seeded "$$((6*7))" && redis-cli -h redis save; do sleep 0.1; done'
  heavy:
    image: confrun-local/absent
    pull_policy: never
    env_file: absent.env
networks:
  back: {name: "@NAME-net"}
volumes:
  data: {name: "@NAME-data", labels: [kind=data]}
`, "\n", "\r\n"),
	"docker/override.yaml": "version: \"3.8\"\nservices:\n  redis:\n    environment: {MODE: override}\n",
}

const awkwardSpec = `compose: [docker/compose.yaml, docker/override.yaml], services: [redis], jobs: [seed], profiles: [setup],
	after-start: [
		{run: [sh, -c, 'redis-cli config set save "" && redis-cli set unsaved 1'], service: redis},
		{restart: redis},
		{run: [sh, -c, 'redis-cli set seen "$GREETING $MODE $PRICE $FROM_FILE $(cat /built.txt) $(cat /settings/a.txt)"'], service: redis},
		{run: [sh, -c, 'echo $ADDRESS > address.txt']}],
	ready: [{probe: redis, service: redis}, {probe: log, service: redis, line: "Ready to accept"}],
	env: {ADDRESS: '{{address "redis" 6379}}'}`

func TestAwkwardFilesRunUnchanged(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{"plugin": {"docker", "compose"}, "1.29": {"docker-compose"}} {
		for _, isolate := range []bool{false, true} {
			t.Run(name+map[bool]string{true: " isolated"}[isolate], func(t *testing.T) {
				t.Parallel()
				testenv.NeedTool(t, command[0])
				p := newDockerProject(t, awkwardFiles)
				h := p.host(Options{Isolate: isolate})
				h.compose = func() (containers.CLI, error) { return containers.FindCLI(strings.Join(command, " ")) }
				s := p.start(h, p.spec(awkwardSpec))

				equal(t, say(t, s, "GET seeded"), "42")
				equal(t, say(t, s, "GET unsaved"), "$-1")
				equal(t, say(t, s, "GET seen"), "from-dot-env override $5 <&> a $literal built mounted")
				address, _ := os.ReadFile(filepath.Join(p.dir, "address.txt"))
				equal(t, strings.TrimSpace(string(address)), value(t, s, `{{address "redis" 6379}}`))
				equal(t, value(t, s, `{{port "redis" 6379}}`) == p.port, !isolate)
				id := value(t, s, `{{container "redis"}}`)
				facts := strings.Fields(docker(t, "inspect", "--format", `{{.Name}} {{.Config.Labels.team}} {{.HostConfig.Memory}} {{range .Mounts}}{{.Name}} {{end}}`, id))
				equal(t, facts[0] == "/"+p.name, !isolate)
				equal(t, facts[1]+" "+facts[2], "messaging 268435456")
				contains(t, s.Images()["seed"], redisImage+"@sha256:")
				equal(t, len(s.Images()), 2)

				must(t, s.Release(t.Context()))
				for _, volume := range facts[3:] {
					equal(t, docker(t, "volume", "ls", "-q", "--filter", "name="+volume), "")
				}
				removed, err := h.Sweep(t.Context(), true)
				must(t, err)
				equal(t, strings.Join(removed, ","), "image confrun-broker-"+h.store.Project+":redis")
			})
		}
	}
}

func TestStartFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	const job = "services:\n  redis: {image: '@IMAGE', " + anyPort + "%s}\n  seed: {image: '@IMAGE', command: [sh, -c, 'echo no such topic; exit 3']}\n"
	for name, test := range map[string]struct {
		files map[string]string
		spec  string
		want  []string
	}{
		"exit":           {redisFile(anyPort + `, command: [redis-server, --no-such, option]`), redisSpec, []string{"service redis exited with code 1", "Bad directive"}},
		"crash loop":     {redisFile(anyPort + `, restart: always, command: [sh, -c, "echo bad flag; exit 1"]`), redisSpec, []string{"keeps exiting", "bad flag"}},
		"undeclared job": {redisFile(anyPort + `, command: ["true"]`), redisSpec, []string{"exited with code 0", "`jobs`"}},
		"job":            {map[string]string{"compose.yaml": strings.Replace(job, "%s", "", 1)}, redisSpec + ", jobs: [seed]", []string{"job seed exited with code 3", "no such topic"}},
		"job that another awaits": {
			map[string]string{"compose.yaml": strings.Replace(job, "%s", ", depends_on: {seed: {condition: service_completed_successfully}}", 1)},
			redisSpec, []string{"job seed exited with code 3", "no such topic"},
		},
		"port that merely accepts": {
			redisFile(anyPort + `, command: [sleep, "600"]`), `compose: [compose.yaml], ready-timeout: 3s, ready: [{probe: tcp, service: redis, port: 6379}]`,
			[]string{"not ready within 3s", "the tcp probe of 127.0.0.1:"},
		},
		"protected mode":    {redisFile(anyPort + `, command: [redis-server, --protected-mode, "yes"]`), redisSpec, []string{"protected mode"}},
		"unpublished port":  {redisFile(`ports: ["127.0.0.1::6380"]`), redisSpec, []string{"the redis probe: service redis does not publish its port 6379", "6380"}},
		"step":              {redisFile(anyPort), redisSpec + `, after-start: [{run: [sh, -c, "echo refused; exit 4"], service: redis}]`, []string{"after-start step 1", "code 4", "refused"}},
		"unknown service":   {redisFile(anyPort), `compose: [compose.yaml], services: [rediss]`, []string{`no service "rediss"; the services are redis`}},
		"bad file":          {redisFile(`portz: []`), redisSpec, []string{"compose.yaml", "services.redis.portz is not a key"}},
		"malformed file":    {redisFile(`volumes: [[]], depends_on: 5, ports: {a: b}`), redisSpec, []string{"compose.yaml", "services.redis."}},
		"required variable": {redisFile(`hostname: "${CONFRUN_UNSET:?say which}"`), redisSpec, []string{"CONFRUN_UNSET", "say which"}},
		"missing image": {
			map[string]string{"compose.yaml": "services:\n  redis: {image: confrun-local/absent, pull_policy: never}\n"},
			redisSpec, []string{"the image confrun-local/absent of service redis is missing"},
		},
		"secret": {
			redisFile(anyPort + `, environment: {TOKEN: hunter2hunter2}, command: [sh, -c, "echo bad token $$TOKEN; exit 1"]`),
			redisSpec + ", secrets: [TOKEN]", []string{"bad token ***"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, test.files)
			p.fails(p.host(Options{Keep: true}), p.spec(test.spec), test.want...)
		})
	}
}

func TestAFailedBuildIsNamedAndLeavesNoContainer(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, map[string]string{"compose.yaml": "services: {redis: {build: .}}", "Dockerfile": "FROM @IMAGE\nRUN echo no compiler; false @NAME\n"})
	p.fails(p.host(Options{}), p.spec(redisSpec), "`compose up` exited", "no compiler")
	equal(t, strings.Contains(docker(t, "ps", "-a", "--no-trunc", "--format", "{{.Command}}"), p.name), false)
}

func TestAJobMayUseAnImageThatAServiceBuilds(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, map[string]string{"image/Dockerfile": "FROM @IMAGE\nLABEL test=@NAME\n", "compose.yaml": `
services:
  redis: {build: image, image: "@NAME", pull_policy: never, ` + anyPort + `}
  seed: {image: "@NAME", pull_policy: never, command: ["true"], depends_on: [redis]}`})
	s := p.start(p.host(Options{}), p.spec(redisSpec+", jobs: [seed]"))
	must(t, s.Discard(t.Context()))
	docker(t, "rmi", p.name)
}

func TestAPortFromARangeIsFoundAgainAfterARestart(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(`ports: ["127.0.0.1:19100-19400:6379"]`))
	s := p.start(p.host(Options{}), p.spec(redisSpec+", ready-timeout: 1m, after-start: [{restart: redis}]"))
	equal(t, say(t, s, "PING"), "+PONG")
}

func TestWithoutProbesHealthchecksDecide(t *testing.T) {
	t.Parallel()
	// It is unhealthy at first, which is where `up --wait` gives up.
	p := newDockerProject(t, redisFile(anyPort+`, command: [sh, -c, "sleep 1.5; exec redis-server --protected-mode no"],
    healthcheck: {test: [CMD, redis-cli, ping], interval: 200ms, retries: 1}`))
	s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml]`))
	equal(t, say(t, s, "PING"), "+PONG")
}

func TestARestartPolicyMayRetryBeforeReadiness(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort+`, restart: on-failure,
    command: [sh, -c, "test -e /tried || { touch /tried; exit 1; }; exec redis-server --protected-mode no"]`))
	w, err := p.start(p.host(Options{}), p.spec(redisSpec)).Watch(t.Context())
	must(t, err)
	equal(t, w.End(""), "")
}

func TestCancellingLeavesNothing(t *testing.T) {
	t.Parallel()
	const slow = `services:
  first: {image: "@IMAGE", command: [sleep, "600"], volumes: ["data:/data"]}
  redis: {image: "@IMAGE", command: [sleep, "600"], ports: ["127.0.0.1::6379"], depends_on: {first: {condition: %s}}}
volumes: {data: {}}
`
	for name, test := range map[string]struct {
		condition string
		running   int
	}{
		"while Compose creates": {"service_started", 0},
		"while Compose waits":   {"service_completed_successfully", 1},
		"while probing":         {"service_started", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, map[string]string{"compose.yaml": strings.Replace(slow, "%s", test.condition, 1)})
			h, spec := p.host(Options{Keep: true}), p.spec(redisSpec)
			client, err := h.store.Engines.Current(t.Context())
			must(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error)
			go func() { _, err := h.Start(ctx, spec); ended <- err }()
			eventually(t, "it has begun", func() bool {
				begun, _ := client.ListAll(ctx, []string{engine.Networks, engine.Volumes}, engine.LabelRoot+"="+p.dir)
				listed, _ := client.List(ctx, engine.Containers, engine.LabelRoot+"="+p.dir)
				running := 0
				for _, container := range listed {
					if state, _ := client.State(ctx, container.ID); state.Status == "running" {
						running++
					}
				}
				return len(begun) > 0 && running >= test.running
			})
			cancel()
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
			time.Sleep(3 * engine.SettleTime) // for what the engine had been asked to create
			equal(t, p.sweep(false), "")
		})
	}
}

func TestNoEngineIsNamedAndIsNotBlocked(t *testing.T) {
	socket := "unix://" + filepath.Join(t.TempDir(), "none.sock")
	t.Setenv("DOCKER_HOST", socket)
	p := newProject(t, redisFile(anyPort))
	p.fails(p.host(Options{}), p.spec(redisSpec), "no Docker engine answers at "+socket)
	for _, includeKept := range []bool{false, true} {
		removed, err := p.host(Options{}).Sweep(t.Context(), includeKept)
		must(t, err)
		equal(t, len(removed), 0)
	}
}

// Whichever of Compose and the client ignored the choice would find no engine, or bypass the relay.
func TestComposeAndTheClientFollowTheContext(t *testing.T) {
	p := newDockerProject(t, redisFile(anyPort))
	endpoint, err := engine.Resolve(t.Context())
	must(t, err)
	relay := filepath.Join(t.TempDir(), "s")
	heard := relayTo(t, relay, strings.TrimPrefix(endpoint.URL, "unix://"))
	compose, err := containers.FindCLI("")
	must(t, err)
	t.Setenv("CONFRUN_COMPOSE", strings.Join(compose.Argv, " "))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "")
	docker(t, "context", "create", "relay", "--docker", "host=unix://"+relay)
	docker(t, "context", "use", "relay")

	must(t, p.start(p.host(Options{}), p.spec(redisSpec)).Release(t.Context()))
	contains(t, heard(), "/containers/create")
	contains(t, heard(), "DELETE /v")

	t.Setenv("DOCKER_CONTEXT", "absent")
	p.fails(p.host(Options{}), p.spec(redisSpec), `Docker context "absent"`)
	t.Setenv("DOCKER_HOST", endpoint.URL)
	must(t, p.host(Options{}).Engine(t.Context()))
	must(t, exec.CommandContext(t.Context(), "docker", "version").Run()) // the CLI also puts DOCKER_HOST first
}

// relayTo passes a socket on to another, and gives a function that says what was sent.
func relayTo(t *testing.T, from, to string) func() string {
	listener, err := net.Listen("unix", from)
	must(t, err)
	sent, err := os.OpenFile(from+".sent", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err)
	t.Cleanup(func() { listener.Close(); sent.Close() })
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			if out, err := net.Dial("unix", to); err == nil {
				go func() { _, _ = io.Copy(io.MultiWriter(sent, out), in); out.Close() }()
				go func() { _, _ = io.Copy(in, out); in.Close() }()
			}
		}
	}()
	return func() string {
		text, _ := os.ReadFile(sent.Name())
		return string(text)
	}
}

// The loader spells these out in forms that Compose 1.29 refuses, or reads otherwise.
func TestBothVersionsAcceptWhatIsRendered(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t)
	testenv.NeedTool(t, "docker-compose")
	p := newProject(t, map[string]string{"secret.txt": "", "compose.yaml": `
services:
  broker:
    image: x
    pull_policy: if_not_present
    build: {context: ., args: [A=1], labels: [b=2], target: last}
    command: run --price $$5
    ports: [80, "8000-8001:9000-9001", "7000-7005:70", "[::1]:53:53/udp", {target: 81, published: 8081, mode: host}]
    expose: [9, "10/udp"]
    environment: {YES: "yes", COUNT: 3, UNSET: null, SMILE: "é 🙂"}
    devices: ["/dev/null:/dev/other", /dev/zero]
    dns: 127.0.0.9
    tmpfs: /run
    sysctls: [net.core.somaxconn=1024]
    ulimits: {nproc: 100}
    shm_size: 64m
    stop_grace_period: 1m30s
    secrets: [token, {source: token, target: other, mode: 0400}]
    healthcheck: {test: exit 0, interval: 1s, start_period: 2s}
    deploy: {resources: {limits: {memory: 50M, cpus: "0.5"}}}
    logging: {driver: json-file, options: {max-size: 1m}}
    networks: {default: null, outer: {aliases: [b]}}
    volumes: ["./a:/a:ro,z", "./b:/b:cached", "named:/c:nocopy", {type: bind, source: ., target: /d}, {type: tmpfs, target: /e}]
  beside: {image: x, network_mode: "service:broker", volumes_from: ["broker:ro"], healthcheck: {disable: true}}
  many: {image: x, scale: 2, ports: ["90"], links: ["broker:b"], depends_on: {broker: {condition: service_healthy}}}
secrets: {token: {file: secret.txt}}
volumes: {named: {driver_opts: {type: tmpfs, device: tmpfs}}}
networks: {outer: {external: {name: theirs}}}
`})
	files, err := model.Load(t.Context(), model.SourceOf(p.dir, p.spec(redisSpec)))
	must(t, err)
	rendered, err := files.Render(model.Changes{Name: "copy", Labels: map[string]string{"a": "b"}, FreePort: func() (int, error) { return 20000, nil }})
	must(t, err)
	path := filepath.Join(p.dir, "rendered.json")
	must(t, os.WriteFile(path, rendered, 0o600))
	for _, command := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		out, err := exec.CommandContext(t.Context(), command[0], append(command[1:], "-f", path, "config")...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s\n%s", command, err, out, rendered)
		}
		contains(t, string(out), "$$5")
		contains(t, string(out), "name: theirs")
	}
}
