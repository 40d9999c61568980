package attempt

import (
	"reflect"
	"slices"
)

// Rewritten gives a copy of the record in which each test's or file's name, and each message, has gone through
// the function for its kind. That is all the text which a record takes from outside confrun.
func (r Record) Rewritten(name, message func(string) string) *Record {
	names := func(texts []string) (rewritten []string) {
		for _, text := range texts {
			rewritten = append(rewritten, name(text))
		}
		return rewritten
	}
	note := func(n *Note) *Note {
		if n == nil {
			return nil
		}
		return &Note{Test: name(n.Test), File: name(n.File), Line: n.Line, Message: message(n.Message), Gist: n.Gist, ByHand: message(n.ByHand)}
	}
	r.Output, r.Checks = message(r.Output), slices.Clone(r.Checks)
	for _, sentences := range []any{&r.Faults, &r.Doubts} {
		for _, sentence := range reflect.ValueOf(sentences).Elem().Fields() {
			sentence.SetString(message(sentence.String()))
		}
	}
	r.Untaken, r.BrokerErrors, r.Skips = names(r.Untaken), names(r.BrokerErrors), slices.Clone(r.Skips)
	for i := range r.Skips {
		r.Skips[i].Reason = name(r.Skips[i].Reason)
	}
	for i := range r.Checks {
		r.Checks[i].Nearest, r.Checks[i].Quarantined = names(r.Checks[i].Nearest), slices.Clone(r.Checks[i].Quarantined)
	}
	for _, t := range r.Tallies() {
		t.Open, t.Failure, t.Skip, t.More = names(t.Open), note(t.Failure), note(t.Skip), slices.Clone(t.More)
		t.FailedTests, t.RetriedTests, t.PassedTests = names(t.FailedTests), names(t.RetriedTests), names(t.PassedTests)
		for i := range t.More {
			t.More[i] = note(t.More[i])
		}
	}
	return &r
}

// Tallies lists those of the checks, and then those of the other tests.
func (r *Record) Tallies() (all []*Tally) {
	for i := range r.Checks {
		all = append(all, &r.Checks[i].Tally)
		for j := range r.Checks[i].Quarantined {
			all = append(all, &r.Checks[i].Quarantined[j])
		}
	}
	return append(all, &r.Siblings, &r.Others)
}
