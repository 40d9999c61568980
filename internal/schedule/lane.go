package schedule

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// lane runs jobs on one copy of a stack. One goroutine owns it; attempts report back through ended.
type lane struct {
	*run
	stack *plan.Stack // nil for none
	queue []Job
	rank  int // among the lanes that have a stack, from 0 for the one to start first

	live    *compose.Stack
	facts   attempt.Stack
	spoiled bool  // live must be replaced before anything else runs on it
	broken  error // the stack could not be started

	workers conc.WaitGroup
	active  []*task
	ended   chan *task
	history map[*Job][]*attempt.Record // this run's attempts
	settled map[*Job]bool
	apart   map[*Job]bool // it is due to run again without its batch
}

func newLane(r *run, jobs []Job, rank int) *lane {
	return &lane{
		run: r, stack: jobs[0].Unit.Stack, queue: jobs, rank: rank,
		ended: make(chan *task, r.Jobs), history: map[*Job][]*attempt.Record{}, settled: map[*Job]bool{}, apart: map[*Job]bool{},
	}
}

func (l *lane) runAll(ctx context.Context) {
	defer l.workers.Wait()
	defer l.stopStack(ctx)
	for round := range l.Repeat {
		for i := range l.queue {
			job := &l.queue[i]
			// More rounds of a stack that will not start, or after Ctrl-C, would only repeat one record.
			if round == 0 || ctx.Err() == nil && l.broken == nil {
				l.launch(ctx, taskFor(job))
			}
		}
	}
	l.drain()
	for i := range l.queue {
		for _, s := range taskFor(&l.queue[i]).steps() {
			l.runApart(ctx, s.job)
			l.rerun(ctx, s.job)
			l.settle(s.job)
		}
	}
	if l.Keep && l.spoiled && l.live != nil {
		l.notify(l.stack.Name, "not kept: a stack that is `fresh`, was lost or restarted, ran a mutant or had a test cut off is never used again")
	}
}

// launch starts an attempt once its build, its stack and a slot are ready, or records why it cannot.
func (l *lane) launch(ctx context.Context, t *task) {
	t.build = l.builds.of(*t.job)
	for !mayStart(t.step, l.running(), l.spoiled) {
		l.collect(<-l.ended)
	}
	l.startStack(ctx, t.build)
	if l.broken == nil {
		for _, b := range l.builds.before(t.build) {
			l.await(ctx, b.done)
		}
	}
	if faults, pastRequires := l.obstacle(ctx, t.build); faults != (attempt.Faults{}) {
		l.recordUnstarted(ctx, t, faults, pastRequires)
		l.collect(t)
		return
	}
	release, taken := l.takeTurn(ctx, t.unit)
	if !taken {
		l.launch(ctx, t)
		return
	}

	if l.live != nil {
		// A broker that died between attempts is no fault of this one, which gets a new stack, once.
		firstTry := t.watchErr == nil
		if t.watch, t.watchErr = l.live.Watch(ctx); t.watchErr != nil && firstTry {
			release()
			l.spoiled = true
			l.launch(ctx, t)
			return
		}
	}

	t.stack, t.facts, t.started = l.live, l.facts, true
	if len(l.active)+len(t.with) > 0 {
		t.shared.Store(true)
		for _, other := range l.active {
			other.shared.Store(true)
		}
	}
	l.active = append(l.active, t)
	l.workers.Go(func() {
		defer func() { release(); l.ended <- t }()
		l.attempt(ctx, t)
	})
}

func (l *lane) everyJob() (jobs []Job) {
	for _, job := range l.queue {
		jobs = append(jobs, job.all()...)
	}
	return jobs
}

func (l *lane) running() (steps []step) {
	for _, t := range l.active {
		steps = append(steps, t.step)
	}
	return steps
}

func (l *lane) findings(job *Job) []verdict.Finding {
	findings, _ := l.project.FindingsOnStack(job.Unit) // read without error before the run began
	return findings
}

func (l *lane) reruns(job *Job) []rerun {
	switch history := l.history[job]; {
	case l.Retries == 0 || len(history) == 0:
		return nil
	case job.Mutant != nil:
		return trialReruns(*job, history[len(history)-1], l.jobs)
	default:
		return nextReruns(l.findings(job), history)
	}
}

// runApart gives a unit the process of its own that it would have had without `batch`. That is not one of its re-runs.
func (l *lane) runApart(ctx context.Context, job *Job) {
	if l.apart[job] && ctx.Err() == nil && l.broken == nil {
		l.launch(ctx, &task{step: step{job, job.Unit, afterBatch}})
		l.drain()
	}
}

// rerun makes a unit's automatic re-runs, each alone on the stack.
func (l *lane) rerun(ctx context.Context, job *Job) {
	for range l.Retries {
		var used time.Duration
		for due := l.reruns(job); len(due) > 0 && used < splitBudgets*job.Unit.Budget && ctx.Err() == nil && l.broken == nil; {
			next := due[0]
			l.launch(ctx, &task{step: step{job, job.Unit.Only(next.behaviours...), next.reason}})
			l.drain()
			used += l.history[job][len(l.history[job])-1].Duration
			if due = due[1:]; job.Mutant == nil {
				due = append(confirmations(next, l.findings(job)), due...)
			}
		}
	}
}

// obstacle says why an attempt cannot start, if anything does.
func (l *lane) obstacle(ctx context.Context, b *build) (faults attempt.Faults, pastRequires bool) {
	var start *compose.StartError
	pastRequires = l.live != nil || l.stack == nil || errors.As(l.broken, &start) && start.PastRequires
	switch {
	case ctx.Err() != nil:
		faults.Interrupted = interruption(ctx)
	case start != nil && start.Blocked:
		faults.Blocked = l.broken.Error()
	case l.broken != nil:
		faults.StackFailed = l.broken.Error()
	case b.err != nil:
		faults.BuildFailed = b.err.Error()
	}
	return faults, pastRequires
}

// takeTurn takes a slot, and before it the port if the unit's tests own one. It reports false, and holds
// neither, if the run was cancelled or the stack spoiled while it waited.
func (l *lane) takeTurn(ctx context.Context, unit plan.Unit) (release func(), taken bool) {
	if !unit.Transport.Exclusive {
		return func() { <-l.slots }, l.take(ctx, l.slots)
	}
	if !l.take(ctx, l.port) {
		return nil, false
	}
	if taken = l.take(ctx, l.slots); !taken {
		<-l.port
	}
	return func() { <-l.slots; <-l.port }, taken
}

func (l *lane) take(ctx context.Context, from chan struct{}) bool {
	for !l.spoiled {
		select {
		case t := <-l.ended:
			l.collect(t)
			continue
		default:
		}
		select {
		case from <- struct{}{}:
			return true
		case t := <-l.ended:
			l.collect(t)
		case <-ctx.Done():
			return false
		}
	}
	return false
}

func (l *lane) await(ctx context.Context, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-ctx.Done():
			return
		case t := <-l.ended:
			l.collect(t)
		}
	}
}

func (l *lane) drain() {
	for len(l.active) > 0 {
		l.collect(<-l.ended)
	}
}

func (l *lane) collect(t *task) {
	l.active = slices.DeleteFunc(l.active, func(other *task) bool { return other == t })
	for i, s := range t.steps() {
		record := t.stored(i)
		if t.stack != nil && spoilsStack(s, record) {
			l.spoiled = true
		}
		if record == nil {
			continue
		}
		l.history[s.job] = append(l.history[s.job], record)
		l.apart[s.job] = len(t.with) > 0 && t.started && needsOwnProcess(s.unit, record)
		if len(l.history[s.job]) == l.Repeat && !l.apart[s.job] && len(l.reruns(s.job)) == 0 {
			l.settle(s.job)
		}
		if s.rerun == "" && !l.apart[s.job] {
			l.events.send(Event{Step: Recorded, Unit: s.unit, Record: record})
		}
	}
}

func (l *lane) settle(job *Job) {
	if !l.settled[job] && len(l.history[job]) > 0 { // with no record of this run, only older results could be shown
		l.settled[job] = true
		l.events.send(Event{Step: UnitEnded, Unit: job.Unit})
	}
}

func interruption(ctx context.Context) string {
	if errors.Is(context.Cause(ctx), errCannotRecord) {
		return errCannotRecord.Error()
	}
	return "the run was cancelled"
}
