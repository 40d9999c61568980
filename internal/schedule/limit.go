package schedule

import (
	"slices"
	"time"

	"github.com/confrun/confrun/plan"
)

// slowdown is how many times longer than last time a unit may take on another machine.
const slowdown = 3

// Longest bounds the time that one run of the units can take: as if nothing ran side by side, every
// deadline was nearly met, and every unit used up a round of re-runs.
func Longest(p *plan.Plan, units []plan.Unit) time.Duration {
	const attempts = 1 + splitBudgets + 1
	var total time.Duration
	counted := map[any]bool{}
	once := func(key any, d time.Duration) {
		if !counted[key] {
			counted[key], total = true, total+d
		}
	}
	for _, unit := range units {
		total += attempts * unit.Budget
		once(unit.Transport, p.BuildTimeout)
		if stack := unit.Stack; stack != nil {
			once(stack, p.BuildTimeout+stack.Requires.Timeout)
			total += attempts * stack.ReadyTimeout
		}
	}
	return total
}

// Ample is a time that is enough for a run of the units, going by how long each took before. It lets any one of them hang
// until its budget ends, so that it is confrun that stops the unit and says why. A unit that never ran counts as in Longest.
func Ample(p *plan.Plan, units []plan.Unit, took map[string]time.Duration) time.Duration {
	var unknown []plan.Unit
	var started []*plan.Stack
	var total, hang, build time.Duration
	for _, unit := range units {
		last, known := took[unit.ID]
		if !known {
			unknown = append(unknown, unit)
			continue
		}
		total += min(slowdown*last, unit.Budget)
		hang, build = max(hang, unit.Budget), p.BuildTimeout
		if stack := unit.Stack; stack != nil && (stack.Fresh || !slices.Contains(started, stack)) {
			started = append(started, stack)
			total += stack.ReadyTimeout
		}
	}
	return build + total + hang + Longest(p, unknown)
}
