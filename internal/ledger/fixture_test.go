package ledger

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

const testConfig = `version: 1
classes:
  delay:
    behaviours:
      FR-2: {test: Requeue}
      FR-9: {test: Send}
stacks:
  real: {compose: [compose.yaml]}
  fake: {process: [fake], emulator: true, ready: [{probe: log, line: up}]}
transports:
  kafka:
    runner: command
    command: [run, "{{results}}"]
    name: "{{configuration}}.{{variant}}.{{test}}"
    variants: [Sync, Async]
    stack: real
    embedded: fake
    configurations:
      Classic: {}
      Consumer: {}
`

const blankTable = `| Configuration | FR-2 | FR-9 |
|---|---|---|
| kafka / Classic | Unknown | Unknown |
| kafka / Consumer | Unknown | Unknown |
`

var (
	testStamp = Stamp{
		Now:    time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC),
		Redact: func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") },
	}
	testDeferral = Deferral{"12", "@messaging-team", Statements{Cause: "it arrives at once", Attempted: "set the header", Blocker: "no scheduler"}}
)

func loadPlan(t testing.TB, config string) *plan.Plan {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"confrun.yaml": config, "compose.yaml": "services: {broker: {image: broker}}\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p, err := plan.Load(filepath.Join(dir, "confrun.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// world is a checkout: two files, the current sources, and the local attempts.
type world struct {
	t              testing.TB
	plan           *plan.Plan
	text, evidence []byte
	sources        string
	attempts       []*attempt.Record
	serial         int
}

func newWorld(t testing.TB) *world {
	return &world{t: t, plan: loadPlan(t, testConfig), text: []byte(blankTable), sources: "one"}
}

func (w *world) classic() plan.Unit { return w.plan.Units[0] }

// run adds an attempt that was alone on the real broker. Each behaviour passes, or has the given
// error; "skip" and "hang" stand for those.
func (w *world) run(unit plan.Unit, errors map[string]string, changes ...func(*attempt.Record)) *attempt.Record {
	w.serial++
	r := &attempt.Record{
		Version: attempt.Version, ID: fmt.Sprintf("%06d", w.serial), Unit: unit.ID, Sources: w.sources + "-real", Commit: "0123abc",
		Stack:   attempt.Stack{Name: "real", Images: map[string]string{"broker": "broker@sha256:feed"}},
		Started: testStamp.Now, Finished: testStamp.Now.Add(time.Second), Budget: time.Minute,
		PastRequires: true, ReachedTests: true, Alone: true, OpenKnown: true,
	}
	for _, e := range unit.Expected {
		check := attempt.Check{Behaviour: e.Behaviour, Variant: e.Variant, Pattern: e.Pattern.Text, Want: 1}
		switch message := errors[e.Behaviour]; message {
		case "":
			check.Passed = 1
		case "skip":
			check.Skipped = 1
		case "hang":
			check.Open, r.Faults.TimedOut = []string{e.Pattern.Text}, "it used up its budget of 1m"
		default:
			check.Failed, r.ExitCode = 1, 1
			check.Failure = &attempt.Note{Test: e.Pattern.Text, File: "delay_test.go", Line: 40 + w.serial, Message: message}
		}
		r.Checks = append(r.Checks, check)
	}
	for _, change := range changes {
		change(r)
	}
	w.attempts = append(w.attempts, r)
	return r
}

func failing(message string) map[string]string { return map[string]string{"FR-2": message} }

func onEmulator(r *attempt.Record) {
	r.Stack, r.Sources = attempt.Stack{Name: "fake", Emulator: true}, strings.TrimSuffix(r.Sources, "real")+"fake"
}

func underLoad(r *attempt.Record) { r.Alone = false }

func blocked(r *attempt.Record) {
	r.Faults, r.PastRequires, r.ReachedTests, r.ExitCode = attempt.Faults{Blocked: "TOKEN is not set"}, false, false, 0
	for i := range r.Checks {
		r.Checks[i].Tally = attempt.Tally{}
	}
}

func (w *world) finding(unit plan.Unit, behaviour string) verdict.Finding {
	rules := verdict.RulesOf(w.plan)
	on := func(stack string) verdict.Finding {
		return verdict.Judge(verdict.Subject{Unit: unit.ID, Behaviour: behaviour, Sources: w.sources + stack}, w.attempts, rules)
	}
	return verdict.Prefer(on("-real"), on("-fake"))
}

func (w *world) newest(unit plan.Unit, behaviour string) (newest *attempt.Record) {
	for _, r := range w.attempts {
		if r.Unit == unit.ID && r.Covers(behaviour) {
			newest = r
		}
	}
	return newest
}

func (w *world) open() *Book {
	w.t.Helper()
	b, err := Open(w.plan, w.text, w.evidence)
	if err != nil {
		w.t.Fatal(err)
	}
	return b
}

// change stores the Book even after a refusal, which must have left it as it was.
func (w *world) change(edit func(*Book)) {
	w.t.Helper()
	b := w.open()
	edit(b)
	w.text, w.evidence = b.Text(), b.EvidenceFile()
}

func (w *world) record(unit plan.Unit, behaviour string, request Request) (step Step) {
	w.t.Helper()
	w.change(func(b *Book) { step = b.Record(unit, w.finding(unit, behaviour), request, testStamp) })
	return step
}

func (w *world) tryDefer(unit plan.Unit, behaviour string) (err error) {
	w.t.Helper()
	grounds, _ := w.finding(unit, behaviour).Grounds()
	w.change(func(b *Book) { err = b.Defer(unit, behaviour, grounds, testDeferral, testStamp) })
	return err
}

// withPass and withDeferral earn that claim for kafka/Classic FR-2.
func (w *world) withPass(changes ...func(*attempt.Record)) *world {
	w.t.Helper()
	w.run(w.classic(), nil, changes...)
	if step := w.record(w.classic(), "FR-2", Request{}); step.Action != Written {
		w.t.Fatalf("want a Pass, got %+v", step)
	}
	return w
}

func (w *world) withDeferral(message string, changes ...func(*attempt.Record)) *world {
	w.t.Helper()
	w.run(w.classic(), failing(message), changes...)
	if err := w.tryDefer(w.classic(), "FR-2"); err != nil {
		w.t.Fatal(err)
	}
	return w
}

func (w *world) adopt() (refused []Problem) {
	w.change(func(b *Book) { _, refused = b.Adopt(w.newest, testStamp) })
	return refused
}

func (w *world) audit(complete bool) Report {
	w.t.Helper()
	return w.open().Audit(Present{
		Sources: func(plan.Unit) []string { return []string{w.sources + "-real", w.sources + "-fake"} },
		Finding: w.finding,
	}, complete)
}

// wantAudit checks that the audit has a problem of the severity that says text, and none that is worse.
func (w *world) wantAudit(severity Severity, text string) {
	w.t.Helper()
	problems, found := w.audit(false).Problems, false
	for _, problem := range problems {
		found = found || problem.Severity == severity && strings.Contains(problem.String(), text)
		if problem.Severity < severity {
			w.t.Errorf("want nothing as bad as %v", problem)
		}
	}
	if !found {
		w.t.Errorf("want severity %d with %q among %v", severity, text, problems)
	}
}

func (w *world) wantCleanAudit() {
	w.t.Helper()
	if problems := w.audit(false).Problems; len(problems) > 0 {
		w.t.Errorf("want a clean audit, got %v", problems)
	}
}

func (w *world) wantCell(text string) {
	w.t.Helper()
	if got := w.open().Cell(w.classic(), "FR-2").String(); got != text {
		w.t.Errorf("kafka/Classic FR-2 reads %q, want %q", got, text)
	}
}

func replaced(t testing.TB, data []byte, from, to string) []byte {
	t.Helper()
	if !strings.Contains(string(data), from) {
		t.Fatalf("no %q in\n%s", from, data)
	}
	return []byte(strings.Replace(string(data), from, to, 1))
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, got %v", text, err)
	}
}
