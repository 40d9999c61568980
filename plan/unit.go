package plan

import (
	"slices"
	"time"
)

// Unit is what runs: one class of behaviours, for one configuration of one transport.
type Unit struct {
	ID            string // transport/configuration/class
	Transport     *Transport
	Configuration *Configuration
	Class         *Class
	Stack         *Stack // nil for none
	Budget        time.Duration

	// Behaviours are the class's, or those of them that were selected.
	Behaviours []*Behaviour
	// Expected holds each of Behaviours in each variant, and then each control in each variant.
	Expected []Expectation
}

// Expectation is what a unit's run must report for one behaviour or control in one variant.
type Expectation struct {
	Behaviour string // "" for a control
	Control   string
	Variant   string
	Count     int
	Pattern   Pattern
}

// Only narrows the unit to the given behaviours. Its controls stay.
func (u Unit) Only(behaviours ...string) Unit {
	u.Behaviours = slices.DeleteFunc(slices.Clone(u.Behaviours), func(b *Behaviour) bool {
		return !slices.Contains(behaviours, b.ID)
	})
	u.Expected = slices.DeleteFunc(slices.Clone(u.Expected), func(e Expectation) bool {
		return e.Behaviour != "" && !slices.Contains(behaviours, e.Behaviour)
	})
	return u
}

// OnEmbedded gives the unit as it runs without Docker. It reports false when the unit has a stack
// and no embedded one to take its place.
func (u Unit) OnEmbedded() (Unit, bool) {
	if u.Configuration.Embedded != nil {
		u.Stack = u.Configuration.Embedded
		return u, true
	}
	return u, u.Stack == nil || len(u.Stack.Process) > 0
}

// BehaviourIDs lists the ids of the unit's behaviours.
func (u Unit) BehaviourIDs() []string {
	ids := make([]string, len(u.Behaviours))
	for i, b := range u.Behaviours {
		ids[i] = b.ID
	}
	return ids
}

// Patterns lists the names of the tests that the unit runs.
func (u Unit) Patterns() []Pattern {
	patterns := make([]Pattern, len(u.Expected))
	for i, e := range u.Expected {
		patterns[i] = e.Pattern
	}
	return patterns
}
