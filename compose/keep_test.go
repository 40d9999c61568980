package compose

import (
	"os"
	"strings"
	"testing"
)

// keepMarked keeps a stack in which "kept" is set, and reports whether that was so already.
func (p *project) keepMarked() (reused bool, id string) {
	p.t.Helper()
	s := p.start(p.host(Options{Keep: true}), p.spec(redisSpec))
	reused = say(p.t, s, "GETSET kept yes") == "yes"
	id = value(p.t, s, `{{container "redis"}}`)
	must(p.t, s.Release(p.t.Context()))
	return reused, id
}

func (p *project) sweep(includeKept bool) string {
	p.t.Helper()
	removed, err := p.host(Options{}).Sweep(p.t.Context(), includeKept)
	must(p.t, err)
	return strings.Join(removed, ", ")
}

func TestAKeptStackIsReusedUntilItChanges(t *testing.T) {
	t.Parallel()
	const keys = fixedPort + `, volumes: ["./redis.conf:/redis.conf"], hostname: "${HOST:-a}"`
	for name, test := range map[string]struct {
		change func(p *project, id string)
		why    string
	}{
		"variable":     {func(p *project, _ string) { p.write(map[string]string{".env": "HOST=b"}) }, "its definition has changed"},
		"mounted file": {func(p *project, _ string) { p.write(map[string]string{"redis.conf": "2"}) }, "its definition has changed"},
		"image":        {func(p *project, id string) { docker(p.t, "commit", "--pause=false", id, p.name) }, "the image @NAME has changed"},
		"restart":      {func(p *project, id string) { docker(p.t, "restart", "-t", "0", id) }, "service redis was restarted"},
		"removal":      {func(p *project, id string) { docker(p.t, "rm", "-fv", id) }, "one of its containers is gone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, map[string]string{"redis.conf": "1", "compose.yaml": "services:\n  redis: {image: '@NAME', " + keys + "}\n"})
			docker(t, "tag", redisImage, p.name)
			defer func() { docker(t, "rmi", p.name) }()
			defer p.sweep(true)

			p.keepMarked()
			equal(t, p.sweep(false), "")
			reused, id := p.keepMarked()
			equal(t, reused, true)
			test.change(p, id)
			reused, _ = p.keepMarked()
			equal(t, reused, false)
			p.wantNotice("replacing the kept stack: " + test.why)
		})
	}
}

func TestWhatSeedsAStackIsPartOfItsDefinition(t *testing.T) {
	p := newProject(t, map[string]string{"seed.sh": "#!/bin/sh\n"})
	defer p.sweep(true)
	spec := p.spec(`process: ["@SELF", serve, '{{address "redis" 6379}}'], ready: [{probe: redis, service: redis, port: 6379}],
		env: {MODE: '{{env "MODE"}}'}, after-start: [{run: [./seed.sh, '{{env "TOPIC"}}']}]`)
	keep := func() string {
		s := p.start(p.host(Options{Keep: true}), spec)
		defer func() { must(t, s.Release(t.Context())) }()
		return s.copy.Record.Name
	}
	for what, change := range map[string]func(){
		"a script":          func() { p.write(map[string]string{"seed.sh": "#!/bin/sh\ntrue\n"}) },
		"a variable of env": func() { t.Setenv("MODE", "other") },
		"a step's variable": func() { t.Setenv("TOPIC", "other") },
	} {
		before := keep()
		equal(t, keep(), before)
		if change(); keep() == before {
			t.Errorf("the stack was reused after %s changed", what)
		}
	}
}

func TestAContainerOfACommittedImageIsNotOurs(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort))
	_, id := p.keepMarked()
	docker(t, "commit", "--pause=false", id, p.name)
	defer func() { docker(t, "rmi", p.name) }()
	mine := docker(t, "create", p.name)
	defer func() { docker(t, "rm", "-v", mine) }()
	equal(t, p.sweep(true), "stack broker")
	equal(t, p.sweep(true), "")
	docker(t, "inspect", mine)
}

func TestOneRunAtATimeUsesAKeptStack(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(anyPort))
	p.keepMarked()
	first, second := p.start(p.host(Options{}), p.spec(redisSpec)), p.start(p.host(Options{}), p.spec(redisSpec))
	equal(t, say(t, first, "GET kept"), "yes")
	equal(t, say(t, second, "GET kept"), "$-1")
	equal(t, p.sweep(true), "")

	abandon(first)
	equal(t, p.sweep(false), "stack broker") // it was killed in use, so it is no longer kept
	equal(t, say(t, second, "PING"), "+PONG")
}

func TestAKeptStackGivesWayOnlyInItsOwnCheckout(t *testing.T) {
	t.Parallel()
	p, other := newDockerProject(t, redisFile(fixedPort)), newDockerProject(t, nil)
	other.port = p.port
	other.write(redisFile(fixedPort))
	p.keepMarked()

	other.fails(other.host(Options{}), other.spec(redisSpec), "port @PORT is taken", "confrun's stack broker in "+p.dir, "confrun down")
	equal(t, other.sweep(true), "")
	s := p.start(p.host(Options{}), p.namedSpec("rival", redisSpec))
	equal(t, say(t, s, "GET kept"), "$-1")
	p.wantNotice("removed the idle stack broker, which held port @PORT")
}

func TestWhatIsOnNoRecordIsFoundByLabel(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(fixedPort))
	start := func() *Stack {
		s := p.start(p.host(Options{}), p.spec(redisSpec))
		must(t, os.Remove(s.copy.Record.Path))
		return s
	}
	abandon(start())
	live := start()
	p.wantNotice("removed the idle stack broker")
	equal(t, p.sweep(true), "")
	equal(t, say(t, live, "PING"), "+PONG")
	abandon(live)
	equal(t, p.sweep(true), "stack broker")
}

func TestARecordFromANewerConfrunIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	h := p.host(Options{})
	must(t, os.MkdirAll(h.store.Dir, 0o700))
	r := h.store.NewRecord("copy", "broker", nil)
	defer r.Delete()
	r.Version++
	must(t, r.Save())
	if _, err := h.Sweep(t.Context(), false); err == nil || !strings.Contains(err.Error(), "upgrade confrun") {
		t.Fatalf("got %v", err)
	}
}
