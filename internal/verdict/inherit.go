package verdict

import (
	"cmp"
	"path"
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

// Heir is a unit under its present names. History belongs to a test and its sources, so the unit inherits
// the attempts that ran its tests before a class, a row, a stack or a behaviour was renamed or moved.
type Heir struct {
	Plan             *plan.Plan
	Unit             plan.Unit // with all the behaviours of its class
	Sources, Lineage string
}

// Succeeds reports whether the attempt ran what the unit runs, under other names.
func (h Heir) Succeeds(r *attempt.Record) bool {
	configuration := path.Dir(r.Unit)
	sameConfiguration := configuration == path.Dir(h.Unit.ID)
	sameSources := r.Sources == h.Sources && (sameConfiguration || r.Lineage == "")
	sameLineage := r.Lineage != "" && r.Lineage == h.Lineage
	if r.Unit == h.Unit.ID && r.Sources == h.Sources || !sameSources && !sameLineage {
		return false
	}
	// A configuration that is still in the config keeps its history to itself.
	return sameConfiguration || !slices.ContainsFunc(h.Plan.Units, func(u plan.Unit) bool { return path.Dir(u.ID) == configuration })
}

// Inherit copies an attempt that the unit succeeds, with the unit's names in place of the old ones. Checks
// keep their places, and those of other units' behaviours lose their names.
func (h Heir) Inherit(r *attempt.Record) *attempt.Record {
	inherited := *r
	inherited.Unit, inherited.Sources, inherited.RanAs = h.Unit.ID, h.Sources, cmp.Or(r.RanAs, r.Unit)
	inherited.Checks = slices.Clone(r.Checks)
	for i := range inherited.Checks {
		inherited.Checks[i].Behaviour = ""
	}
	places, incomplete := map[string][]int{}, map[string]bool{}
	for _, e := range h.Unit.Expected {
		at := slices.IndexFunc(r.Checks, func(check attempt.Check) bool {
			return check.Behaviour != "" && check.Pattern == e.Pattern.Text && check.Want == e.Count
		})
		places[e.Behaviour] = append(places[e.Behaviour], at)
		incomplete[e.Behaviour] = incomplete[e.Behaviour] || at < 0
	}
	for behaviour, checks := range places {
		for _, at := range checks {
			if !incomplete[behaviour] {
				inherited.Checks[at].Behaviour = behaviour
			}
		}
	}
	return &inherited
}
