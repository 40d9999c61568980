package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// discovery runs the units of a config that has only rest units, one after another. It records no attempts.
type discovery struct {
	*scaffolding
	plan    *plan.Plan
	store   *store.Store
	host    *compose.Host
	scratch *store.Scratch
}

// discover runs the whole suite once, and gives its tests.
func (s *scaffolding) discover(ctx context.Context) (_ []test, err error) {
	drafted, err := s.draft(infer.Matrix{}, nil)
	if err != nil {
		return nil, err
	}
	d := discovery{scaffolding: s}
	if d.plan, err = s.load(drafted); err != nil {
		return nil, err
	}
	if d.store, err = store.Open(filepath.Join(d.plan.Root, store.Folder)); err != nil {
		return nil, err
	}
	if err := d.store.Create(); err != nil {
		return nil, err
	}
	d.host = compose.NewHost(compose.Options{
		Root: d.plan.Root, StateDir: d.store.Stacks(), Processes: d.store.Processes(), BuildTimeout: d.plan.BuildTimeout,
		Notify: func(stack, message string) { s.Progress("stack %s: %s", stack, message) },
	})
	defer d.host.Close()
	if _, err := d.host.Sweep(ctx, false); err != nil {
		s.Progress("could not remove all that an earlier run left: %v", err)
	}
	if d.scratch, err = d.store.NewScratch(store.NewID(time.Now())); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.scratch.Remove()) }()
	return d.runAll(ctx, drafted)
}

// runAll goes on after a part that fails, since the others' names still make a config, and rest takes what was not seen.
func (d discovery) runAll(ctx context.Context, drafted draft) (tests []test, err error) {
	secrets := logs.NewRedactor((&project.Project{Plan: d.plan}).Secrets(os.Environ()))
	var faults []error
	ran := map[bool]bool{} // by whether the unit has a stack
	for i, unit := range d.plan.Units {
		log := filepath.Join(store.Folder, "discover", store.Slug(unit.Transport.Name)+".log")
		report, err := d.run(ctx, unit, d.plan.Path(log))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		seen, su := leaves(report.Tests), drafted.Transports[i].suite
		for _, place := range d.repo.Adopt(lists.Mapped(seen, nameOf), su.Project) {
			place.Brokers, su.places = su.needs(), append(su.places, place)
		}
		own := locate(seen, su.places)
		tests = append(tests, own...)
		ran[unit.Stack != nil] = ran[unit.Stack != nil] || slices.ContainsFunc(own, func(t test) bool { return t.Status == runners.Passed || t.Status == runners.Failed })
		fault := cmp.Or(report.LogLimit, report.Crashed)
		if err != nil {
			fault = err.Error()
		} else if report.TimedOut != "" {
			fault = report.TimedOut + "; --timeout sets the budget"
		}
		if fault != "" {
			faults = append(faults, fmt.Errorf("the tests of %s did not all run (see %s): %s", unit.Transport.Name, filepath.Join(filepath.Dir(d.Config), log), secrets.Redact(fault)))
		}
	}
	// Without its brokers' tests, a suite's helpers would become the behaviours.
	if !ran[true] && (!ran[false] || len(d.plan.Stacks) > 0 && len(faults) > 0) {
		return nil, fmt.Errorf("%w\nNothing was written. Mend that, or run the suite yourself and pass its report with --report",
			cmp.Or(errors.Join(faults...), errors.New("the suite ran no test, or skipped them all")))
	}
	for _, fault := range faults {
		d.repo.Notef("Unsure, since %v\nThe tests that were not seen are left to rest.", fault)
	}
	return tests, nil
}

func (d discovery) run(ctx context.Context, unit plan.Unit, logPath string) (_ runners.Report, err error) {
	name := unit.Transport.Name
	own := filepath.Join(d.scratch.Dir, store.Slug(name))
	suite := runners.Suite{Transport: unit.Transport, Root: d.plan.Root, Scratch: filepath.Join(own, "build"), Cache: d.store.Cache(name), Processes: d.store.Processes()}
	request := runners.Request{Unit: unit, LogLimit: d.plan.LogLimit, Results: filepath.Join(own, "results")}
	request.Unit.Budget = d.Budget
	for _, dir := range []string{suite.Scratch, suite.Cache, request.Results, filepath.Dir(logPath)} {
		err = errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	if err == nil {
		request.Log, err = os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o644)
	}
	if err != nil {
		return runners.Report{}, err
	}
	defer request.Log.Close()

	d.Progress("building %s", name)
	building, cancel := context.WithTimeout(ctx, d.plan.BuildTimeout)
	defer cancel()
	built, err := runners.Build(building, suite, request.Log)
	if err != nil {
		return runners.Report{}, err
	}
	if unit.Stack != nil {
		stack, err := d.start(ctx, *unit.Stack)
		if err != nil {
			return runners.Report{}, err
		}
		defer func() {
			if err := stack.Discard(ctx); err != nil {
				d.Progress("stack %s could not be removed; run `confrun down`: %v", unit.Stack.Name, err)
			}
		}()
		if request.Env, err = stack.Env(nil); err != nil {
			return runners.Report{}, err
		}
	}
	d.Progress("running the tests of %s, for at most %v", name, d.Budget)
	return built.Run(ctx, request)
}

// start starts a stack, with a scratch copy of each recipe that is yet to be written.
func (d discovery) start(ctx context.Context, spec plan.Stack) (*compose.Stack, error) {
	spec.Compose = slices.Clone(spec.Compose)
	for _, service := range d.services {
		if at := slices.Index(spec.Compose, survey.RecipePath(service.Broker)); at >= 0 && service.Recipe != "" {
			spec.Compose[at] = filepath.Join(d.scratch.Dir, service.Broker.Name+".yaml")
			if err := os.WriteFile(spec.Compose[at], []byte(service.Recipe), 0o644); err != nil {
				return nil, err
			}
		}
	}
	d.Progress("starting stack %s", spec.Name)
	return d.host.Start(ctx, &spec)
}
