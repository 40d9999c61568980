package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report/html"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

func newReport(a *app) *cobra.Command {
	var path string
	command := &cobra.Command{
		Use:     "report --html FILE [transport...]",
		Short:   "Write a page with the matrix, its evidence and a timeline",
		Example: "  confrun report --html conformance.html\n  confrun report --html kafka.html kafka",
	}
	selection := a.selectionFlags(command)
	command.Flags().StringVar(&path, "html", "", "the `file` to write")
	command.RunE = a.onUnits(selection, func(p *project.Project, units []plan.Unit) error {
		if path == "" {
			return exit.Usagef("report needs the file to write: confrun report --html FILE")
		}
		if err := p.ClaimOutput(path); err != nil {
			return err
		}
		content, err := html.Render(p, units)
		if err != nil {
			return err
		}
		if err := files.Replace(path, content); err != nil {
			return exit.Usagef("cannot write %s: %v", path, err)
		}
		fmt.Fprintln(a.stdout, "wrote "+path)
		return nil
	})
	return command
}
