package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/schedule/coverage"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Unfinished narrows units to the behaviours that have no result for the current sources, image and toolchain, and are
// not expected to have none.
func (s *Scope) Unfinished(ctx context.Context, p *project.Project, units []plan.Unit, exempt func(plan.Unit, verdict.Finding) bool) ([]plan.Unit, error) {
	if err := p.ReadSources(units); err != nil {
		return nil, err
	}
	now := &settings{project: p, host: newHost(p, compose.Options{})}
	defer now.host.Close()
	const atOnce = 16 // most of the time goes to waiting for a tool's answer
	shares, err := iter.Mapper[plan.Unit, share]{MaxGoroutines: atOnce}.MapErr(units, func(unit *plan.Unit) (share, error) {
		return unfinishedShare(ctx, now, *unit, exempt)
	})
	var left []plan.Unit
	said := map[string]bool{"": true}
	for i, share := range shares {
		if len(share.behaviours) > 0 {
			left = append(left, units[i].Only(share.behaviours...))
		}
		if !said[share.otherSetting] {
			said[share.otherSetting] = true
			s.Notef("%s", p.Redact(share.otherSetting))
		}
	}
	return left, err
}

// share is what is left to run of one unit.
type share struct {
	behaviours   []string
	otherSetting string // why a result that it has does not count, or ""
}

func unfinishedShare(ctx context.Context, now *settings, unit plan.Unit, exempt func(plan.Unit, verdict.Finding) bool) (left share, err error) {
	findings, err := now.project.FindingsOnStack(unit)
	for _, f := range findings {
		if f.Kind != verdict.Unproven || exempt(unit, f) {
			setting, unknown := now.of(ctx, unit)
			if unknown == nil && setting.Equal(f.Newest.Setting()) {
				continue
			}
			left.otherSetting = describeChange(f.Newest.Setting(), setting, unknown)
		}
		left.behaviours = append(left.behaviours, f.Behaviour)
	}
	return left, err
}

// Unmeasured adds to left those of the units' behaviours that have no coverage.
func Unmeasured(p *project.Project, units, left []plan.Unit) (all []plan.Unit, err error) {
	unfinished := map[[2]string]bool{}
	for _, unit := range left {
		for _, b := range unit.Behaviours {
			unfinished[[2]string{unit.ID, b.ID}] = true
		}
	}
	for _, unit := range units {
		findings, err := p.FindingsOnStack(unit)
		if err != nil {
			return nil, err
		}
		var behaviours []string
		for _, f := range findings {
			if unfinished[[2]string{unit.ID, f.Behaviour}] || coverage.Measured(p.Store, f) == nil {
				behaviours = append(behaviours, f.Behaviour)
			}
		}
		if behaviours != nil {
			all = append(all, unit.Only(behaviours...))
		}
	}
	return all, nil
}

func describeChange(then, now attempt.Setting, unknown error) string {
	const consequence = "so the units on it run again"
	switch {
	case unknown != nil:
		return fmt.Sprintf("cannot tell whether an image or a toolchain has changed, %s: %v", consequence, unknown)
	case then.Toolchain != now.Toolchain:
		return fmt.Sprintf("the toolchain is now %s, %s", now.Toolchain, consequence)
	}
	for _, service := range slices.Sorted(maps.Keys(now.Images)) {
		if then.Images[service] != now.Images[service] {
			return fmt.Sprintf("the image of service %s is now %s, %s", service, now.Images[service], consequence)
		}
	}
	return "a stack's services have changed, " + consequence
}
