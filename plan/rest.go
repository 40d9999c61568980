package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
)

// RestName is the class of every rest unit. Such a unit judges all its tests as one behaviour of that
// name, which has no ledger cell.
const RestName = "rest"

// Rest says which tests a rest unit runs: all those of its transport that no other unit takes.
type Rest struct {
	// Within, unless it is empty, holds the only tests that the unit may run. That is so where another
	// transport's rest unit runs the remainder of a suite that the two share.
	Within []Pattern
	Taken  []Taken
	// InParts are left to the transport's other rest units, each of which IsPart. Such a test still counts here if the
	// runner could not leave it out.
	InParts []Pattern `json:",omitempty"`
	IsPart  bool      `json:",omitempty"`
	// Quarantined has a pattern for each entry of Quarantine. Those tests run like any others.
	Quarantined []Pattern     `json:",omitempty"`
	Quarantine  []Quarantined `json:"-"` // its reasons are no part of a fingerprint
	// Claims, unless it is nil, makes the unit answer for all that its tool would run by itself in its dir.
	// It lists what transports take, and what the config leaves out on purpose.
	Claims []Claim `json:",omitempty"`
}

// Taken names tests that another unit runs.
type Taken struct {
	Pattern Pattern
	// Packages are the only ones in which the other unit runs them; nil for all of the rest unit's. They are
	// given only where names do not tell packages apart, as in Go.
	Packages []string
}

// Takes reports whether a reported test is the unit's. A name does not tell its package, so a test that
// another unit runs only in some packages is the unit's if it ran here.
func (r *Rest) Takes(name string) bool {
	matches := func(p Pattern) bool { return p.Match(name) }
	return (len(r.Within) == 0 || slices.ContainsFunc(r.Within, matches)) &&
		!slices.ContainsFunc(r.Taken, func(t Taken) bool { return t.Packages == nil && matches(t.Pattern) })
}

// Parents gives a test of whether a reported name lies above one of the unit's patterns.
func (r *Rest) Parents() func(name string) bool {
	atDepth := map[int][]Pattern{}
	for _, p := range slices.Concat(mapped(r.Taken, func(t Taken) Pattern { return t.Pattern }), r.Within, r.InParts) {
		for depth, parent := range p.parents() {
			atDepth[depth] = append(atDepth[depth], parent)
		}
	}
	for depth, parents := range atDepth {
		atDepth[depth] = distinct(parents, Pattern.text)
	}
	return func(name string) bool {
		return len(atDepth) > 0 && slices.ContainsFunc(atDepth[strings.Count(name, atDepth[0][0].Separator)], func(p Pattern) bool { return p.Match(name) })
	}
}

// parents gives the pattern cut after each of its segments but the last.
func (p Pattern) parents() (parents []Pattern) {
	segments := p.Segments()
	for depth := 1; depth < len(segments); depth++ {
		parents = append(parents, Pattern{strings.Join(segments[:depth], p.Separator), p.Separator})
	}
	return parents
}

// WithCells gives the units that have cells in the ledger, which are all but the rest units.
func WithCells(units []Unit) []Unit {
	return slices.DeleteFunc(slices.Clone(units), func(u Unit) bool { return u.Rest != nil })
}

// addRestUnits puts each rest unit after its transport's other units.
func (r *reader) addRestUnits(budget time.Duration) {
	patterns, claims := map[*Transport][]Pattern{}, r.claims()
	suites, order := map[string][]*Transport{}, map[*Transport]int{}
	for i, t := range r.plan.Transports {
		order[t] = i
		patterns[t] = claims.of(t)
		suites[t.suite()] = append(suites[t.suite()], t)
	}
	parents := map[*Transport][]Pattern{}
	for _, t := range r.withRest {
		suite := suites[t.suite()]
		parents[t.Transport] = ownParents(t.Transport, claims.of(t.Transport, suite...), suite, patterns)
	}
	for _, t := range r.withRest {
		rest := shareOfSuite(t.Transport, suites[t.suite()], parents)
		for _, other := range r.plan.Transports {
			if t.project() == other.project() {
				rest.leaveOut(t.Transport, other, claims.of(other, t.Transport))
			}
		}
		r.checkLeftOut(t)
		rest.Quarantine, rest.Quarantined = t.Quarantine, r.quarantinePatterns(t)
		rest.Claims = r.plan.claimsOf(t.Transport)
		behaviour, expected := &Behaviour{ID: RestName}, Expectation{Behaviour: RestName}
		if len(patterns[t.Transport]) == 0 { // nothing else would show that the transport has any test
			expected.Count = 1
		}
		r.plan.Units = append(r.plan.Units, t.splitRest(Unit{
			ID: t.Name + "/-/" + RestName, Transport: t.Transport, Configuration: t.RestConfiguration, Stack: t.RestConfiguration.Stack,
			Class: &Class{Name: RestName, Behaviours: []*Behaviour{behaviour}}, Budget: cmp.Or(t.Budget, budget),
			Behaviours: []*Behaviour{behaviour}, Expected: []Expectation{expected}, Rest: rest,
		})...)
	}
	slices.SortStableFunc(r.plan.Units, func(a, b Unit) int { return order[a.Transport] - order[b.Transport] })
}

// suite is the same for transports that build the very same tests.
func (t *Transport) suite() string {
	return fmt.Sprintf("%s %q %q", t.project(), slices.Sorted(slices.Values(t.Packages)), t.Args)
}

// project is the same for transports whose tests may be the same ones.
func (t *Transport) project() string {
	return fmt.Sprintf("%s %q %q %q", t.Runner, t.Dir, t.Command, t.Framework)
}

// ownParents gives the outermost parents of some of a transport's tests that hold no test of the others in its suite.
// What else lies beneath them most likely needs this transport's stack.
func ownParents(t *Transport, tests []Pattern, suite []*Transport, patterns map[*Transport][]Pattern) (parents []Pattern) {
	isOwn := map[string]bool{}
	for _, p := range tests {
		for _, parent := range p.parents() {
			own, known := isOwn[parent.Text]
			if !known {
				own = !slices.ContainsFunc(suite, func(other *Transport) bool { return other != t && overlapsAny(parent, patterns[other]) })
				if isOwn[parent.Text] = own; own {
					parents = append(parents, parent)
				}
			}
			if own {
				break
			}
		}
	}
	return parents
}

func overlapsAny(p Pattern, others []Pattern) bool {
	return slices.ContainsFunc(others, func(other Pattern) bool { return overlaps(p, other) })
}

// shareOfSuite splits a suite among the rest units of its transports. Each takes what lies beneath its own
// parents. The remainder goes to those that have no such parents, or else to the first.
func shareOfSuite(t *Transport, suite []*Transport, parents map[*Transport][]Pattern) *Rest {
	sharers := slices.DeleteFunc(slices.Clone(suite), func(other *Transport) bool { return !other.Rest })
	someHaveNone := slices.ContainsFunc(sharers, func(other *Transport) bool { return len(parents[other]) == 0 })
	if len(parents[t]) > 0 && (someHaveNone || sharers[0] != t) {
		return &Rest{Within: parents[t]}
	}
	rest := new(Rest)
	for _, other := range sharers {
		if other != t {
			rest.Taken = append(rest.Taken, mapped(parents[other], func(p Pattern) Taken { return Taken{Pattern: p} })...)
		}
	}
	return rest
}

// leaveOut adds the tests of a transport's behaviours and controls. Where it is not certain that the other
// transport runs a test, the rest unit keeps it: to run twice is better than never.
func (r *Rest) leaveOut(t, other *Transport, patterns []Pattern) {
	// Without `packages` a runner has a default of its own, which need not hold those that are named.
	runsAll := len(without(t.Packages, other.Packages...)) == 0 && (len(t.Packages) > 0 || len(other.Packages) == 0)
	goNames := runnerinfo.Named(t.Runner).GoNames
	if goNames && foldersApart(t.Packages, other.Packages) {
		return
	}
	earlier := &Rest{Taken: r.Taken[:min(len(r.Taken), comparedWithTaken)]}
	for _, p := range patterns {
		switch {
		case len(r.Within) > 0 && !overlapsAny(p, r.Within), !earlier.Takes(p.Text):
		case runsAll, other.namesPackage(p):
			r.Taken = append(r.Taken, Taken{Pattern: p})
		case goNames:
			r.Taken = append(r.Taken, Taken{p, other.Packages})
		}
	}
}

// namesPackage reports whether a pattern starts with one of the transport's packages, and so fits no test of another.
func (t *Transport) namesPackage(p Pattern) bool {
	return runnerinfo.Named(t.Runner).NamesHoldPackage && slices.ContainsFunc(t.Packages, func(name string) bool {
		name = strings.ReplaceAll(strings.TrimSuffix(path.Clean(name), ".py"), "/", ".")
		return strings.HasPrefix(p.Text, name+".") || strings.HasPrefix(p.Text, name+"::")
	})
}

// foldersApart reports whether two lists of Go packages are certain to have none in common.
func foldersApart(a, b []string) bool {
	mayHold := func(outer, inner string) bool {
		prefix, _, wild := strings.Cut(path.Clean(outer), "...")
		return !strings.HasPrefix(outer, ".") || strings.HasPrefix(prefix, "..") ||
			path.Clean(outer) == path.Clean(inner) || wild && strings.HasPrefix(path.Clean(inner)+"/", prefix)
	}
	return !slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return mayHold(x, y) || mayHold(y, x) })
	})
}

// comparedWithTaken bounds the search for patterns that an earlier one covers, which only shortens a filter.
const comparedWithTaken = 200
