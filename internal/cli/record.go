package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report/status"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

func newRecord(a *app) *cobra.Command {
	var request ledger.Request
	command := &cobra.Command{
		Use:   "record [transport... | TRANSPORT/CONFIGURATION BEHAVIOUR...]",
		Short: "Write Pass where the findings earn it",
		Long: `Turns Unknown into Pass, or with --fixed into Fixed, where every variant passed on the current
sources. It renews the evidence of cells that already say so, and of deferrals that fail as before.

A Deferred cell is promoted, and a Pass that now fails is withdrawn, only by flag or by name. Cells are
named by behaviour within one configuration; if any named cell is not earned, nothing is written (exit 4).`,
		Example: `  confrun record
  confrun record kafka --class delay
  confrun record rabbitmq/Native FR-5 --fixed '#412'
  confrun record --promote --withdraw`,
	}
	selection := a.selectionFlags(command)
	command.Flags().StringVar(&request.Fixed, "fixed", "", "write Fixed, with this `reference` to the fix")
	command.Flags().BoolVar(&request.Promote, "promote", false, "promote each Deferred cell that now passes")
	command.Flags().BoolVar(&request.Withdraw, "withdraw", false, "make each Pass that now fails Unknown")
	command.RunE = func(command *cobra.Command, args []string) error {
		p, units, err := a.recordSelection(selection, args)
		if err != nil {
			return err
		}
		if err := ledger.CheckRef(request.Fixed); err != nil && command.Flags().Changed("fixed") {
			return ledgerRefusal(p, "--fixed: "+err.Error())
		}
		oneRow := !slices.ContainsFunc(units, func(u plan.Unit) bool { return u.Configuration != units[0].Configuration })
		request.ByName = len(selection.Behaviours) > 0 && (oneRow || len(selection.Units) > 0)
		return a.recordCells(command.Context(), p, units, request)
	}
	return command
}

// recordSelection also takes cells as defer names them.
func (a *app) recordSelection(selection *plan.Selection, args []string) (*project.Project, []plan.Unit, error) {
	if len(args) == 0 || !strings.Contains(args[0], "/") {
		return a.openSelection(selection, args)
	}
	p, err := a.open()
	if err != nil {
		return nil, nil, err
	}
	row, err := ledgerCells(p, args[0], nil)
	if err != nil {
		return nil, nil, err
	}
	if len(selection.Configurations) > 0 {
		return nil, nil, usagef("%s names the configuration already; leave out --configuration", args[0])
	}
	selection.Transports, selection.Configurations = []string{row[0].Transport.Name}, []string{row[0].Configuration.Name}
	selection.Behaviours = append(selection.Behaviours, args[1:]...)
	units, err := p.Plan.Select(*selection)
	if err != nil {
		return nil, nil, withExit(exitUsage, err)
	}
	return p, units, nil
}

func (a *app) recordCells(ctx context.Context, p *project.Project, units []plan.Unit, request ledger.Request) error {
	findings, err := status.Findings(p, units)
	if err != nil {
		return err
	}
	return a.ledgerChange(ctx, p, func(book *ledger.Book, stamp ledger.Stamp) ([]string, error) {
		var done, left, notRun recordList
		var advice []string
		counts := map[ledger.Action]int{}
		for i, unit := range units {
			for _, f := range findings[i] {
				step := book.Record(unit, f, request, stamp)
				counts[step.Action]++
				switch {
				case step.Action == ledger.Left && f.Cause == verdict.NotRun:
					notRun.add(unit, f, "left "+step.After.Claim.String()+": not run on the current sources")
				case step.Reason != nil:
					left.add(unit, f, fmt.Sprintf("left %s: %v", step.After.Claim, step.Reason))
				case step.Before != step.After:
					done.add(unit, f, fmt.Sprintf("%s, was %s", step.After, step.Before.Claim))
				case step.After.Claim == ledger.Fixed && request.Fixed != "" && step.After.Ref != request.Fixed:
					left.add(unit, f, "keeps its reference: "+step.After.String())
				}
				if step.Action == ledger.Left && advice == nil {
					advice = a.ledgerAdvice(p, unit, f)
				}
			}
		}
		const rest = "`confrun status` shows them all"
		leftLines := ledgerCapped(append(left.lines(), notRun.lines()...), rest)
		if n := counts[ledger.Left]; n > 0 && (request.ByName || len(counts) == 1) {
			return nil, ledgerRefusal(p, append(leftLines, advice...)...)
		}
		return slices.Concat(ledgerCapped(done.lines(), rest), leftLines, []string{fmt.Sprintf(
			"%s: %d written, %d withdrawn, %d with renewed evidence, %d already recorded, %d left", p.Plan.Ledger,
			counts[ledger.Written], counts[ledger.Withdrawn], counts[ledger.Refreshed], counts[ledger.Kept], counts[ledger.Left])}), nil
	})
}

// recordList puts the cells of a row that met the same fate on one line.
type recordList struct {
	order      [][2]string
	behaviours map[[2]string][]string
}

func (l *recordList) add(unit plan.Unit, f verdict.Finding, fate string) {
	group := [2]string{ledger.ConfigurationID(unit), fate}
	if l.behaviours == nil {
		l.behaviours = map[[2]string][]string{}
	}
	if l.behaviours[group] == nil {
		l.order = append(l.order, group)
	}
	l.behaviours[group] = append(l.behaviours[group], f.Behaviour)
}

func (l *recordList) lines() []string {
	lines := make([]string, len(l.order))
	for i, group := range l.order {
		lines[i] = fmt.Sprintf("%s %s: %s", group[0], strings.Join(l.behaviours[group], " "), group[1])
	}
	return lines
}
