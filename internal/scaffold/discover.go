package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// observation is what one run of the suite showed. It is kept, so that another choice of suite needs no second run.
type observation struct {
	Sources string // their digest
	Parts   []partSeen
	// Up names the brokers that started, and Down says why each other one did not.
	Up   []string
	Down map[string]string
	// Blind says why no traffic could be watched, if so.
	Blind string
	// Written are the files that the build or the tests wrote, and that git does not ignore.
	Written []string
	// Imports are the files that pytest reads to run the tests of some packages.
	Imports map[string][]string
}

// partSeen is the run of some places that are built together.
type partSeen struct {
	Tests    []testSeen
	Failures []string
	Fault    string // why its tests did not all run
	Refusal  string // what a test said of a connection that was refused
	Log      string
	Took     time.Duration
	Env      []string
	Opened   []string
	Untaken  []string
}

type testSeen struct {
	runners.Test
	Trace  runners.Trace
	Talked []string // to these brokers
}

// discovery runs the units of a config that has only rest units, one after another. It records no attempts.
type discovery struct {
	*scaffolding
	plan    *plan.Plan
	store   *store.Store
	scratch *store.Scratch
	secrets *logs.Redactor
	runs    int
}

// parts gives a draft that runs the whole suite: under pytest and JavaScript in one piece, since only the tool knows its files, and
// otherwise by the brokers that the sources point to.
func (s *scaffolding) parts() draft {
	d := draft{Budget: budgetFor(nil)}
	for _, p := range s.repo.Projects {
		for _, places := range lists.Grouped(p.Places, func(place *survey.Place) string {
			if p.Runner == pytest || p.ByFile() {
				return ""
			}
			return brokerNames(place.Brokers)
		}) {
			t := &transport{suite: &suite{Project: p, places: places}, Rest: true}
			if t.transports, t.brokers = []*transport{t}, t.needs(); p.Runner == pytest {
				t.Sources, t.brokers = []string{"**"}, nil // so that the runner tells what was read
			}
			d.Transports = append(d.Transports, t)
		}
	}
	for i, id := range transportIDs(d.Transports) {
		d.Transports[i].ID = id
	}
	d.leaveOut()
	return d
}

// withDiscovery prepares to run a draft's units, and cleans up after use.
func (s *scaffolding) withDiscovery(drafted draft, use func(*discovery) error) (err error) {
	d := &discovery{scaffolding: s}
	if d.plan, err = s.load(drafted); err != nil {
		return err
	}
	d.secrets = logs.NewRedactor((&project.Project{Plan: d.plan}).Secrets(os.Environ()))
	if d.store, err = store.Open(filepath.Join(d.plan.Root, store.Folder)); err != nil {
		return err
	}
	if err := d.store.Create(); err != nil {
		return err
	}
	if d.scratch, err = d.store.NewScratch(store.NewID(time.Now())); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.scratch.Remove()) }()
	return use(d)
}

// observe runs the whole suite once, beside the project's brokers. It goes on after a part that fails, since the
// others' names still make a config.
func (s *scaffolding) observe(ctx context.Context, parts draft) (seen observation, err error) {
	began := time.Now()
	err = s.withDiscovery(parts, func(d *discovery) error {
		brokers := d.newBrokers(ctx)
		defer brokers.close(ctx)
		for i, unit := range d.plan.Units {
			if err := brokers.serve(ctx, parts.Transports[i].needs()); err != nil {
				return err
			}
			part := d.runPart(ctx, unit, parts.Transports[i].suite, brokers)
			if ctx.Err() != nil {
				return fmt.Errorf("interrupted, and nothing was written; the tests' output so far is in %s", part.Log)
			}
			seen.Parts = append(seen.Parts, part)
		}
		seen.Up, seen.Down, seen.Blind = brokers.started, brokers.failed, brokers.blind
		return nil
	})
	seen.Written = s.writtenSince(ctx, began)
	return seen, err
}

// inTurn keeps a tool from running several files at once, whose traffic could not be told apart.
var inTurn = map[string]string{"jest": "--runInBand", "vitest": "--no-file-parallelism", "node": "--test-concurrency=1"}

func (d *discovery) runPart(ctx context.Context, unit plan.Unit, su *suite, brokers *brokers) (part partSeen) {
	name := unit.Transport.Name
	part.Log, part.Env = d.logOf(name), brokers.env(su.needs(), su.Env)
	sets := func(arg string) bool {
		return strings.Contains(arg, "orkers") || strings.Contains(arg, "concurrency") || arg == inTurn[su.Runner]
	}
	if flag := inTurn[su.Runner]; flag != "" && len(brokers.running) > 0 && !slices.ContainsFunc(unit.Transport.Args, sets) {
		unit.Transport.Args = append([]string{flag}, unit.Transport.Args...)
	}
	d.Progress("building %s", name)
	r, err := d.build(ctx, unit.Transport, part.Log, part.Env)
	if err != nil {
		part.Fault = d.secrets.Redact(err.Error())
		return part
	}
	defer r.log.Close()
	d.Progress("running the tests of %s, for at most %v; their output is in %s", name, d.Budget, part.Log)
	run, err := r.watch(ctx, unit, brokers, (*follower).onlyWaits)
	report := run.Report
	part.Took, part.Opened, part.Untaken = report.Duration, report.Opened, report.Untaken
	switch {
	case run.stopped:
		part.Fault, part.Refusal = "they were stopped, since they only waited for a connection", run.refusal
	case err != nil:
		part.Fault, part.Refusal = err.Error(), lineWith(schedule.RefusedConnection(), err.Error())
	case report.TimedOut != "":
		part.Fault = report.TimedOut + "; --timeout sets the budget"
	default:
		part.Fault = cmp.Or(report.LogLimit, report.Crashed, report.OtherCode)
	}
	for _, match := range report.Matches {
		if !slices.ContainsFunc(report.Tests, func(t runners.Test) bool { return t.Name == match.Test && t.Retried }) {
			part.Refusal = cmp.Or(part.Refusal, match.Test+": "+match.Said)
		}
	}
	for _, t := range lists.Kept(report.Tests, func(t runners.Test) bool { return t.Status == runners.Failed }) {
		message, _, _ := strings.Cut(t.Message, "\n")
		part.Failures = append(part.Failures, d.secrets.Redact(strings.TrimSuffix(t.Name+": "+message, ": ")))
	}
	part.Fault, part.Refusal = d.secrets.Redact(part.Fault), d.secrets.Redact(part.Refusal)
	part.Tests = attribute(report, run.uses)
	for i := range part.Tests {
		part.Tests[i].Message = d.secrets.Redact(part.Tests[i].Message)
	}
	switch {
	case len(run.uses) == 0 || part.Fault != "" || part.Refusal != "":
	case len(report.Traces) == 0:
		d.tellApart(ctx, r, su, part.Tests, brokers)
	case su.Runner != pytest && !su.ByFile(): // their plugins wait for the watcher
		r.clearBystanders(ctx, part.Tests, brokers)
	}
	return part
}

func (d *discovery) logOf(name string) string {
	return filepath.Join(filepath.Dir(d.Config), store.Folder, "discover", store.Slug(name)+".log")
}

// runner is a transport that is built.
type runner struct {
	*discovery
	transport *plan.Transport
	built     runners.Built
	log       *os.File
	env       []string
}

func (d *discovery) newFolder() (string, error) {
	d.runs++
	folder := filepath.Join(d.scratch.Dir, fmt.Sprint(d.runs))
	return folder, os.MkdirAll(folder, 0o755)
}

// build gives a runner whose log the caller must close.
func (d *discovery) build(ctx context.Context, t *plan.Transport, logPath string, env []string) (*runner, error) {
	scratch, err := d.newFolder()
	suite := runners.Suite{Transport: t, Root: d.plan.Root, Scratch: scratch, Cache: d.store.Cache(t.Name), Processes: d.store.Processes(), ToolEnv: env}
	logPath, _ = filepath.Abs(logPath)
	if err := errors.Join(err, os.MkdirAll(suite.Cache, 0o755), os.MkdirAll(filepath.Dir(logPath), 0o755)); err != nil {
		return nil, err
	}
	r := &runner{discovery: d, transport: t, env: env}
	if r.log, err = os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o644); err != nil {
		return nil, err
	}
	building, cancel := context.WithTimeout(ctx, d.plan.BuildTimeout)
	defer cancel()
	if r.built, err = runners.Build(building, suite, r.log); err != nil {
		return nil, errors.Join(err, r.log.Close())
	}
	return r, nil
}

func (r *runner) request(unit plan.Unit) (runners.Request, error) {
	results, err := r.newFolder()
	unit.Budget, unit.Transport = r.Budget, r.transport
	return runners.Request{
		Unit: unit, Env: r.env, Log: r.log, LogLimit: r.plan.LogLimit, Results: results, Sought: []*regexp.Regexp{schedule.RefusedConnection()},
	}, err
}

// unitOf gives a unit that takes only the tests of some patterns.
func unitOf(patterns []string, goNames bool) plan.Unit {
	separator := "."
	if goNames {
		separator = "/"
	}
	return plan.Unit{Class: new(plan.Class), Configuration: new(plan.Configuration), Expected: lists.Mapped(patterns, func(text string) plan.Expectation {
		return plan.Expectation{Behaviour: text, Count: 1, Pattern: plan.Pattern{Text: text, Separator: separator}}
	})}
}

// lineWith gives the first line of a text that holds a match, or "".
func lineWith(expression *regexp.Regexp, text string) string {
	const longest = 300
	for line := range strings.Lines(text) {
		if at := expression.FindStringIndex(line); at != nil {
			return logs.Clean(strings.TrimSpace(line[max(0, at[0]-longest/2):]), longest)
		}
	}
	return ""
}
