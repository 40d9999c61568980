package infer

import (
	"slices"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

// talksTo gives the brokers that a parent's tests talk to, or "" if most of them talk to none. A few tests of a real broker
// need no connection, and a few among mocked ones may use the real thing.
func (in *inference) talksTo(tests []int) string {
	if ran := lists.Kept(tests, func(test int) bool { return !in.Tests[test].Skipped }); len(ran) > 0 {
		tests = ran
	}
	talking := lists.Kept(tests, func(test int) bool { return in.Tests[test].Needs != "" })
	if len(talking) == 0 || 2*len(talking) < len(tests) {
		return ""
	}
	return lists.Commonest(lists.Mapped(talking, func(test int) string { return in.Tests[test].Needs }))
}

// seenToTalkTo is talksTo, where that was watched.
func (in *inference) seenToTalkTo(tests []int) string {
	if len(in.Watched) == 0 {
		return ""
	}
	return in.talksTo(tests)
}

// mocked reports whether tests that are named for a broker were seen not to talk to it. With siblings that talk to theirs,
// that holds even for a broker that was not started.
func (in *inference) mocked(word string, tests []int, siblingsTalk bool) bool {
	b := broker.Called(word)
	if b == nil || len(in.Watched) == 0 || in.talksTo(tests) != "" || slices.ContainsFunc(tests, func(test int) bool { return in.Tests[test].SelfServed }) {
		return false
	}
	return siblingsTalk || slices.Contains(in.Watched, b.Name)
}

// nameFor gives a transport's name: that of the broker which it was seen to talk to, or else the word in its tests' names.
func (in *inference) nameFor(word string, tests []int) string {
	b := broker.Named(in.seenToTalkTo(tests))
	if b == nil || word == b.Probe && word != "amqp" {
		return word // MQTT is served by many brokers
	}
	return b.Name
}

// brokersOf lists what the transports talk to.
func (in *inference) brokersOf(transports []Transport) (brokers []string) {
	for _, t := range transports {
		if talked := in.talksTo(t.Tests); talked != "" {
			brokers = lists.Added(brokers, talked)
		}
	}
	return brokers
}
