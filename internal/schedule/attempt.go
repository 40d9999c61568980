package schedule

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// task is one test process on its way through a lane: the attempt of one unit, or of each in a batch.
type task struct {
	step
	with     []step
	build    *build
	stack    *compose.Stack
	watch    *compose.Watch
	watchErr error
	facts    attempt.Stack
	shared   atomic.Bool
	started  bool // its build and its stack were ready

	records []*attempt.Record // for each step, as far as they could be stored
}

func taskFor(job *Job) *task {
	t := &task{step: step{job: job, unit: job.Unit}}
	for i := range job.With {
		t.with = append(t.with, step{job: &job.With[i], unit: job.With[i].Unit})
	}
	return t
}

func (t *task) steps() []step { return append([]step{t.step}, t.with...) }

func (t *task) units() (units []plan.Unit) {
	for _, s := range t.steps() {
		units = append(units, s.unit)
	}
	return units
}

// stored gives the finished record of a step, or nil.
func (t *task) stored(step int) *attempt.Record {
	if step >= len(t.records) {
		return nil
	}
	return t.records[step]
}

// begin stores the records before anything runs, so that a kill leaves abandoned attempts rather than
// older results. It gives nil if it cannot.
func (r *run) begin(ctx context.Context, t *task, pastRequires bool) (records []*attempt.Record) {
	toolchain, _ := r.settings.toolchain(ctx, t.unit) // --resume trusts no attempt that lacks it
	budget := jointUnit(t.units()).Budget
	for _, unit := range t.units() {
		heir, _ := r.project.Heir(unit) // read without error before the run began
		record := &attempt.Record{
			Run: r.id, Unit: unit.ID, Sources: heir.Sources, Lineage: heir.Lineage, Commit: r.project.Commit(), Stack: t.facts,
			Toolchain: toolchain, Rerun: t.rerun, Started: time.Now().UTC(), Budget: budget, PastRequires: pastRequires,
		}
		if mutant := t.job.Mutant; mutant != nil {
			record.Mutant, record.MutantOf = mutant.Name, mutant.Behaviour
		}
		for _, e := range unit.Expected {
			record.Checks = append(record.Checks, attempt.Check{
				Behaviour: e.Behaviour, Control: e.Control, Variant: e.Variant, Pattern: e.Pattern.Text, Want: e.Count,
				Rest: unit.Rest != nil,
			})
		}
		if err := r.project.Store.Begin(record); err != nil {
			r.abort(err)
			return nil
		}
		records = append(records, record)
	}
	return records
}

// redactor masks the secrets of confrun's environment, of the tests' and of their stack.
func (r *run) redactor(t *task, env []string) *logs.Redactor {
	secrets := r.project.Secrets(slices.Concat(os.Environ(), env))
	if t.stack != nil {
		secrets = append(secrets, t.stack.Secrets()...)
	}
	return logs.NewRedactor(secrets)
}

func (r *run) finish(t *task, records []*attempt.Record, env []string) {
	redactor, logsOf := r.redactor(t, env), r.project.Store
	for i, record := range records {
		if i > 0 {
			shareLog(logsOf.Log(records[0]), logsOf.Log(record))
			shareLog(logsOf.BrokerLog(records[0]), logsOf.BrokerLog(record))
		}
		record.Finished = time.Now().UTC()
		record = redacted(record, redactor)
		if err := r.project.Store.Finish(record); err != nil {
			r.abort(err)
			return
		}
		t.records = append(t.records, record)
	}
}

// shareLog gives another unit of a batch the log, if there is one. Each unit's logs are pruned by themselves.
func shareLog(from, to string) {
	if os.Link(from, to) != nil {
		_ = files.Copy(from, to, 0o644)
	}
}

// recordUnstarted stores attempts that never got as far as their tests.
func (l *lane) recordUnstarted(ctx context.Context, t *task, faults attempt.Faults, pastRequires bool) {
	if l.stack != nil {
		t.facts = l.facts
		t.facts.Name, t.facts.Emulator = l.stack.Name, l.stack.Emulator
		if t.facts.Images == nil { // so that a merge takes no pass on another image for this one's
			t.facts.Images = l.host.ImageNames(context.WithoutCancel(ctx), l.stack)
		}
	}
	records := l.begin(ctx, t, pastRequires)
	if records == nil {
		return
	}
	for _, record := range records {
		record.Faults = faults
	}
	// The record holds the reason too, so a log that cannot be written loses nothing.
	log := l.project.Store.Log(records[0])
	reason := l.project.Redact(cmp.Or(faults.Interrupted, faults.Blocked, faults.StackFailed, faults.BuildFailed)) + "\n"
	if faults.BuildFailed != "" {
		_ = files.Copy(t.build.log(), log, 0o644)
	}
	if file, err := openLog(log); err == nil {
		_, _ = file.WriteString("confrun: " + reason)
		file.Close()
	}
	l.finish(t, records, nil)
}

// attempt runs the tests and stores what they did.
func (r *run) attempt(ctx context.Context, t *task) {
	ctx, done := r.cores.admit(ctx)
	defer done()
	records := r.begin(ctx, t, true)
	if records == nil {
		return
	}
	for _, unit := range t.units() {
		unit.Budget = records[0].Budget
		r.events.send(Event{Step: AttemptStarted, Unit: unit, Message: t.rerun})
		defer r.events.send(Event{Step: AttemptEnded, Unit: unit, Message: t.rerun})
	}

	leave := r.company.join()
	env, err := testEnv(ctx, t.stack, t.unit.Configuration)
	if err == nil {
		r.watchAndRun(ctx, t, records, env)
	}
	hadCompany := leave()
	for _, record := range records {
		if err != nil {
			record.Faults.StackFailed = err.Error()
		}
		if ctx.Err() != nil {
			record.Faults.Interrupted = interruption(ctx)
		}
		if t.stack != nil && !record.AllPassed() {
			record.BrokerErrors = brokerErrors(r.project.Store.BrokerLog(records[0]))
		}
		// Units that share no stack still share the machine's ports.
		clashed := hadCompany && record.PortClash
		record.Alone = !clashed && !t.shared.Load()
	}
	r.finish(t, records, env)
}

// testEnv gives the tests' variables as NAME=value, of which a later one wins. The stack is nil for none.
func testEnv(ctx context.Context, stack *compose.Stack, configuration *plan.Configuration) ([]string, error) {
	if stack != nil {
		env, err := stack.Env(configuration.Env)
		return env, cmp.Or(err, stack.CheckWiring(ctx, env))
	}
	var env []string
	for name, template := range configuration.Env {
		value, err := plan.Expand(template, map[string]any{"env": os.Getenv})
		if err != nil {
			return nil, err
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}
