package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report/status"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

func newDefer(a *app) *cobra.Command {
	var deferral ledger.Deferral
	command := &cobra.Command{
		Use:   "defer TRANSPORT/CONFIGURATION BEHAVIOUR...",
		Short: "Sign off a known gap, on the grounds of a complete failure",
		Long: `Writes Deferred, with its evidence, for behaviours that failed or were flaky on the current sources,
or whose stack lacks something that it requires. A timeout, a crash or any other attempt that is no
result gives no grounds. If any of the behaviours is refused, none is written (exit 4).

A deferred behaviour keeps running, and its failure leaves exit 0.`,
		Example: `  confrun defer rabbitmq/Native FR-5 --issue 412 --sign-off @messaging-team \
    --cause "the rejected message arrives on the DLQ, not on the invalid channel" \
    --attempted "routed on the reason, which basic.reject does not carry" \
    --blocker "a queue has one dead-letter exchange"`,
		Args: cobra.MinimumNArgs(2),
		ValidArgsFunction: func(command *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return a.complete(func(u plan.Unit) []string { return []string{ledger.ConfigurationID(u)} })(command, args, word)
			}
			return a.complete(plan.Unit.BehaviourIDs)(command, args, word)
		},
		RunE: func(command *cobra.Command, args []string) error {
			return a.deferCells(command.Context(), args[0], args[1:], deferral)
		},
	}
	flags := command.Flags()
	flags.StringVar(&deferral.Issue, "issue", "", "the `number` of the issue that tracks the gap")
	flags.StringVar(&deferral.SignOff, "sign-off", "", "the `@handle` of whoever accepts the gap")
	flags.StringVar(&deferral.Cause, "cause", "", "the cause, as read from the real error")
	flags.StringVar(&deferral.Attempted, "attempted", "", "what was attempted")
	flags.StringVar(&deferral.Blocker, "blocker", "", "what still blocks")
	return command
}

func (a *app) deferCells(ctx context.Context, row string, behaviours []string, deferral ledger.Deferral) error {
	p, err := a.open()
	if err != nil {
		return err
	}
	units, err := ledgerCells(p, row, behaviours)
	if err != nil {
		return err
	}
	findings, err := status.Findings(p, units)
	if err != nil {
		return err
	}
	return a.ledgerChange(ctx, p, func(book *ledger.Book, stamp ledger.Stamp) ([]string, error) {
		var written, refused []string
		incomplete := book.CheckDeferral(deferral)
		for i, unit := range units {
			for _, f := range findings[i] {
				name := ledger.ConfigurationID(unit) + " " + f.Behaviour
				if !book.Cell(unit, f.Behaviour).Passes() { // the attempts that cleared an older failure are not kept
					f = book.WithRemembered(unit, f)
				}
				grounds, err := f.Grounds()
				if err == nil && incomplete == nil {
					err = book.Defer(unit, f.Behaviour, grounds, deferral, stamp)
				}
				if err != nil {
					refused = append(append(refused, name+": "+err.Error()), a.deferAdvice(p, unit, f, grounds)...)
					continue
				}
				written = append(written, fmt.Sprintf("%s: %s", name, book.Cell(unit, f.Behaviour)), "  "+deferGrounds(f))
			}
		}
		if incomplete != nil {
			refused = append(refused, strings.Split(incomplete.Error(), "\n")...)
		}
		if refused != nil {
			return nil, ledgerRefusal(p, refused...)
		}
		return append(written, fmt.Sprintf("Commit %s and %s together.", p.Plan.Ledger, p.Plan.Evidence)), nil
	})
}

func (a *app) deferAdvice(p *project.Project, unit plan.Unit, f verdict.Finding, grounds verdict.Grounds) []string {
	if grounds.Valid() && grounds.Ground() != verdict.GroundBlocked {
		return nil
	}
	return a.ledgerAdvice(p, unit, f)
}

func deferGrounds(f verdict.Finding) string {
	if f.Cause == verdict.Blocked {
		return "grounds: blocked: " + f.Detail
	}
	grounds := fmt.Sprintf("grounds: failed %d of %d", f.Failures, f.Results)
	if f.Kind == verdict.Flaky {
		grounds = fmt.Sprintf("grounds: flaky, failed %d of %d", f.Failures, f.Results)
	}
	if f.Failure != nil {
		grounds += ": " + f.Failure.String()
	}
	return grounds
}
