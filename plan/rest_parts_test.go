package plan

import (
	"slices"
	"strings"
	"testing"
)

const splitTransport = twoBehaviours + `transports: {k: {runner: pytest, packages: [t], rest: true, name: "t.bus.Suite.{{test}}", `

func TestEachTestOfASplitRestIsInExactlyOneUnit(t *testing.T) {
	p := mustLoad(t, splitTransport+`split: [[t.slow, t.bus.Suite], t.retry_*]}}`)
	for name, want := range map[string]string{
		"t.slow.test_a": "k/-/rest-2", "t.bus.Suite.Extra": "k/-/rest-2", "t.retry_often.test_a": "k/-/rest-3",
		"t.bus.Suite.Ack": "k/default/requeue", "t.slower.test_a": "k/-/rest", "t.new.test_a": "k/-/rest",
	} {
		matches := func(p Pattern) bool { return p.Match(name) }
		var units []string
		for _, u := range p.Units {
			if slices.ContainsFunc(u.Patterns(), matches) || u.Rest != nil && u.Rest.Takes(name) && !slices.ContainsFunc(u.Rest.InParts, matches) {
				units = append(units, u.ID)
			}
		}
		same(t, []string{want}, units)
	}
	same(t, []bool{false, true, false, false}, mapped(p.Units, Unit.Accounts))
	if !p.Units[1].Rest.Takes("t.slow.test_a") {
		t.Error("a part's test that the runner could not leave out would count nowhere")
	}
}

func TestAQuarantineGoesToThePartThatRunsItsTests(t *testing.T) {
	p := mustLoad(t, splitTransport+`split: [[t.slow]], quarantine: [{test: t.slow.Old, issue: 1, reason: a}, {test: t.new, issue: 2, reason: b}]}}`)
	for i, want := range []Quarantined{{"t.new", 2, "b"}, {"t.slow.Old", 1, "a"}} {
		rest := p.Units[i+1].Rest
		same(t, []Quarantined{want}, rest.Quarantine)
		same(t, []Pattern{{want.Test, "."}}, rest.Quarantined)
	}
}

func TestASplitOrABatchThatCouldNotWorkIsRefused(t *testing.T) {
	for config, want := range map[string]string{
		splitTransport + `split: [[t.a], [t.a.B]]}}`:                                                      "could match the same test",
		splitTransport + `split: [[t.bus.Suite.Ack]]}}`:                                                   "another unit takes it",
		splitTransport + `split: [[t.a], []]}}`:                                                           "names no test",
		splitTransport + `split: [[t.a.B]], quarantine: [{test: t.a, issue: 1, reason: a}]}}`:             "lies partly in",
		twoBehaviours + `transports: {k: {runner: go, name: "T/{{test}}", split: [[A]]}}`:                 "has no `rest: true`",
		twoBehaviours + `transports: {k: {runner: command, command: [a], name: "{{test}}", batch: true}}`: "picks the tests itself",
		"version: 1\n" + `transports: {k: {runner: go, rest: true, batch: true}}`:                         "runs only its rest unit",
	} {
		if err := loadFault(t, config); !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", config, err, want)
		}
	}
}
