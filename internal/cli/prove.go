package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/prove"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/verdict"
)

type proveCommand struct {
	*app
	scope   *scope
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
		RunE:    c.run,
	}
	c.scope, c.format = a.scopeFlags(command), formatFlag(command, "text", "json")
	scheduleFlags(command, &c.options)
	command.Flags().StringArrayVar(&c.patches, "patch", nil, "a `file` for git apply that breaks the behaviour; repeatable")
	return command
}

func (c *proveCommand) run(command *cobra.Command, arguments []string) error {
	if err := checkSchedule(c.options); err != nil {
		return err
	}
	p, cases, err := c.cases(command, arguments)
	if err != nil {
		return err
	}
	book, err := ledgerfile.Read(p.Plan)
	if err != nil {
		return withExit(exitUsage, err)
	}
	progress := report.NewProgress(c.stderr, terminalSize(c.stderr), len(prove.Jobs(p, cases)))
	c.options.OnEvent = progress.Event
	c.options.ProbingLedger = book.WithPass
	err = prove.Run(command.Context(), p, cases, c.options)
	progress.Close()
	if err != nil {
		return err
	}

	if *c.format == "json" {
		err = report.CasesJSON(c.stdout, cases)
	} else {
		(&report.Text{Out: c.stdout, Colour: wantsColour(c.stdout), Place: report.Place{Config: c.config}}).Cases(cases)
	}
	some := func(is func(prove.Case) bool) bool { return slices.ContainsFunc(cases, is) }
	switch {
	case some(func(c prove.Case) bool { return c.Fate == verdict.Survived || c.Fate == verdict.AlreadyFailed }):
		return withExit(exitFailure, err)
	case some(func(c prove.Case) bool { return strings.HasPrefix(c.Detail, schedule.PatchRejected) }):
		return usagef("%s; make it again with `git diff` on the current sources", schedule.PatchRejected)
	case some(func(c prove.Case) bool { return c.Fate != verdict.Killed }):
		return withExit(exitNoResult, err)
	}
	return err
}

func (c *proveCommand) cases(command *cobra.Command, arguments []string) (*project.Project, []prove.Case, error) {
	selection := c.scope.selection
	if len(arguments) > 0 && strings.Contains(arguments[0], "/") {
		transport, configuration, _ := strings.Cut(arguments[0], "/")
		selection.Configurations = append(selection.Configurations, strings.TrimSpace(configuration))
		selection.Behaviours = append(selection.Behaviours, arguments[1:]...)
		arguments = []string{strings.TrimSpace(transport)}
	}
	if len(c.patches) > 0 && len(selection.Behaviours) == 0 {
		return nil, nil, usagef("--patch needs the behaviour that it breaks: confrun prove TRANSPORT/CONFIGURATION BEHAVIOUR --patch FILE")
	}
	p, units, err := c.openScope(c.scope, arguments)
	if err != nil {
		return nil, nil, err
	}
	for i, patch := range c.patches {
		absolute, _ := filepath.Abs(patch)
		if c.patches[i], err = filepath.Rel(p.Plan.Root, absolute); err != nil {
			return nil, nil, err
		}
	}
	c.withoutDocker(command.Context(), p, units, anyUnit)
	cases := prove.Cases(units, c.patches)
	if len(cases) == 0 {
		return nil, nil, usagef("no selected behaviour has a mutant; give --patch FILE, or list patches under the behaviour's `mutants`")
	}
	for _, each := range cases {
		if info, err := os.Stat(p.Plan.Path(each.Patch)); err != nil || !info.Mode().IsRegular() {
			return nil, nil, usagef("there is no patch file %s; make one with `git diff > FILE`", c.nearby(p.Plan.Path(each.Patch)))
		}
	}
	return p, cases, nil
}
