package compose

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	pongProbe   = `ready: [{probe: redis, service: redis}]`
	pongProcess = `process: ["@SELF", serve, '{{address "redis" 6379}}'], `
	builtPong   = `build: [cp, broker.sh, "{{scratch}}/broker"], process: [sh, "{{scratch}}/broker", '{{address "redis" 6379}}'], ` + pongProbe
)

var pongScript = map[string]string{"broker.sh": "exec '@SELF' serve $1\n"}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func TestAProcessStackLivesAndIsRemoved(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"sub/keep": ""})
	spec := p.spec(pongProcess + `dir: sub, env: {ADDRESS: '{{host "redis" 6379}}:{{port "redis" 6379}}'},
		after-start: [{run: [sh, -c, 'echo $ADDRESS > seeded']}],
		ready: [{probe: log, line: '^listening as \d+$'}, {probe: tcp, service: redis, port: 6379}, {probe: command, command: [test, -s, seeded]}]`)
	h := p.host(Options{})
	s, other := p.start(h, spec), p.start(h, spec)
	address := value(t, s, `{{address "redis" 6379}}`)
	if address == value(t, other, `{{address "redis" 6379}}`) {
		t.Fatal("two copies share a port")
	}
	env, err := s.Env(map[string]string{"ADDRESS": "wins"})
	must(t, err)
	equal(t, strings.Join(env, " "), "ADDRESS="+address+" ADDRESS=wins")

	say(t, s, "BEFORE")
	w, err := s.Watch(t.Context())
	must(t, err)
	say(t, s, "DURING")
	path := filepath.Join(t.TempDir(), "broker.log")
	equal(t, w.End(path), "")
	log, _ := os.ReadFile(path)
	contains(t, string(log), "heard DURING\n")
	equal(t, strings.Contains(string(log), "BEFORE"), false)

	must(t, errors.Join(s.Release(t.Context()), other.Release(t.Context())))
	equal(t, listening(address), false)
	p.wantNoFilesLeft()
}

func TestAProcessThatDiesIsALoss(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	for _, followed := range []bool{true, false} {
		s := p.start(p.host(Options{}), p.spec(pongProcess+pongProbe))
		w, err := s.Watch(t.Context())
		must(t, err)
		if !followed {
			s.stopFollowing()
		}
		if say(t, s, "DIE"); followed {
			<-w.Lost()
		}
		loss := w.End("")
		contains(t, loss, "its process exited with code 7\n")
		contains(t, loss, "heard DIE")
	}
}

func TestProcessFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	const port = `'{{port "redis" 6379}}'`
	for body, want := range map[string]string{
		`process: [sh, -c, 'printf "\033[31mbad flag"; exit 2', ` + port + `], ` + pongProbe: "its process exited with code 2\n  bad flag",
		`process: [./absent]`: "cannot start ./absent",
		`build: [sh, -c, "yes no compiler | head -c 9000000; exit 1"], process: ["true"]`:    "its build failed",
		`process: [sh, -c, "sleep 600", ` + port + `], ready-timeout: 300ms, ` + pongProbe:   "not ready within 300ms",
		pongProcess + `env: {A: '{{port "reddis" 6379}}'}`:                                   `env A: the process was given no port for "reddis" 6379`,
		`process: [sleep, "600"], ready: [{probe: redis, address: "127.0.0.1:@PORT"}]`:       "port @PORT is taken by another program",
		pongProcess + `after-start: [{run: [sh, -c, "echo refused; exit 4"]}], ` + pongProbe: "after-start step 1",
	} {
		p := newProject(t, nil)
		listen(t, "127.0.0.1:"+p.port)
		p.fails(p.host(Options{Keep: true}), p.spec(body), want)
		p.wantNoFilesLeft()
	}
}

func TestCancellingAProcessStackLeavesNothing(t *testing.T) {
	t.Parallel()
	const hang = `[sh, -c, 'exec "@SELF" serve 127.0.0.1:@PORT']`
	for _, body := range []string{
		`requires: {command: ` + hang + `}`,
		`build: ` + hang + `, process: ["true"]`,
		`process: ` + hang + `, ready: [{probe: log, line: never}]`,
	} {
		p := newProject(t, nil)
		h, spec := p.host(Options{Keep: true}), p.spec(body)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { _, err := h.Start(ctx, spec); ended <- err }()
		eventually(t, "it has begun", func() bool { return listening("127.0.0.1:" + p.port) })
		cancel()
		if failure, _ := errors.AsType[*StartError](<-ended); !errors.Is(failure, context.Canceled) || failure.Blocked {
			t.Fatalf("got %+v", failure)
		}
		equal(t, listening("127.0.0.1:"+p.port), false)
		p.wantNoFilesLeft()
	}
}

func TestAKeptProcessIsReusedUntilItsProgramChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, pongScript)
	keep := func() (pid, address string) {
		s := p.start(p.host(Options{Keep: true}), p.spec(builtPong))
		defer func() { must(t, s.Release(t.Context())) }()
		return say(t, s, "PING"), value(t, s, `{{address "redis" 6379}}`)
	}
	defer p.sweep(true)
	first, firstAddress := keep()
	equal(t, p.sweep(false), "")
	again, _ := keep()
	equal(t, again, first)

	p.write(map[string]string{"broker.sh": "# changed\n" + pongScript["broker.sh"]})
	changed, address := keep()
	equal(t, changed == first || listening(firstAddress), false)

	must(t, os.RemoveAll(filepath.Join(p.dir, ".confrun")))
	contains(t, p.sweep(true), "stack broker")
	equal(t, listening(address), false)
	p.wantNoFilesLeft()
}
