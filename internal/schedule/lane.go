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
	jobs  []Job

	live    *compose.Stack
	facts   attempt.Stack
	spoiled bool  // live must be replaced before anything else runs on it
	broken  error // the stack could not be started

	workers conc.WaitGroup
	active  []*task
	ended   chan *task
	history map[*Job][]*attempt.Record // this run's attempts
	settled map[*Job]bool
}

func newLane(r *run, stack *plan.Stack) *lane {
	return &lane{run: r, stack: stack, ended: make(chan *task, r.Jobs), history: map[*Job][]*attempt.Record{}, settled: map[*Job]bool{}}
}

func (l *lane) runAll(ctx context.Context) {
	defer l.workers.Wait()
	defer l.stopStack(ctx)
	for round := range l.Repeat {
		for i := range l.jobs {
			job := &l.jobs[i]
			// More rounds of a stack that will not start, or after Ctrl-C, would only repeat one record.
			if round == 0 || ctx.Err() == nil && l.broken == nil {
				l.launch(ctx, &task{job: job, unit: job.Unit, alone: job.Unit.Class.RestartsBroker || job.Mutant != nil})
			}
		}
	}
	l.drain()
	for i := range l.jobs {
		l.rerun(ctx, &l.jobs[i])
		l.settle(&l.jobs[i])
	}
	if l.Keep && l.spoiled && l.live != nil {
		l.notify(l.stack.Name, "not kept: a stack that is `fresh`, was lost or restarted, ran a mutant or had a test cut off is never used again")
	}
}

// launch starts an attempt once its build, its stack and a slot are ready, or records why it cannot.
func (l *lane) launch(ctx context.Context, t *task) {
	t.build = l.builds.of(*t.job)
	for len(l.active) > 0 && (l.spoiled || t.alone || l.active[0].alone || len(l.active) >= l.width() || l.isRunning(t.job)) {
		l.collect(<-l.ended)
	}
	l.startStack(ctx, t.build)
	if l.broken == nil {
		l.await(ctx, t.build.done)
	}
	if trouble, pastRequires := l.obstacle(ctx, t.build); trouble != (attempt.Trouble{}) {
		l.recordUnstarted(t, trouble, pastRequires)
		l.collect(t)
		return
	}
	if !l.takeSlot(ctx) {
		l.launch(ctx, t)
		return
	}

	if l.live != nil {
		// A broker that died between attempts is no fault of this one, which gets a new stack, once.
		firstTry := t.watchErr == nil
		if t.watch, t.watchErr = l.live.Watch(ctx); t.watchErr != nil && firstTry {
			<-l.slots
			l.spoiled = true
			l.launch(ctx, t)
			return
		}
	}

	t.stack, t.facts = l.live, l.facts
	if len(l.active) > 0 {
		t.shared.Store(true)
		for _, other := range l.active {
			other.shared.Store(true)
		}
	}
	l.active = append(l.active, t)
	l.workers.Go(func() {
		defer func() { <-l.slots; l.ended <- t }()
		l.attempt(ctx, t)
	})
}

func (l *lane) width() int {
	if l.stack == nil || l.stack.Fresh {
		return 1
	}
	return l.stack.Parallel
}

// isRunning keeps a unit's repeats apart: two runs of one test at once would share its topics.
func (l *lane) isRunning(job *Job) bool {
	return slices.ContainsFunc(l.active, func(t *task) bool { return t.job == job })
}

// obstacle says why an attempt cannot start, if anything does.
func (l *lane) obstacle(ctx context.Context, b *build) (trouble attempt.Trouble, pastRequires bool) {
	var start *compose.StartError
	pastRequires = l.live != nil || l.stack == nil || errors.As(l.broken, &start) && start.PastRequires
	switch {
	case ctx.Err() != nil:
		trouble.Interrupted = interruption(ctx)
	case start != nil && start.Blocked:
		trouble.Blocked = l.broken.Error()
	case l.broken != nil:
		trouble.StackFailed = l.broken.Error()
	case b.err != nil:
		trouble.BuildFailed = b.err.Error()
	}
	return trouble, pastRequires
}

// takeSlot reports false if the run was cancelled or the stack spoiled while it waited.
func (l *lane) takeSlot(ctx context.Context) bool {
	for !l.spoiled {
		select {
		case t := <-l.ended:
			l.collect(t)
			continue
		default:
		}
		select {
		case l.slots <- struct{}{}:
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
	if t.stack != nil && (t.lostBroker || l.stack.Fresh || t.unit.Class.RestartsBroker || t.job.Mutant != nil || wasCutOff(t.record)) {
		l.spoiled = true
	}
	if t.record == nil {
		return
	}
	l.history[t.job] = append(l.history[t.job], t.record)
	if len(l.history[t.job]) == l.Repeat && len(l.reruns(t.job)) == 0 {
		l.settle(t.job)
	}
}

// wasCutOff reports whether tests ended with no chance to clean up. What they left in the broker must not
// decide another attempt.
func wasCutOff(r *attempt.Record) bool {
	if r == nil {
		return true
	}
	cause, _ := verdict.Ending(r)
	return slices.Contains([]verdict.Cause{verdict.Interrupted, verdict.TimedOut, verdict.LogLimit, verdict.Crashed}, cause)
}

func (l *lane) settle(job *Job) {
	if !l.settled[job] && len(l.history[job]) > 0 { // with no record of this run, only older results could be shown
		l.settled[job] = true
		l.events.send(Event{Step: UnitEnded, Unit: job.Unit})
	}
}

func (l *lane) startStack(ctx context.Context, b *build) {
	if l.spoiled && len(l.active) == 0 {
		l.stopStack(ctx)
	}
	if l.stack == nil || l.live != nil || l.broken != nil || ctx.Err() != nil {
		return
	}
	stack := l.stack
	if b.mutant != nil && b.mutant.CopiesStack {
		if l.await(ctx, b.done); ctx.Err() != nil || b.err != nil {
			return
		}
		stack = b.stackInCopy(stack)
	}
	starting, cancel := context.WithCancel(ctx)
	defer cancel()
	// `requires` is always checked, since blocked comes before build-failed.
	if len(l.stack.Requires.Env) == 0 && len(l.stack.Requires.Command) == 0 {
		if b.hasFailed() {
			return
		}
		go func() {
			select {
			case <-b.done:
				if b.err != nil {
					cancel()
				}
			case <-starting.Done():
			}
		}()
	}

	l.facts = attempt.Stack{Name: l.stack.Name, Emulator: l.stack.Emulator, Starting: time.Now().UTC()}
	l.events.send(Event{Step: StackStarting, Name: l.stack.Name})
	live, err := l.host.Start(starting, stack)
	switch {
	case err == nil:
		l.live, l.facts.Ready, l.facts.Images = live, time.Now().UTC(), live.Images()
		l.events.send(Event{Step: StackReady, Name: l.stack.Name})
	case starting.Err() != nil:
		l.events.send(Event{Step: StackAbandoned, Name: l.stack.Name})
	default:
		l.broken = err
		l.events.send(Event{Step: StackFailed, Name: l.stack.Name})
	}
}

func (l *lane) stopStack(ctx context.Context) {
	const removalDeadline = 2 * time.Minute
	live, spoiled := l.live, l.spoiled
	l.live, l.spoiled = nil, false
	if live == nil {
		return
	}
	end := live.Release
	if spoiled {
		end = live.Discard
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalDeadline)
	defer cancel()
	if err := end(ctx); err != nil {
		l.notify(l.stack.Name, "could not be removed; run `confrun down`: "+err.Error())
	}
}

func interruption(ctx context.Context) string {
	if errors.Is(context.Cause(ctx), errCannotRecord) {
		return errCannotRecord.Error()
	}
	return "the run was cancelled"
}
