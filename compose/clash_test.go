package compose

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/compose/internal/engine"
)

// startLater starts a stack that has to wait, and returns once it does.
func (p *project) startLater(ctx context.Context, h *Host, body, resource string) (finish func() (*Stack, error)) {
	p.t.Helper()
	spec := p.spec(body)
	var s *Stack
	ended := make(chan error, 1)
	go func() {
		var err error
		s, err = h.Start(ctx, spec)
		ended <- err
	}()
	eventually(p.t, "it waits", func() bool { return len(ended) > 0 || p.noticed("waiting for "+resource) })
	if len(ended) > 0 {
		if s != nil {
			_ = s.Discard(ctx)
		}
		p.t.Fatalf("it did not wait: %v", <-ended)
	}
	return func() (*Stack, error) {
		err := <-ended
		return s, err
	}
}

func TestCheckoutsTakeTurns(t *testing.T) {
	t.Parallel()
	for resource, keys := range map[string]string{"port @PORT": fixedPort, "container name @NAME": anyPort + ", container_name: '@NAME'"} {
		t.Run(strings.ReplaceAll(resource, "@", ""), func(t *testing.T) {
			t.Parallel()
			first, second := newDockerProject(t, redisFile(keys)), newDockerProject(t, nil)
			second.port, second.name = first.port, first.name
			second.write(redisFile(keys))
			held := first.start(first.host(Options{}), first.spec(redisSpec))
			say(t, held, "SET whose first")

			ctx, cancel := context.WithCancel(t.Context())
			finish := second.startLater(ctx, second.host(Options{}), redisSpec, resource+", which stack broker of "+first.dir)
			cancel()
			if _, err := finish(); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}

			second.notices = nil
			finish = second.startLater(t.Context(), second.host(Options{}), redisSpec, resource)
			equal(t, say(t, held, "GET whose"), "first")
			must(t, held.Release(t.Context()))
			s, err := finish()
			must(t, err)
			defer func() { must(t, s.Discard(t.Context())) }()
			equal(t, say(t, s, "GET whose"), "$-1")
		})
	}
}

func TestIsolatedCopiesRunSideBySide(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, map[string]string{"compose.yaml": `
services:
  redis: {image: "@IMAGE", container_name: "@NAME", ports: ["127.0.0.1:@PORT:6379"], volumes: ["data:/data"]}
volumes: {data: {name: "@NAME"}}
networks: {default: {name: "@NAME"}}`})
	h, spec := p.host(Options{Keep: true}), p.spec(redisSpec+", isolate: true, fresh: true")
	copies, failures := make(chan *Stack, 2), make(chan error, 2)
	for range 2 {
		go func() {
			s, err := h.Start(t.Context(), spec)
			copies <- s
			failures <- err
		}()
	}
	must(t, errors.Join(<-failures, <-failures))
	a, b := <-copies, <-copies
	defer func() { must(t, b.Release(t.Context())) }() // a fresh stack is never kept
	say(t, a, "SET whose a")
	say(t, a, "SAVE")
	equal(t, say(t, b, "GET whose"), "$-1")
	equal(t, docker(t, "exec", value(t, b, `{{container "redis"}}`), "ls", "/data"), "")
	must(t, a.Release(t.Context()))
	equal(t, say(t, b, "PING"), "+PONG")
}

func TestAProgramOnThePortIsNamed(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(fixedPort))
	listen(t, "127.0.0.1:"+p.port) // it even speaks the protocol
	p.fails(p.host(Options{}), p.spec(redisSpec), "port @PORT is taken by another program")
}

func TestTheUsersOwnComposeUpIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(fixedPort+", container_name: '@NAME'"))
	p.write(map[string]string{"own.yaml": "services:\n  redis: {image: '@IMAGE', container_name: '@NAME', " + fixedPort + "}\n"})
	own := []string{"compose", "-p", p.name, "-f", filepath.Join(p.dir, "own.yaml")}
	t.Cleanup(func() { docker(t, append(own, "down", "-t", "0", "-v")...) })
	docker(t, append(own, "up", "-d")...)
	h := p.host(Options{})

	p.fails(h, p.spec(redisSpec), "port @PORT is taken by the container @NAME of the Compose project @NAME")
	must(t, p.start(h, p.spec(redisSpec+", isolate: true")).Release(t.Context()))
	_, err := h.Sweep(t.Context(), true)
	must(t, err)
	equal(t, docker(t, "inspect", "--format", "{{.State.Status}}", p.name), "running")

	docker(t, "kill", p.name)
	p.write(redisFile(anyPort + ", container_name: '@NAME'"))
	p.fails(h, p.spec(redisSpec), "the container name @NAME is taken")
	docker(t, "inspect", p.name)
}

func TestTheUsersVolumesAndNetworksSurvive(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, nil)
	for _, kind := range []string{"volume", "network"} {
		docker(t, kind, "create", p.name)
		t.Cleanup(func() { docker(t, kind, "rm", p.name) }) // fails if it is gone
	}
	use := func(volume, network string) {
		p.write(map[string]string{"compose.yaml": redisFile(anyPort + `, volumes: ["data:/data"]`)["compose.yaml"] +
			"volumes: {data: {" + volume + "}}\nnetworks: {default: {" + network + "}}\n"})
	}
	h := p.host(Options{})
	use("name: '@NAME'", "")
	p.fails(h, p.spec(redisSpec), "the name @NAME is taken by a volume")
	use("", "name: '@NAME'")
	p.fails(h, p.spec(redisSpec), "the name @NAME is taken by a network")

	use("name: '@NAME', external: true", "name: '@NAME', external: true")
	s := p.start(h, p.spec(redisSpec+", isolate: true"))
	equal(t, docker(t, "inspect", "--format", "{{(index .Mounts 0).Name}} {{.HostConfig.NetworkMode}}", value(t, s, `{{container "redis"}}`)), p.name+" "+p.name)
	ctx, cancel := context.WithCancel(t.Context())
	finish := p.startLater(ctx, h, redisSpec+", isolate: true", "network @NAME")
	cancel()
	_, _ = finish()

	must(t, s.Release(t.Context()))
	namesake := docker(t, "run", "-d", "--network", p.name, "--label", engine.LabelService+"=redis", redisImage)
	defer func() { docker(t, "rm", "-fv", namesake) }()
	p.fails(h, p.spec(redisSpec), "the place of redis on the network @NAME is taken")
}

func TestTestsThatWouldMissAnIsolatedStackAreRefused(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(`ports: ["127.0.0.1:${PORT}:6379"]`))
	p.write(map[string]string{".env": "PORT=@PORT"})
	s := p.start(p.host(Options{Isolate: true}), p.spec(redisSpec))
	refusal := func(env ...string) string { return fmt.Sprint(s.CheckWiring(t.Context(), env)) }
	must(t, s.CheckWiring(t.Context(), nil))
	contains(t, refusal("URL=redis://localhost:"+p.port), "isolation moved that port")
	listen(t, "127.0.0.1:"+p.port)
	contains(t, refusal(), "something else answers on port "+p.port)
	must(t, s.CheckWiring(t.Context(), []string{"URL=" + value(t, s, `{{address "redis" 6379}}`)}))
}
