// Package schedule runs units on their stacks and stores what happened as attempts.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// Options say how to run.
type Options struct {
	Jobs    int // attempts at once; also stacks at once
	Retries int // rounds of automatic re-runs
	Repeat  int // times to run each unit
	Keep    bool
	Isolate bool
	// Coverage has each attempt measure it.
	Coverage bool

	// ProbingLedger is the ledger that a `prepare` command sees: one in which the jobs' cells read Pass.
	ProbingLedger []byte
	// OnEvent is called from one goroutine, in order.
	OnEvent func(Event)
}

// DefaultJobs is far more than the cores of a small machine, since units wait far more than they compute.
func DefaultJobs() int { return max(16, runtime.NumCPU()) }

// Job is a unit to run, as it is or with a mutant's patch.
type Job struct {
	Unit   plan.Unit
	Mutant *Mutant
	First  bool  // it goes before the jobs that are not
	With   []Job // the others of its batch
}

// all gives the job and the others of its batch.
func (j Job) all() []Job { return append([]Job{j}, j.With...) }

// JobsFor gives a job for each unit, as it is.
func JobsFor(units []plan.Unit) (jobs []Job) {
	for _, unit := range units {
		jobs = append(jobs, Job{Unit: unit})
	}
	return jobs
}

// UnitsOf gives each job's unit.
func UnitsOf(jobs []Job) (units []plan.Unit) {
	for _, job := range jobs {
		units = append(units, job.Unit)
	}
	return units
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
	id       string
	jobs     []Job
	project  *project.Project
	host     *compose.Host
	settings *settings
	scratch  *store.Scratch
	builds   *builds
	daemon   *runners.Daemon
	built    runners.LastBuilds
	slots    chan struct{} // one for each attempt under way
	port     chan struct{} // held by the one attempt of an exclusive transport
	company  company
	boots    boots
	cores    cores
	events   *mailbox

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
		Options: options, id: store.NewID(time.Now()), jobs: jobs, project: p, stop: stop,
		slots: make(chan struct{}, options.Jobs), port: make(chan struct{}, 1), events: newMailbox(options.OnEvent),
	}
	defer r.events.close()
	r.host = newHost(p, compose.Options{Keep: options.Keep, Isolate: options.Isolate, Notify: r.notify})
	defer r.host.Close()
	r.settings = &settings{project: p, host: r.host}

	removed, err := sweep(ctx, p, r.host, false)
	for _, what := range removed {
		r.notify("", "removed "+what+", left by an earlier run")
	}
	if err != nil && ctx.Err() == nil {
		r.notify("", "could not remove all that an earlier run left: "+err.Error())
	}
	if r.scratch, err = p.Store.NewScratch(r.id); err != nil {
		return err
	}

	r.daemon = &runners.Daemon{Dir: filepath.Join(r.scratch.Dir, "daemon")}

	var lanes []*lane
	shares, stacks := dealLanes(batched(jobs, runtime.GOMAXPROCS(0), r.mayBatch, p.LastDuration), options.Jobs, p.LastDuration), 0
	if options.Jobs > 1 {
		longestChainFirst(shares, p.LastChain)
	}
	for _, share := range shares {
		if lanes = append(lanes, newLane(r, share, stacks)); share[0].Unit.Stack != nil {
			stacks++
		}
	}
	r.builds = r.startBuilds(ctx, lanes)
	workers := pool.New().WithMaxGoroutines(options.Jobs)
	for _, l := range lanes {
		workers.Go(func() { l.runAll(ctx) })
	}
	workers.Wait()
	r.builds.stop()
	r.daemon.End()

	errs := []error{r.fault, r.scratch.Remove()}
	for _, job := range jobs {
		errs = append(errs, p.Store.PruneLogs(job.Unit.ID, r.id))
	}
	return errors.Join(errs...)
}

// mayBatch makes no batch without the re-runs that tell its units apart, nor where each attempt has to stand for itself.
func (r *run) mayBatch(job Job) bool {
	return mayBatch(job) && r.Retries > 0 && r.Repeat == 1 && !r.Coverage && !runners.AsksForCoverage(job.Unit.Transport)
}

// prepareStore reads the sources before anything is built from them.
func prepareStore(p *project.Project, jobs []Job) error {
	units := UnitsOf(jobs)
	if err := p.Store.Create(); err != nil {
		return fmt.Errorf("cannot keep records: %w", err)
	}
	if err := p.ReadSources(units); err != nil {
		return err
	}
	for _, unit := range units {
		if _, err := p.FindingsOnStack(unit); err != nil {
			return err
		}
		if err := p.KeepManifests(unit); err != nil {
			return fmt.Errorf("cannot keep records: %w", err)
		}
	}
	return nil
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
