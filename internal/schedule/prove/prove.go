// Package prove shows that a behaviour's tests can fail, by running them against mutants.
package prove

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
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
func Cases(p *plan.Plan, units []plan.Unit, patches []string) (cases []Case, err error) {
	for _, unit := range units {
		here := func(on string) bool { return strings.EqualFold(on, unit.Transport.Name+"/"+unit.Configuration.Name) }
		for _, b := range unit.Behaviours {
			for _, patch := range patches {
				absolute, _ := filepath.Abs(patch)
				patch, _ = files.Within(p.Root, absolute)
				cases = append(cases, Case{Unit: unit, Behaviour: b.ID, Patch: patch})
			}
			for _, mutant := range b.Mutants {
				if len(patches) == 0 && (len(mutant.On) == 0 || slices.ContainsFunc(mutant.On, here)) {
					cases = append(cases, Case{Unit: unit, Behaviour: b.ID, Patch: mutant.Patch})
				}
			}
		}
	}
	if len(cases) == 0 {
		return nil, exit.Usagef("no selected behaviour has a mutant; give --patch FILE, or list patches under the behaviour's `mutants`")
	}
	for _, c := range cases {
		if !files.IsRegular(p.Path(c.Patch)) {
			return nil, exit.Usagef("there is no patch file %s; make one with `git diff > FILE`", files.Nearby(p.Path(c.Patch)))
		}
	}
	return cases, nil
}

// Jobs gives each case's whole class without a patch, and then with each. A stack that is already running
// cannot be replaced between trials, so there the class must also pass without a patch at the end.
func Jobs(p *project.Project, cases []Case) []schedule.Job {
	var unpatched, patched []schedule.Job
	// Every trial of a run is made in the same way, so that only its patch can explain a difference.
	copiesStack := slices.ContainsFunc(cases, func(c Case) bool { return patchesStack(p.Plan, c) })
	noPatch := &schedule.Mutant{Name: verdict.Unpatched, CopiesStack: copiesStack}
	for _, c := range cases {
		unit := p.Whole(c.Unit)
		if !slices.ContainsFunc(unpatched, func(job schedule.Job) bool { return job.Unit.ID == unit.ID }) {
			unpatched = append(unpatched, schedule.Job{Unit: unit, Mutant: noPatch})
		}
		mutant := &schedule.Mutant{Name: c.Patch, Path: p.Plan.Path(c.Patch), Behaviour: c.Behaviour, CopiesStack: copiesStack}
		patched = append(patched, schedule.Job{Unit: unit, Mutant: mutant})
	}
	again := slices.DeleteFunc(slices.Clone(unpatched), func(job schedule.Job) bool {
		stack := job.Unit.Stack
		return stack == nil || stack.NeedsDocker() || len(stack.Process) > 0
	})
	return slices.Concat(unpatched, patched, again)
}

var patchHeader = regexp.MustCompile(`(?m)^(?:---|\+\+\+|diff --git) .*`)

// patchesStack reports whether a case's patch may change one of its stack's files. A patch's paths can start
// in several places, so the last part of a name is enough.
func patchesStack(p *plan.Plan, c Case) bool {
	if c.Unit.Stack == nil {
		return false
	}
	patch, _ := os.ReadFile(p.Path(c.Patch))
	headers := strings.Join(patchHeader.FindAllString(string(patch), -1), "\n")
	return slices.ContainsFunc(compose.SourceFiles(p.Root, c.Unit.Stack), func(name string) bool {
		return strings.Contains(headers, path.Base(name))
	})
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
		findings, err := p.FindingsOnStack(c.Unit.Only(c.Behaviour))
		if err != nil {
			return err
		}
		if f := findings[0].LastResult(); c.Fate == verdict.Killed && f.Kind.Fails() {
			c.Fate, c.Killers, c.AlsoHit = verdict.AlreadyFailed, nil, nil
			c.Detail = fmt.Sprintf("it has failed %d of %d without the patch, so a failure with it shows nothing", f.Failures, f.Results)
		}
	}
	return nil
}

// Conclude gives the error with which the tried cases end a command: none if every mutant was killed.
func Conclude(cases []Case) error {
	switch {
	case slices.ContainsFunc(cases, func(c Case) bool { return c.Fate == verdict.Survived || c.Fate == verdict.AlreadyFailed }):
		return exit.With(exit.Failure, nil)
	case slices.ContainsFunc(cases, func(c Case) bool { return strings.HasPrefix(c.Detail, schedule.PatchRejected) }):
		return exit.Usagef("%s; make it again with `git diff` on the current sources", schedule.PatchRejected)
	case slices.ContainsFunc(cases, func(c Case) bool { return c.Fate != verdict.Killed }):
		return exit.With(exit.NoResult, nil)
	}
	return nil
}
