package compose

import (
	"errors"
	"testing"
)

func TestOnlyARequirementThatWasCheckedAndIsAbsentBlocks(t *testing.T) {
	t.Setenv("CONFRUN_SET", "yes")
	t.Setenv("CONFRUN_EMPTY", "")
	for _, test := range []struct {
		body, says    string
		blocked, past bool
	}{
		{`requires: {env: [CONFRUN_SET, CONFRUN_EMPTY, CONFRUN_UNSET]}`, "requires CONFRUN_EMPTY and CONFRUN_UNSET", true, false},
		{`requires: {command: [sh, -c, "echo please log in; exit 1"]}`, "exited with code 1\n  please log in", true, false},
		{`requires: {env: [CONFRUN_UNSET]}, build: ["false"], process: ["false"]`, "requires CONFRUN_UNSET", true, false},
		{`requires: {command: [sleep, "600"], timeout: 100ms}`, "no answer within 100ms", false, false},
		{`requires: {command: [./absent]}`, "could not be checked: cannot start ./absent", false, false},
		{`requires: {command: [sh, -c, "kill -9 $$"]}`, "was ended by SIGKILL", false, false},
		{`requires: {env: [CONFRUN_SET], command: ["true"]}, ready-timeout: 100ms, ready: [{probe: redis, address: "127.0.0.1:@PORT"}]`, "not ready within", false, true},
		{`ready: [{probe: redis, address: '{{env "CONFRUN_SET"}}'}]`, "needs host:port", false, true},
	} {
		p := newProject(t, nil)
		_, err := p.host(Options{}).Start(t.Context(), p.spec(test.body))
		failure, failed := errors.AsType[*StartError](err)
		if !failed || failure.Blocked != test.blocked || failure.PastRequires != test.past {
			t.Fatalf("%s: got %#v", test.body, err)
		}
		contains(t, err.Error(), test.says)
	}
}

const runningSpec = `ready: [{probe: redis, address: "127.0.0.1:@PORT"}]`

func TestARunningStackIsProbedAroundEachAttempt(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for probes to give up")
	}
	t.Parallel()
	for _, when := range []string{"before", "during", "at the end"} {
		p := newProject(t, nil)
		broker := listen(t, "127.0.0.1:"+p.port)
		s := p.start(p.host(Options{}), p.spec(runningSpec))
		w, err := s.Watch(t.Context())
		must(t, err)
		equal(t, w.End(""), "")
		if when != "during" {
			s.stopFollowing()
		}
		w, err = s.Watch(t.Context())
		must(t, err)
		broker.Close()
		eventually(t, "it is closed", func() bool { return !listening("127.0.0.1:" + p.port) })
		switch when {
		case "before":
			_, err := s.Watch(t.Context())
			equal(t, err != nil, true)
		case "during":
			<-w.Lost()
		}
		contains(t, w.End(""), "the broker stopped answering")
	}
}

func TestTwoRunsNeverShareARunningStack(t *testing.T) {
	t.Parallel()
	first, second := newProject(t, nil), newProject(t, nil)
	listen(t, "127.0.0.1:"+first.port)
	second.port = first.port
	for _, test := range []struct {
		other          *project
		body, resource string
	}{
		{second, runningSpec, "port @PORT"},
		{second, `env: {URL: "cloud://` + first.name + `"}`, "stack broker with settings"},
		{first, `parallel: 2`, "stack broker of project"},
	} {
		held := first.start(first.host(Options{}), first.spec(test.body))
		finish := test.other.startLater(t.Context(), test.other.host(Options{}), test.body, test.resource)
		must(t, held.Release(t.Context()))
		s, err := finish()
		must(t, err)
		must(t, s.Release(t.Context()))
	}
	equal(t, listening("127.0.0.1:"+first.port), true)
}
