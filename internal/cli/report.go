package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report/html"
	"github.com/confrun/confrun/internal/report/markdown"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

func newReport(a *app) *cobra.Command {
	var page, document string
	command := &cobra.Command{
		Use:   "report --html FILE | --markdown FILE [transport...]",
		Short: "Write the matrix as a page for maintainers, or as a table for the library's users",
		Long: `--html writes one page with the matrix, each cell's evidence and history, and a timeline. --markdown writes a
table with a row for each behaviour. In a file that has text of its own, it goes between the lines
<!-- confrun:matrix --> and <!-- /confrun:matrix -->.`,
		Example: "  confrun report --html conformance.html\n  confrun report --markdown README.md\n  confrun report --html kafka.html kafka",
	}
	selection := a.selectionFlags(command)
	command.Flags().StringVar(&page, "html", "", "write the page for maintainers to this `file`")
	command.Flags().StringVar(&document, "markdown", "", "write the table for users into this `file`")
	command.RunE = a.onUnits(selection, func(p *project.Project, units []plan.Unit) error {
		if page == document {
			return exit.Usagef("report needs a file for each thing that it writes: confrun report --html FILE, or --markdown FILE")
		}
		if err := a.writeReport(p, document, func() ([]byte, error) { return withMatrix(command.Context(), p, units, document) }); err != nil {
			return err
		}
		return a.writeReport(p, page, func() ([]byte, error) {
			if err := p.ClaimOutput(page); err != nil {
				return nil, err
			}
			return html.Render(p, units)
		})
	})
	return command
}

// writeReport does nothing without a path.
func (a *app) writeReport(p *project.Project, path string, render func() ([]byte, error)) error {
	if path == "" {
		return nil
	}
	if err := p.CheckOutput(path); err != nil {
		return err
	}
	content, err := render()
	if err != nil {
		return err
	}
	if err := files.Replace(files.Real(path), content); err != nil {
		return exit.Usagef("cannot write %s: %v", path, err)
	}
	fmt.Fprintln(a.stdout, "wrote "+path)
	return nil
}

func withMatrix(ctx context.Context, p *project.Project, units []plan.Unit, path string) ([]byte, error) {
	if len(plan.WithCells(units)) == 0 {
		return nil, exit.Usagef("the selection has only rest units, so there is no matrix to write; add behaviours under `classes`")
	}
	book, err := ledgerfile.Read(p.Plan)
	if err != nil {
		return nil, err
	}
	old, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return nil, exit.Usagef("cannot read %s: %v", path, err)
	}
	document, err := markdown.Place(string(old), markdown.Render(book, p.Plan, units, markdown.IssuesOf(ctx, p.Plan.Root)))
	if err != nil {
		return nil, exit.Usagef("cannot write into %s: %v", path, err)
	}
	return []byte(document), nil
}
