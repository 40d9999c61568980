package plan

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Warnings says, in a sentence each, what is legal in the config and probably not meant. That includes
// those of the units that could time out where they should fail: their budget is less than the time
// that their behaviours need to give up by themselves.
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
