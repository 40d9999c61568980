package dotnet

import (
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// byHand gives the command that runs one test. A row that VSTest does not list by itself runs with its method.
func (b *built) byHand(transport *plan.Transport, test driver.Test) string {
	name := test.Name
	if !slices.Contains(b.names, name) {
		name, _, _ = strings.Cut(name, "(")
	}
	projects := driverkit.Packages(transport, ".")
	selector := []string{"--filter", condition{"=", strings.TrimSpace(name)}.String()}
	var framework []string
	if transport.Framework != "" {
		framework = []string{"--framework", transport.Framework}
	}
	if !usesMTP(transport) {
		return driverkit.ShellLine([]string{"dotnet", "test", projects[b.owners[name]]}, framework, selector, transport.Args)
	}
	args := splitArgs(transport)
	if transport.Platform == mtpXunit {
		selector, args.build = []string{"--filter-method", name}, append(args.build, xunitOnMTP)
	}
	return driverkit.ShellLine([]string{"dotnet", "run", "--project", projects[0]}, framework, args.build, []string{"--"}, selector, args.run, args.settingsFile)
}
