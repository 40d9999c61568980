package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/report/status"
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
	command.RunE = func(_ *cobra.Command, args []string) error {
		p, units, err := a.openSelection(selection, args)
		if err != nil {
			return err
		}
		sheet, err := status.Matrix(p, units)
		if err != nil {
			return err
		}
		if *format == "json" {
			return a.ledgerJSON(sheet)
		}
		style.Colour = wantsColour(a.stdout)
		_, err = fmt.Fprint(a.stdout, sheet.Text(style))
		return err
	}
	return command
}
