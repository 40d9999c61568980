package plan

import (
	"fmt"
	"math"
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
	// Rest is nil unless this is a transport's rest unit, whose one Expectation has no pattern.
	Rest *Rest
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

// OnEachStack gives the unit on its own stack, and then on its embedded one if it has one.
func (u Unit) OnEachStack() []Unit {
	u.Stack = u.Configuration.Stack
	if embedded, _ := u.OnEmbedded(); embedded.Stack != u.Stack {
		return []Unit{u, embedded}
	}
	return []Unit{u}
}

// BehaviourIDs lists the ids of the unit's behaviours.
func (u Unit) BehaviourIDs() []string {
	return mapped(u.Behaviours, func(b *Behaviour) string { return b.ID })
}

// Patterns lists the names of the tests that the unit's behaviours and controls take. A rest unit has none.
func (u Unit) Patterns() []Pattern {
	if u.Rest != nil {
		return nil
	}
	return mapped(u.Expected, func(e Expectation) Pattern { return e.Pattern })
}

// Warnings describes what is legal in the config but probably a mistake. That includes each of the
// units whose budget is less than the time that its tests need to give up by themselves.
func (p *Plan) Warnings(units []Unit) []string {
	warnings := slices.Clone(p.warnings)
	// Units of one transport and class share a budget, and so share a warning.
	warned := map[string]bool{}
	for _, u := range units {
		needed := u.timeToFail()
		name := u.Transport.Name + "/*/" + u.Class.Name
		if needed <= u.Budget || warned[name] {
			continue
		}
		warned[name] = true
		if len(u.Transport.Configurations) == 1 {
			name = u.ID
		}
		warnings = append(warnings, fmt.Sprintf(
			"%s has a budget of %s, but its behaviours need %s to fail by themselves, so a failure could end as timed-out; raise the timeout of class %s",
			name, u.Budget, needed, u.Class.Name))
	}
	return warnings
}

// timeToFail is how long the unit takes if each test waits out its bound, one after another.
func (u Unit) timeToFail() time.Duration {
	total := 0.0
	for _, b := range u.Behaviours {
		total += float64(b.Bound) * float64(b.Count) * float64(max(1, len(u.Transport.Variants)))
	}
	return time.Duration(min(total, math.MaxInt64/2))
}
