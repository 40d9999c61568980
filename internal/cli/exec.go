package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/plan"
)

type execCommand struct {
	*app
	scope   *schedule.Scope
	outcome *outcomeFlags
	options schedule.Options
	resume  bool
	watch   bool
	shard   string
	job     string
}

func newExec(a *app) *cobra.Command {
	e := &execCommand{app: a}
	command := &cobra.Command{
		Use:   "exec [transport...]",
		Short: "Run units against their stacks",
		Example: `  confrun exec --class delay
  confrun exec --embedded
  confrun exec kafka --configuration Classic --keep
  confrun exec --unit kafka/Classic/reject --behaviour FR-5 --repeat 4
  confrun exec --resume
  confrun exec --changed-since origin/main
  confrun exec redis --watch`,
		RunE: a.onProject(e.run),
	}
	e.scope, e.outcome = a.scopeFlags(command), newOutcomeFlags(command)
	command.Flags().StringVar(&e.scope.Durations, "durations", "", "balance --shard by this `file` (default: the config's durations)")
	scheduleFlags(command, &e.options)
	flags := command.Flags()
	flags.IntVar(&e.options.Repeat, "repeat", 1, "run each unit this many times")
	flags.BoolVar(&e.resume, "resume", false, "run only what has no result for the current sources")
	flags.StringVar(&e.shard, "shard", "", "run part `I/N` of the selection, counting from 1")
	flags.StringVar(&e.job, "matrix-job", "", "run this `job` of the matrix from plan --format github")
	flags.BoolVar(&e.watch, "watch", false, "keep the stacks up, and on each save run the units that it affects")
	changedSinceFlag(command, e.scope)
	command.MarkFlagsMutuallyExclusive("watch", "shard")
	command.MarkFlagsMutuallyExclusive("watch", "matrix-job")
	command.MarkFlagsMutuallyExclusive("watch", "coverage")
	return command
}

func scheduleFlags(command *cobra.Command, options *schedule.Options) {
	command.Flags().IntVar(&options.Jobs, "jobs", schedule.DefaultJobs(), "units to run at once: by default 16, or one for each core if that is more")
	command.Flags().IntVar(&options.Retries, "retries", 1, "rounds of automatic re-runs; 0 for none")
	command.Flags().BoolVar(&options.Keep, "keep", false, "leave stacks up for the next run; confrun down removes them")
	command.Flags().BoolVar(&options.Isolate, "isolate", false, "rewrite every stack's ports and names, so that checkouts can run at once")
}

func checkSchedule(options schedule.Options) error {
	const most = 10_000
	for _, flag := range []struct {
		name         string
		value, least int
	}{{"jobs", options.Jobs, 1}, {"retries", options.Retries, 0}, {"repeat", options.Repeat, 1}} {
		if flag.value < flag.least || flag.value > most {
			return exit.Usagef("--%s is %d; give a number from %d to %d", flag.name, flag.value, flag.least, most)
		}
	}
	return nil
}

func (e *execCommand) run(ctx context.Context, p *project.Project, transports []string) error {
	began := time.Now()
	e.scope.Transports = transports
	if err := checkSchedule(e.options); err != nil {
		return err
	}
	if e.watch && *e.outcome.format == "json" {
		return exit.Usagef("--format json prints one document, and --watch never ends; give one of them")
	}
	units, err := e.scope.Pick(p)
	if err != nil {
		return err
	}
	if err := e.outcome.claimOutputs(ctx, p, units); err != nil {
		return err
	}
	e.options.Coverage = e.outcome.coverage != ""
	if e.watch {
		return e.watchUnits(ctx, p, units)
	}
	return e.runSelection(ctx, p, units, began)
}

// watchUnits ends only with an error or an interrupt. A round's verdicts are printed, and end nothing.
func (e *execCommand) watchUnits(ctx context.Context, p *project.Project, units []plan.Unit) (err error) {
	watch, err := schedule.NewWatch(ctx, *e.scope, p, func() (*project.Project, error) { return project.Open(e.config) })
	if err != nil {
		return err
	}
	if !e.options.Keep {
		defer func() { err = cmp.Or(watch.RemoveStacks(ctx), err) }()
	}
	e.options.Keep = true
	if err := e.runSelection(ctx, p, units, time.Now()); e.explain(err) == exit.Usage {
		return exit.With(exit.Usage, nil)
	}
	for e.resume = false; ctx.Err() == nil; {
		e.notef("watching for changes; Ctrl-C ends it")
		if p, jobs := watch.Next(ctx); p != nil {
			e.explain(e.runJobs(ctx, p, jobs, schedule.Narrowing{}, time.Now()))
		}
	}
	return exit.With(exit.Interrupted, nil)
}

func (e *execCommand) runSelection(ctx context.Context, p *project.Project, units []plan.Unit, began time.Time) error {
	e.scope.DoWithoutDocker(ctx, p, units, nil)
	units, narrowing, err := e.scope.Affected(ctx, p, units)
	if err != nil {
		return err
	}
	if units, err = e.part(p, units); err != nil {
		return err
	}
	for _, warning := range p.Plan.Warnings(units) {
		e.notef("warning: %s", warning)
	}
	return e.runJobs(ctx, p, schedule.JobsFor(units), narrowing, began)
}

func (e *execCommand) runJobs(ctx context.Context, p *project.Project, jobs []schedule.Job, narrowing schedule.Narrowing, began time.Time) error {
	units := schedule.UnitsOf(jobs)
	o, err := e.newOutcome(e.outcome, p, units, narrowing)
	if err != nil {
		return err
	}
	o.text.Began = began
	if e.resume {
		if units, err = e.scope.Unfinished(ctx, p, units, o.gate.Book.IsExempt); err == nil && e.options.Coverage {
			units, err = schedule.Unmeasured(p, o.units, units)
		}
		if err != nil {
			return err
		}
		jobs = schedule.JobsFor(units)
	}
	for _, unit := range units {
		o.pending[unit.ID] = true
	}
	progress := report.NewProgress(e.stderr, terminalSize(e.stderr), len(jobs))
	e.options.ProbingLedger = o.gate.Book.WithPass(units)
	e.options.OnEvent = func(event schedule.Event) {
		progress.Event(event)
		switch {
		case event.Step == schedule.UnitEnded:
			delete(o.pending, event.Unit.ID)
			progress.Above(o.flush)
		case event.Step == schedule.Recorded && o.awaitsBadNews(event.Unit):
			progress.Trouble(event.Record)
		}
	}
	err = schedule.Run(ctx, p, jobs, e.options)
	progress.Close()
	if err != nil {
		return err // what is stored may be older than this run, so it is not shown as its result
	}

	arguments := asArguments(e.scope)
	if e.shard != "" {
		arguments = append(arguments, "--shard", e.shard)
	}
	if err = o.conclude(ctx, time.Since(began), arguments); err == nil && ctx.Err() != nil {
		return exit.With(exit.Interrupted, nil)
	}
	return err
}

// part narrows the selection to this machine's share of it.
func (e *execCommand) part(p *project.Project, units []plan.Unit) ([]plan.Unit, error) {
	switch {
	case e.shard != "" && e.job != "":
		return nil, exit.Usagef("--shard and --matrix-job each pick a part of the plan; give one of them")
	case e.shard == "" && e.scope.Durations != "":
		return nil, exit.Usagef("--durations only balances --shard; to write durations use --save-durations")
	case e.job != "":
		units, err := github.UnitsOfJob(e.job, units)
		return units, exit.AsUsage(err)
	case e.shard == "":
		return units, nil
	}
	indexText, countText, _ := strings.Cut(e.shard, "/")
	index, _ := strconv.Atoi(strings.TrimSpace(indexText))
	count, _ := strconv.Atoi(strings.TrimSpace(countText))
	if index < 1 || index > count || count > mostShards {
		return nil, exit.Usagef("--shard is %q; give I/N with I from 1 to N and N at most %d, such as 2/4", e.shard, mostShards)
	}
	shards, err := e.scope.Shards(p, units, count)
	if err != nil {
		return nil, err
	}
	if len(shards[index-1]) == 0 && e.scope.ChangedSince == "" {
		return nil, exit.Usagef("shard %s is empty: there are only %d units; use at most that many shards", e.shard, len(units))
	}
	return shards[index-1], nil
}
