// Package schedule runs units on their stacks and stores what happened as attempts.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/plan"
)

// Options say how to run.
type Options struct {
	Jobs    int // attempts at once; also stacks at once
	Retries int // rounds of automatic re-runs
	Repeat  int // times to run each unit
	Keep    bool
	Isolate bool

	// ProbingLedger gives the ledger that a `prepare` command sees: one in which the units' cells read Pass.
	ProbingLedger func([]plan.Unit) []byte
	// OnEvent is called from one goroutine, in order.
	OnEvent func(Event)
}

// Job is a unit to run, as it is or with a mutant's patch.
type Job struct {
	Unit   plan.Unit
	Mutant *Mutant
}

// Mutant is a patch to apply to a copy of the tree.
type Mutant struct {
	Name      string // for the record
	Path      string // "" for a copy with no patch
	Behaviour string // the one that it should break
	// CopiesStack says that the stack too is made from the copy, since a patch on trial changes its files.
	CopiesStack bool
}

type run struct {
	Options
	id      string
	trials  []Job // the jobs with a mutant
	units   []plan.Unit
	project *project.Project
	host    *compose.Host
	scratch *store.Scratch
	builds  *builds
	slots   chan struct{} // one for each attempt under way
	events  *mailbox

	stop    context.CancelCauseFunc
	aborted sync.Once
	fault   error
}

// Run runs the jobs. What their tests did is in the project's store afterwards; an error means that
// confrun could not do its own part.
func Run(ctx context.Context, p *project.Project, jobs []Job, options Options) error {
	if err := prepareStore(p, jobs); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{
		Options: options, id: store.NewID(time.Now()), project: p, stop: stop,
		slots: make(chan struct{}, options.Jobs), events: newMailbox(options.OnEvent),
	}
	defer r.events.close()
	for _, job := range jobs {
		r.units = append(r.units, job.Unit)
		if job.Mutant != nil {
			r.trials = append(r.trials, job)
		}
	}
	r.host = NewHost(p, compose.Options{Keep: options.Keep, Isolate: options.Isolate, Notify: r.notify})
	defer r.host.Close()

	removed, err := Sweep(ctx, p, r.host, false)
	for _, what := range removed {
		r.notify("", "removed "+what+", left by an earlier run")
	}
	if err != nil && ctx.Err() == nil {
		r.notify("", "could not remove all that an earlier run left: "+err.Error())
	}
	if r.scratch, err = p.Store.NewScratch(r.id); err != nil {
		return err
	}

	lanes := r.lanes(jobs)
	r.builds = r.startBuilds(ctx, lanes)
	workers := pool.New().WithMaxGoroutines(options.Jobs)
	for _, l := range lanes {
		workers.Go(func() { l.runAll(ctx) })
	}
	workers.Wait()
	r.builds.stop()

	errs := []error{r.fault, r.scratch.Remove()}
	for _, job := range jobs {
		errs = append(errs, p.Store.PruneLogs(job.Unit.ID, r.id))
	}
	return errors.Join(errs...)
}

// prepareStore reads the sources before anything is built from them.
func prepareStore(p *project.Project, jobs []Job) error {
	for _, job := range jobs {
		if _, err := p.FindingsOnStack(job.Unit); err != nil {
			return err
		}
	}
	if err := p.Store.Create(); err != nil {
		return fmt.Errorf("cannot keep records: %w", err)
	}
	for _, job := range jobs {
		tree, err := p.Tree(job.Unit.Transport)
		if err == nil {
			err = p.Store.SaveManifest(tree.Hash, tree.Manifest)
		}
		if err != nil {
			return fmt.Errorf("cannot keep records: %w", err)
		}
	}
	return nil
}

// lanes gives each stack its jobs, longest first. A job that shares nothing has a lane of its own.
func (r *run) lanes(jobs []Job) []*lane {
	expected := make(map[string]time.Duration, len(jobs))
	for _, job := range jobs {
		took, known := r.project.LastDuration(job.Unit)
		if !known {
			took = job.Unit.Budget
		}
		expected[job.Unit.ID] = took
	}
	// One at a time, as mutants always are, order gains nothing, and the given one is what users expect.
	if r.Jobs > 1 && !slices.ContainsFunc(jobs, func(job Job) bool { return job.Mutant != nil }) {
		jobs = slices.Clone(jobs)
		slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(expected[b.Unit.ID], expected[a.Unit.ID]) })
	}

	var lanes []*lane
	byStack := map[*plan.Stack][]*lane{}
	dealt := map[*plan.Stack]int{}
	for _, job := range jobs {
		stack := job.Unit.Stack
		copies := 1
		switch {
		case job.Mutant != nil: // a trial is alone even with no stack, or one could spoil another
		case stack == nil:
			copies = len(jobs)
		case stack.Fresh:
			copies = stack.Parallel
		}
		if len(byStack[stack]) < copies {
			l := newLane(r, stack)
			lanes, byStack[stack] = append(lanes, l), append(byStack[stack], l)
		}
		l := byStack[stack][dealt[stack]%copies]
		l.jobs = append(l.jobs, job)
		dealt[stack]++
	}
	return lanes
}

func (r *run) notify(stack, message string) {
	r.events.send(Event{Step: Notice, Name: stack, Message: r.project.Redact(message)})
}

// abort ends a run whose records cannot be kept: nothing that it went on to do would count.
func (r *run) abort(err error) {
	r.aborted.Do(func() { r.fault = err })
	r.stop(errCannotRecord)
}

var errCannotRecord = errors.New("confrun could not write its records")
