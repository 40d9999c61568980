package scaffold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// proof says how each stack was seen to be shared with no harm. It holds for one discovery, laid out as one config.
type proof struct {
	Sources, Config string
	Ways            map[string]sharing
}

func (p *pacer) proofPath() string {
	return filepath.Join(filepath.Dir(p.observationPath()), "proof.json")
}

// prove tries each stack's ways in turn, and gives the first in which its tests did as they did in the discovery.
func (p *pacer) prove(ctx context.Context, untried map[string][]sharing) (map[string]sharing, error) {
	kept, config := proof{}, render("config", p.safe)
	if data, err := os.ReadFile(p.proofPath()); err == nil && p.Force && json.Unmarshal(data, &kept) == nil && kept.Sources == p.seen.Sources && kept.Config == config {
		return kept.Ways, nil
	}
	proven := map[string]sharing{}
	for {
		trying := map[string]sharing{}
		for name, ways := range untried {
			if len(ways) > 0 {
				trying[name], untried[name] = ways[0], ways[1:]
			}
		}
		if len(trying) == 0 {
			break
		}
		d := p.drafted(trying)
		maps.DeleteFunc(trying, func(name string, _ sharing) bool { return !d.isSpedUp(name) })
		if len(trying) == 0 {
			continue
		}
		differences, err := p.rehearse(ctx, d, trying)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(trying)) {
			if differences[name] == "" {
				proven[name], untried[name] = trying[name], nil
			} else {
				p.repo.Notef("The units %s do not run %s, since they went differently so: %s.", onStack(name), trying[name], differences[name])
			}
		}
	}
	if data, err := json.Marshal(proof{p.seen.Sources, config, proven}); err == nil {
		_ = files.Replace(p.proofPath(), data) // without it, --force runs them again
	}
	return proven, nil
}

func onStack(name string) string {
	if name == "" {
		return "that need no stack"
	}
	return "on stack " + name
}

// isSpedUp reports whether the draft runs the tests of a stack in another way than a plain one would.
func (d draft) isSpedUp(name string) bool {
	return slices.ContainsFunc(d.Stacks, func(st stack) bool { return st.Name == name && st.Parallel > 1 }) ||
		slices.ContainsFunc(d.Transports, func(t *transport) bool { return t.Stack == name && (t.Batch || len(t.Split) > 0) })
}

// rehearse runs the draft's units on some stacks as exec would, but keeps no record. For each stack it gives the first difference
// from the discovery, if there was one.
func (p *pacer) rehearse(ctx context.Context, d draft, trying map[string]sharing) (differences map[string]string, err error) {
	differences = map[string]string{}
	err = p.withDiscovery(d, func(run *discovery) error {
		remove, err := run.lendRecipes()
		defer remove()
		if err != nil {
			return err
		}
		stackOf := func(unit plan.Unit) string { return cmp.Or(unit.Stack, new(plan.Stack)).Name }
		units := lists.Kept(run.plan.Units, func(unit plan.Unit) bool { return trying[stackOf(unit)] != "" })
		for _, name := range slices.Sorted(maps.Keys(trying)) {
			p.Progress("trying the units %s %s", onStack(name), trying[name])
		}
		records, err := run.firstAttempts(ctx, units)
		for _, unit := range units {
			t := d.Transports[slices.IndexFunc(d.Transports, func(t *transport) bool { return t.ID == unit.Transport.Name })]
			differences[stackOf(unit)] = cmp.Or(differences[stackOf(unit)], difference(unit.ID, p.testsOf(t, unit), records[unit.ID]))
		}
		return err
	})
	if ctx.Err() != nil {
		return nil, errors.New("interrupted, and nothing was written; add --force to go on from the run that has ended")
	}
	return differences, err
}

// lendRecipes gives the stacks the compose files that are yet to be written, as deep in the tree as those will be.
func (d *discovery) lendRecipes() (remove func(), err error) {
	var lent []string
	for _, service := range lists.Kept(d.services, func(service *survey.Service) bool { return service.Recipe != "" }) {
		path := filepath.Join(d.plan.Root, store.Folder, "rehearse-"+service.Broker.Name+".yaml")
		lent, err = append(lent, path), errors.Join(err, os.WriteFile(path, []byte(service.Recipe), 0o644))
		for _, st := range d.plan.Stacks {
			if at := slices.Index(st.Compose, survey.RecipePath(service.Broker)); at >= 0 {
				st.Compose[at] = path
			}
		}
	}
	return func() {
		for _, path := range lent {
			_ = os.Remove(path) // the next rehearsal would write over it
		}
	}, err
}

// firstAttempts runs the units until each has had one attempt, and gives those by their units' ids.
func (d *discovery) firstAttempts(ctx context.Context, units []plan.Unit) (map[string]*attempt.Record, error) {
	const slowdown, slack = 2, time.Minute
	// It outlives a kill, so that the next rehearsal can remove what that left.
	attempts, err := store.Open(filepath.Join(d.plan.Root, store.Folder, "discover", "rehearsal"))
	if err != nil {
		return nil, err
	}
	var whole time.Duration
	for _, part := range d.seen.Parts {
		whole += part.Took
	}
	jobs, records := schedule.JobsFor(units), map[string]*attempt.Record{}
	for i := range jobs {
		jobs[i].Unit.Budget = min(jobs[i].Unit.Budget, slowdown*whole+slack)
	}
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	err = schedule.Run(ctx, project.New(d.plan, attempts), jobs, schedule.Options{
		Jobs: schedule.DefaultJobs(), Retries: 1, Repeat: 1,
		OnEvent: func(event schedule.Event) {
			if event.Step == schedule.Recorded {
				if records[event.Unit.ID] = event.Record; len(records) == len(units) {
					enough()
				}
			}
		},
	})
	return records, err
}

// difference says how a unit's attempt fell short of what its tests did in the discovery, or gives "".
func difference(unit string, before []test, record *attempt.Record) string {
	if record == nil {
		return unit + " had no result"
	}
	passed, failures := 0, record.Others.Failures()
	failure := record.Others.Failure
	for _, check := range record.Checks {
		passed, failures = passed+check.Passed, failures+check.Failures()
		if check.Failures() > 0 {
			failure = check.Failure
		}
	}
	faults := record.Faults
	switch want := lists.Count(before, func(t test) bool { return t.passed() && !t.Parent }); {
	case failures > lists.Count(before, func(t test) bool { return t.Status == runners.Failed }):
		return failure.Test + " failed"
	case passed < want:
		return cmp.Or(faults.TimedOut, faults.StackFailed, faults.BuildFailed, faults.BrokerLost, faults.Crashed,
			fmt.Sprintf("%d of the %d tests of %s passed", passed, want, unit))
	}
	return ""
}
