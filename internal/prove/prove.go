// Package prove shows that a behaviour's tests can fail, by running them against mutants.
package prove

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Case is one patch aimed at one behaviour of one unit.
type Case struct {
	Unit      plan.Unit
	Behaviour string
	Patch     string // relative to the config
	verdict.Trial
}

// Cases lists what to try on the units' behaviours: the given patches, or else those in the config.
func Cases(units []plan.Unit, patches []string) []Case {
	var cases []Case
	for _, unit := range units {
		here := func(on string) bool { return strings.EqualFold(on, unit.Transport.Name+"/"+unit.Configuration.Name) }
		for _, b := range unit.Behaviours {
			for _, patch := range patches {
				cases = append(cases, Case{Unit: unit, Behaviour: b.ID, Patch: patch})
			}
			for _, mutant := range b.Mutants {
				if len(patches) == 0 && (len(mutant.On) == 0 || slices.ContainsFunc(mutant.On, here)) {
					cases = append(cases, Case{Unit: unit, Behaviour: b.ID, Patch: mutant.Patch})
				}
			}
		}
	}
	return cases
}

// Jobs gives each case's whole class without a patch, and then with each. A stack that is already running
// cannot be replaced between trials, so there the class must also pass without a patch at the end.
func Jobs(p *project.Project, cases []Case) []schedule.Job {
	var unpatched, patched []schedule.Job
	noPatch := &schedule.Mutant{Name: verdict.Unpatched}
	for _, c := range cases {
		unit := p.Whole(c.Unit)
		if !slices.ContainsFunc(unpatched, func(job schedule.Job) bool { return job.Unit.ID == unit.ID }) {
			unpatched = append(unpatched, schedule.Job{Unit: unit, Mutant: noPatch})
		}
		patched = append(patched, schedule.Job{Unit: unit, Mutant: &schedule.Mutant{Name: c.Patch, Path: p.Plan.Path(c.Patch), Behaviour: c.Behaviour}})
	}
	again := slices.DeleteFunc(slices.Clone(unpatched), func(job schedule.Job) bool {
		stack := job.Unit.Stack
		return stack == nil || stack.NeedsDocker() || len(stack.Process) > 0
	})
	return slices.Concat(unpatched, patched, again)
}

// Run tries the cases and fills in their trials.
func Run(ctx context.Context, p *project.Project, cases []Case, options schedule.Options) error {
	if err := schedule.Run(ctx, p, Jobs(p, cases), options); err != nil {
		return err
	}
	for i := range cases {
		c := &cases[i]
		sources, err := p.Sources(c.Unit)
		if err != nil {
			return err
		}
		records, err := p.Store.Attempts(c.Unit, sources)
		if err != nil {
			return err
		}
		c.Trial = verdict.Try(records, c.Behaviour, c.Patch)
		f := verdict.Judge(verdict.Subject{Unit: c.Unit.ID, Behaviour: c.Behaviour, Sources: sources}, records, p.Rules())
		if c.Fate == verdict.Killed && (f.Kind == verdict.Failed || f.Kind == verdict.Flaky) {
			c.Fate, c.Killers, c.AlsoHit = verdict.AlreadyFailed, nil, nil
			c.Detail = fmt.Sprintf("it has failed %d of %d without the patch, so a failure with it shows nothing", f.Failures, f.Results)
		}
	}
	return nil
}
