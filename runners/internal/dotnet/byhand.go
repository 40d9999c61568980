package dotnet

import (
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
)

// byHand gives the command that runs one test. A row that VSTest does not list by itself runs with its method.
func (b *built) byHand(transport *plan.Transport, test suite.Test) string {
	name := test.Name
	if !slices.Contains(b.names, name) {
		name, _, _ = strings.Cut(name, "(")
	}
	projects := tool.Packages(transport, ".")
	selector := []string{"--filter", condition{"=", strings.TrimSpace(name)}.String()}
	var framework []string
	if transport.Framework != "" {
		framework = []string{"--framework", transport.Framework}
	}
	if !usesMTP(transport) {
		return tool.ShellLine([]string{"dotnet", "test", projects[b.owners[name]]}, framework, selector, transport.Args)
	}
	args := splitArgs(transport)
	if transport.Platform == mtpXunit {
		selector, args.build = []string{"--filter-method", name}, append(args.build, xunitOnMTP)
	}
	return tool.ShellLine([]string{"dotnet", "run", "--project", projects[0]}, framework, args.build, []string{"--"}, selector, args.run, args.settingsFile)
}
