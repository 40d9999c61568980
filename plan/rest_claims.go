package plan

import (
	"maps"
	"slices"
)

// claim is the tests that one configuration's behaviours and controls take.
type claim struct {
	*Configuration
	patterns []Pattern
}

type claims map[*Transport][]claim

func (r *reader) claims() claims {
	patterns, all := map[*Configuration][]Pattern{}, claims{}
	for _, unit := range r.plan.Units {
		patterns[unit.Configuration] = append(patterns[unit.Configuration], unit.Patterns()...)
	}
	for _, c := range r.configurations {
		t := c.transport.Transport
		all[t] = append(all[t], claim{c.result, patterns[c.result]})
	}
	return all
}

// of gives a transport's patterns, but none of a suite that one of the others runs too, with another stack, env
// or args. A test that ran with one set-up says nothing of the other.
func (all claims) of(t *Transport, others ...*Transport) (patterns []Pattern) {
	for _, c := range all[t] {
		repeats := func(other *Transport) bool {
			rest := other.RestConfiguration
			if other == t || rest == nil || rest.Stack == c.Stack && maps.Equal(rest.Env, c.Env) && slices.Equal(other.Args, t.Args) {
				return false
			}
			return slices.ContainsFunc(all[other], func(theirs claim) bool {
				return slices.ContainsFunc(c.patterns, func(p Pattern) bool { return overlapsAny(p, theirs.patterns) })
			})
		}
		if !slices.ContainsFunc(others, repeats) {
			patterns = append(patterns, c.patterns...)
		}
	}
	return distinct(patterns, Pattern.text)
}

func (p Pattern) text() string { return p.Text }
