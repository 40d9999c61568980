package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/durations"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/schedule/coverage"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// outcomeFlags say how exec and merge judge and show their units.
type outcomeFlags struct {
	format        *string
	junit         string
	saveDurations string
	coverage      string
	strict        bool
}

func newOutcomeFlags(command *cobra.Command) *outcomeFlags {
	f := &outcomeFlags{format: formatFlag(command, "text", "json")}
	command.Flags().StringVar(&f.junit, "junit", "", "also write a JUnit report to this `file`")
	command.Flags().StringVar(&f.saveDurations, "save-durations", "", "write the units' durations into this `file`, for balancing shards")
	command.Flags().StringVar(&f.coverage, "coverage", "", "write the units' coverage into this `folder`, as one file for each tool")
	command.Flags().BoolVar(&f.strict, "strict", false, "fail if a deferred behaviour or a quarantined test passes, a deferred one fails with another error, or a test needs a retry")
	return f
}

// outcome judges units in the plan's order, and shows each as soon as those before it have been shown.
type outcome struct {
	*app
	*outcomeFlags
	gate    gate.Gate
	text    *report.Text
	units   []plan.Unit
	pending map[string]bool // still to run
	judged  []gate.Unit
	err     error
}

// claimOutputs comes before anything reads the sources.
func (f *outcomeFlags) claimOutputs(ctx context.Context, p *project.Project, units []plan.Unit) error {
	if f.coverage != "" {
		if err := coverage.Claim(ctx, p, units, f.coverage); err != nil {
			return err
		}
	}
	for _, path := range slices.DeleteFunc([]string{f.junit, f.saveDurations}, func(path string) bool { return path == "" }) {
		if err := p.ClaimOutput(path); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) newOutcome(flags *outcomeFlags, p *project.Project, units []plan.Unit, narrowing schedule.Narrowing) (*outcome, error) {
	book, err := ledgerfile.Read(p.Plan)
	if err != nil {
		return nil, exit.AsUsage(err)
	}
	o := &outcome{app: a, outcomeFlags: flags, gate: gate.Gate{Project: p, Book: book, Strict: flags.strict}, units: units, pending: map[string]bool{}}
	o.text = &report.Text{Out: a.stdout, Colour: wantsColour(a.stdout), Place: report.Place{
		Config: a.config, SignOff: p.Plan.Policy.SignOff, Narrowing: narrowing,
		Log: func(r *attempt.Record) string { return files.Nearby(p.Store.Log(r)) },
	}}
	if *flags.format != "text" {
		o.text.Out = io.Discard
	}
	return o, nil
}

func (o *outcome) flush() {
	for o.err == nil && len(o.judged) < len(o.units) && !o.pending[o.units[len(o.judged)].ID] {
		var unit gate.Unit
		if unit, o.err = o.gate.Judge(o.units[len(o.judged)]); o.err == nil {
			o.judged = append(o.judged, unit)
			o.text.Unit(unit)
		}
	}
}

// awaitsBadNews reports whether a unit is not green so far, and has to wait for its summary: behind a re-run, or behind earlier units.
func (o *outcome) awaitsBadNews(unit plan.Unit) bool {
	if *o.format == "text" && slices.ContainsFunc(o.judged, func(shown gate.Unit) bool { return shown.ID == unit.ID }) {
		return false
	}
	judged, err := o.gate.Judge(unit)
	return err == nil && judged.Signal != gate.Green
}

// conclude shows what is left, writes the reports and gives the exit code. arguments select the same units again.
func (o *outcome) conclude(ctx context.Context, took time.Duration, arguments []string) error {
	clear(o.pending)
	if o.flush(); o.err != nil {
		return o.err
	}
	if o.coverage != "" {
		arguments = append(arguments, "--coverage", o.coverage)
	}
	finish := ""
	if slices.ContainsFunc(o.judged, gate.Unit.WorthRerunning) {
		finish = o.text.Place.Command(slices.Concat([]string{"exec", "--resume"}, arguments)...)
	}
	o.gate.ExplainUntested(o.judged)
	o.text.End(o.judged, took, finish)

	p := o.gate.Project
	errs := []error{o.writeJUnit(), o.writeCoverage(ctx)}
	if o.saveDurations != "" {
		errs = append(errs, durations.Update(o.saveDurations, o.units, p.LastDuration))
	}
	if *o.format == "json" {
		place := o.text.Place
		place.Log = func(r *attempt.Record) string {
			log, _ := files.Within(p.Plan.Root, p.Store.Log(r))
			return log
		}
		errs = append(errs, report.JSON(o.stdout, place, o.judged))
	}
	if err := github.Report(o.stderr, p.Plan, o.text.Place, o.judged, finish); err != nil {
		o.notef("cannot write the step summary: %v", err)
	}
	return exit.With(o.text.Place.Overall(o.judged).Exit(), errors.Join(errs...))
}

func (o *outcome) writeCoverage(ctx context.Context) error {
	if o.coverage == "" {
		if asking := coverage.AskedByArgs(o.units); asking != nil {
			o.notef("coverage was measured, as the args of %s ask; add --coverage DIR to have it written", strings.Join(asking, ", "))
		}
		return nil
	}
	if leftOut := len(o.text.Place.LeftOut); leftOut > 0 {
		o.notef("the coverage lacks the units that --changed-since left out: %d", leftOut)
	}
	request := coverage.Request{Project: o.gate.Project, Units: o.units, Dir: o.coverage, EverySetting: o.gate.Merged, Notef: o.notef}
	return request.Write(context.WithoutCancel(ctx)) // like the other reports, it is written after an interrupt too
}

func (o *outcome) writeJUnit() error {
	if o.junit == "" {
		return nil
	}
	document, err := report.JUnit(o.judged)
	if err == nil {
		err = files.Replace(o.junit, document)
	}
	if err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w", err)
	}
	return nil
}
