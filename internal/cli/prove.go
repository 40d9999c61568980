package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/schedule/prove"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/plan"
)

type proveCommand struct {
	*app
	scope   *schedule.Scope
	format  *string
	patches []string
	options schedule.Options
}

func newProve(a *app) *cobra.Command {
	c := &proveCommand{app: a, options: schedule.Options{Repeat: 1}}
	command := &cobra.Command{
		Use:   "prove [T/C BEHAVIOUR | transport...]",
		Short: "Show that a behaviour's tests fail when a patch breaks it",
		Long: `Prove runs a behaviour's class in a copy of the working tree, as it is and then with a patch. It
passes only if the behaviour passes without the patch and fails with it. With no --patch it tries
the mutants that the config lists.`,
		Example: "  confrun prove kafka/Classic FR-2 --patch ignore-delay.patch\n  confrun prove --embedded",
		RunE:    a.onProject(c.run),
	}
	c.scope, c.format = a.scopeFlags(command), formatFlag(command, "text", "json")
	scheduleFlags(command, &c.options)
	command.Flags().StringArrayVar(&c.patches, "patch", nil, "a `file` for git apply that breaks the behaviour; repeatable")
	return command
}

func (c *proveCommand) run(ctx context.Context, p *project.Project, arguments []string) error {
	if err := cmp.Or(checkSchedule(c.options), selectArguments(p, c.scope.Selection, arguments)); err != nil {
		return err
	}
	if len(c.patches) > 0 && len(c.scope.Behaviours) == 0 {
		return exit.Usagef("--patch needs the behaviour that it breaks: confrun prove TRANSPORT/CONFIGURATION BEHAVIOUR --patch FILE")
	}
	units, err := c.scope.Pick(p)
	if err != nil {
		return err
	}
	c.scope.DoWithoutDocker(ctx, p, units, nil)
	cases, err := prove.Cases(p.Plan, units, c.patches)
	if err != nil {
		return err
	}
	book, err := ledgerfile.Read(p.Plan)
	if err != nil {
		return exit.AsUsage(err)
	}
	var tried []plan.Unit
	for _, job := range prove.Jobs(p, cases) {
		tried = append(tried, job.Unit)
	}
	progress := report.NewProgress(c.stderr, terminalSize(c.stderr), len(tried))
	c.options.OnEvent, c.options.ProbingLedger = progress.Event, book.WithPass(tried)
	err = prove.Run(ctx, p, cases, c.options)
	if progress.Close(); err != nil {
		return err
	}
	if *c.format == "json" {
		err = report.CasesJSON(c.stdout, cases)
	} else {
		(&report.Text{Out: c.stdout, Colour: wantsColour(c.stdout), Place: c.place()}).Cases(cases)
	}
	return cmp.Or(prove.Conclude(cases), err)
}
