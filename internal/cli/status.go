package cli

import (
	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report/status"
	"github.com/confrun/confrun/plan"
)

func newStatus(a *app) *cobra.Command {
	var style status.Style
	command := &cobra.Command{
		Use:   "status [transport...]",
		Short: "Show the ledger's claims beside the findings",
		Long: `Prints the matrix of claims beside what local attempts show on the current sources, why each Unknown
is unknown, and the deferrals by ground and age. It runs nothing and changes nothing.`,
		Example: "  confrun status\n  confrun status kafka --class reject\n  confrun status --format json",
	}
	selection := a.selectionFlags(command)
	format := formatFlag(command, "text", "json")
	command.Flags().BoolVar(&style.All, "all", false, "do not shorten the lists beneath the matrix")
	command.RunE = a.onUnits(selection, func(p *project.Project, units []plan.Unit) error {
		sheet, err := status.Matrix(p, units)
		if err != nil {
			return err
		}
		style.Colour = wantsColour(a.stdout)
		return a.print(*format, sheet, func() string { return sheet.Text(style) })
	})
	return command
}
