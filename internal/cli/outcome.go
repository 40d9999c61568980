package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/confrun/confrun/internal/gate"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/durations"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// outcomeFlags say how exec and merge judge and show their units.
type outcomeFlags struct {
	format        *string
	junit         string
	saveDurations string
	strict        bool
}

func newOutcomeFlags(command *cobra.Command) *outcomeFlags {
	f := &outcomeFlags{format: formatFlag(command, "text", "json")}
	command.Flags().StringVar(&f.junit, "junit", "", "also write a JUnit report to this `file`")
	command.Flags().StringVar(&f.saveDurations, "save-durations", "", "write the units' durations into this `file`, for balancing shards")
	command.Flags().BoolVar(&f.strict, "strict", false, "fail if a deferred behaviour passes, or fails with a different error")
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

func (a *app) newOutcome(flags *outcomeFlags, p *project.Project) (*outcome, error) {
	for _, path := range []string{flags.junit, flags.saveDurations} {
		if err := claimOutput(p, path); err != nil {
			return nil, err
		}
	}
	book, err := ledgerfile.Read(p.Plan)
	if err != nil {
		return nil, withExit(exitUsage, err)
	}
	o := &outcome{app: a, outcomeFlags: flags, gate: gate.Gate{Project: p, Book: book, Strict: flags.strict}, pending: map[string]bool{}}
	o.text = &report.Text{Out: a.stdout, Colour: wantsColour(a.stdout), Place: report.Place{
		Config: a.config, Log: func(r *attempt.Record) string { return a.nearby(p.Store.Log(r)) },
	}}
	if *flags.format != "text" {
		o.text.Out = io.Discard
	}
	return o, nil
}

// claimOutput finds out before a long run, rather than after it, that a file cannot be written.
func claimOutput(p *project.Project, path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return usagef("%s is not a plain file; name a file to write", path)
		}
		for _, kept := range []string{p.Plan.File, p.Plan.Path(p.Plan.Ledger), p.Plan.Path(p.Plan.Evidence)} {
			if other, err := os.Stat(kept); err == nil && os.SameFile(info, other) {
				return usagef("writing %s would destroy the config, ledger or evidence; name another file", path)
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return usagef("cannot write %s: %v", path, err)
	}
	return p.NoteOutput(path)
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

// conclude shows what is left, writes the reports and gives the exit code. arguments select the same units again.
func (o *outcome) conclude(took time.Duration, arguments []string) error {
	clear(o.pending)
	if o.flush(); o.err != nil {
		return o.err
	}
	finish := ""
	if slices.ContainsFunc(o.judged, gate.Unit.WorthRerunning) {
		finish = o.text.Place.Command(slices.Concat([]string{"exec", "--resume"}, arguments)...)
	}
	o.text.End(o.judged, took, finish)

	p := o.gate.Project
	errs := []error{o.writeJUnit(), o.writeDurations()}
	if *o.format == "json" {
		errs = append(errs, report.JSON(o.stdout, report.Place{Config: o.config, Log: func(r *attempt.Record) string {
			log, _ := filepath.Rel(p.Plan.Root, p.Store.Log(r))
			return filepath.ToSlash(log)
		}}, o.judged))
	}
	if err := github.Report(o.stderr, p.Plan, o.text.Place, o.judged, finish); err != nil {
		o.notef("cannot write the step summary: %v", err)
	}

	err := errors.Join(errs...)
	switch signal := gate.Overall(o.judged); {
	case signal == gate.Red:
		return withExit(exitFailure, err)
	case signal == gate.Green && err == nil:
		return nil
	}
	return withExit(exitNoResult, err)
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

func (o *outcome) writeDurations() error {
	if o.saveDurations == "" {
		return nil
	}
	measured := map[string]time.Duration{}
	for _, unit := range o.units {
		if took, known := o.gate.Project.LastDuration(unit); known {
			measured[unit.ID] = took
		}
	}
	return durations.Update(o.saveDurations, measured)
}

// nearby gives a path as the user would type it here.
func (a *app) nearby(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && len(relative) < len(path) {
			return relative
		}
	}
	return path
}

// terminalSize gives nil unless out is a terminal that can be drawn on.
func terminalSize(out io.Writer) func() (width, height int) {
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return func() (int, int) {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width, height
		}
		return 80, 24
	}
}

func wantsColour(out io.Writer) bool { return terminalSize(out) != nil && os.Getenv("NO_COLOR") == "" }
