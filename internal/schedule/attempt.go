package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/schedule/coverage"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// task is one attempt on its way through a lane.
type task struct {
	step
	build    *build
	stack    *compose.Stack
	watch    *compose.Watch
	watchErr error
	facts    attempt.Stack
	shared   atomic.Bool

	record *attempt.Record // nil if none could be stored
}

// begin stores the record before anything runs, so that a kill leaves an abandoned attempt rather than
// an older result.
func (r *run) begin(t *task, pastRequires bool) *attempt.Record {
	heir, _ := r.project.Heir(t.unit) // read without error before the run began
	record := &attempt.Record{
		Run: r.id, Unit: t.unit.ID, Sources: heir.Sources, Lineage: heir.Lineage, Commit: r.project.Commit(), Stack: t.facts,
		Rerun: t.rerun, Started: time.Now().UTC(), Budget: t.unit.Budget, PastRequires: pastRequires,
	}
	if mutant := t.job.Mutant; mutant != nil {
		record.Mutant, record.MutantOf = mutant.Name, mutant.Behaviour
	}
	for _, e := range t.unit.Expected {
		record.Checks = append(record.Checks, attempt.Check{
			Behaviour: e.Behaviour, Control: e.Control, Variant: e.Variant, Pattern: e.Pattern.Text, Want: e.Count,
			Rest: t.unit.Rest != nil,
		})
	}
	if err := r.project.Store.Begin(record); err != nil {
		r.abort(err)
		return nil
	}
	return record
}

func (r *run) finish(t *task, record *attempt.Record, env []string) {
	record.Finished = time.Now().UTC()
	secrets := r.project.Secrets(slices.Concat(os.Environ(), env))
	if t.stack != nil {
		secrets = append(secrets, t.stack.Secrets()...)
	}
	record = redacted(record, logs.NewRedactor(secrets))
	if err := r.project.Store.Finish(record); err != nil {
		r.abort(err)
		return
	}
	t.record = record
}

// recordUnstarted stores an attempt that never got as far as its tests.
func (l *lane) recordUnstarted(t *task, faults attempt.Faults, pastRequires bool) {
	if l.stack != nil {
		t.facts = l.facts
		t.facts.Name, t.facts.Emulator = l.stack.Name, l.stack.Emulator
	}
	record := l.begin(t, pastRequires)
	if record == nil {
		return
	}
	record.Faults = faults
	// The record holds the reason too, so a log that cannot be written loses nothing.
	log := l.project.Store.Log(record)
	reason := l.project.Redact(cmp.Or(faults.Interrupted, faults.Blocked, faults.StackFailed, faults.BuildFailed)) + "\n"
	if faults.BuildFailed != "" {
		_ = files.Copy(t.build.log(), log, 0o644)
	}
	if file, err := openLog(log); err == nil {
		_, _ = file.WriteString("confrun: " + reason)
		file.Close()
	}
	l.finish(t, record, nil)
}

// attempt runs the tests and stores what they did.
func (r *run) attempt(ctx context.Context, t *task) {
	record := r.begin(t, true)
	if record == nil {
		return
	}
	r.events.send(Event{Step: AttemptStarted, Unit: t.unit, Message: t.rerun})
	defer r.events.send(Event{Step: AttemptEnded, Unit: t.unit, Message: t.rerun})

	leave := r.company.join()
	env, err := testEnv(ctx, t.stack, t.unit.Configuration)
	if err != nil {
		record.Faults.StackFailed = err.Error()
	} else {
		r.watchAndRun(ctx, t, record, env)
	}
	if ctx.Err() != nil {
		record.Faults.Interrupted = interruption(ctx)
	}
	if t.stack != nil && !record.AllPassed() {
		record.BrokerErrors = brokerErrors(r.project.Store.BrokerLog(record))
	}
	// Units that share no stack still share the machine's ports.
	clashed := leave() && record.PortClash
	record.Alone = !clashed && !t.shared.Load()
	r.finish(t, record, env)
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

func (r *run) runTests(ctx context.Context, t *task, record *attempt.Record, env []string) {
	attempts := r.project.Store
	results := filepath.Join(attempts.LogDir(record), "results")
	log, err := openLog(attempts.Log(record))
	if err == nil {
		defer log.Close()
		err = os.Mkdir(results, 0o755)
	}
	if err != nil {
		record.Faults.Crashed = "cannot keep the output: " + err.Error()
		return
	}
	signs := signsFor(r.project.Plan, t.unit, t.stack)
	machineFault := watchMachine(t.build.root, results, cmp.Or(proc.Getenv(env, "TMPDIR"), os.TempDir()))
	report, err := t.build.built.Run(ctx, runners.Request{
		Unit: t.unit, Env: env, Log: log, LogLimit: r.project.Plan.LogLimit, Results: results, Sought: signs.patterns(),
	})
	record.Doubts.Machine = machineFault()
	_ = os.Remove(results) // only if the runner left it empty
	if err != nil {
		record.Faults.BuildFailed = err.Error()
		return
	}

	record.ReachedTests = true
	record.Toolchain, _ = r.settings.toolchain(ctx, t.unit) // --resume trusts no attempt that lacks it
	record.Faults.TimedOut, record.Faults.LogLimit, record.Faults.Crashed = report.TimedOut, report.LogLimit, report.Crashed
	record.ExitCode, record.Duration, record.OpenKnown = report.ExitCode, report.Duration, report.OpenKnown
	record.Faults.OtherCode = report.OtherCode
	record.Faults.Undeclared = r.project.Undeclared(t.unit, t.build.root, report.Opened)
	record.Finished = time.Now().UTC()
	tally(record, t.unit, r.project.Plan, report, signs)
	if cause, _ := verdict.Ending(record); cause.Traits().OutputExplains {
		const lines = 8
		record.Output = cmp.Or(report.Output, logs.Tail(log.Name(), lines))
	}

	record.PortClash = !t.unit.Transport.Exclusive && sawPortInUse(report, record.Output)
	record.Edited = cmp.Or(t.build.edited, r.project.TouchedInStack(t.unit.Stack))
	if record.Edited == "" && !t.build.inCopy() {
		record.Edited = r.project.Touched(t.unit) // even built tests read files as they run
	}
	if err := cmp.Or(writeTestNames(attempts.TestNames(record), report.Tests), coverage.Keep(attempts, record, report)); err != nil {
		record.Faults.Crashed = cmp.Or(record.Faults.Crashed, fmt.Sprintf("cannot keep the output: %v", cmp.Or(errors.Unwrap(err), err)))
	}
}

func writeTestNames(path string, tests []runners.Test) error {
	var names strings.Builder
	for _, test := range tests {
		if !test.Parent {
			names.WriteString(strings.ReplaceAll(test.Name, "\n", " ") + "\n")
		}
	}
	return os.WriteFile(path, []byte(names.String()), 0o644)
}
