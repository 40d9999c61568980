package scaffold

import (
	"context"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/scaffold/survey"
)

// speedUp lets the draft's units run side by side where that is safe.
func (s *scaffolding) speedUp(_ context.Context, d *draft, _ []test) error {
	for i := range d.Stacks {
		s.pace(&d.Stacks[i])
	}
	return nil
}

// pace lets a stack's units run at once where the run showed that they can: on the one broker if its tests overlapped
// there, or else each on a copy of a light broker that they found on a free port.
func (s *scaffolding) pace(st *stack) {
	const atOnce, worthACopy = 4, 10 * time.Second
	if !s.watched() {
		return
	}
	overlapped, longest := true, time.Duration(0)
	for _, part := range s.seen.Parts {
		var busiest time.Duration
		for _, service := range st.services {
			var took time.Duration
			for _, t := range part.Tests {
				if slices.Contains(t.Talked, service.Broker.Name) {
					took += t.Duration
				}
			}
			busiest = max(busiest, took)
		}
		// Tests that took longer in all than their run did must have run at once.
		overlapped, longest = overlapped && (busiest == 0 || 3*busiest > 4*part.Took), max(longest, busiest)
	}
	heavy := slices.ContainsFunc(st.services, func(service *survey.Service) bool { return !service.Broker.Light })
	switch {
	case overlapped && longest > 0:
		st.Parallel = atOnce
	case st.Isolate && !heavy && longest >= worthACopy:
		st.Parallel, st.Fresh = atOnce, true
	}
}
