package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/claims"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/sys/exit"
)

func newAudit(a *app) *cobra.Command {
	var complete, strict bool
	command := &cobra.Command{
		Use:   "audit",
		Short: "Check the ledger against the config and the evidence",
		Long: `Judges the committed evidence again, so it needs no .confrun folder and runs no test. It fails (exit 1)
on a claim without evidence, an edited or unreadable cell, and a missing or extra row or column.
Stale evidence, and local attempts that contradict a claim, are warnings.`,
		Example: "  confrun audit\n  confrun audit --strict --complete   # before a release",
		Args:    cobra.NoArgs,
	}
	command.Flags().BoolVar(&complete, "complete", false, "fail on an Unknown cell too")
	command.Flags().BoolVar(&strict, "strict", false, "fail on stale evidence and on contradicted claims too")
	format := formatFlag(command, "text", "json")
	command.RunE = a.onProject(func(_ context.Context, p *project.Project, _ []string) error {
		audited, err := claims.Audit(p, complete, strict)
		if err != nil {
			return err
		}
		if err = a.print(*format, audited, audited.String); err == nil && !audited.Passed {
			return exit.With(exit.Failure, nil)
		}
		return err
	})
	return command
}
