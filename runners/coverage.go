package runners

import (
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
)

// Coverage is the form in which a runner measures coverage. Its File is "" if it measures none.
type Coverage = driver.Coverage

// CoverageOf gives that of the transport's runner.
func CoverageOf(transport *plan.Transport) Coverage { return toolchainOf(transport).Coverage }

// AsksForCoverage reports whether the transport's args turn coverage on by themselves.
func AsksForCoverage(transport *plan.Transport) bool {
	asked := CoverageOf(transport).Asked
	return asked != nil && asked(transport)
}

// ThoseWithCoverage names the runners that measure coverage, for a message.
func ThoseWithCoverage() string {
	var names []string
	for _, known := range toolchains {
		if known.Coverage.File != "" {
			names = append(names, known.Name)
		}
	}
	return strings.Join(names, ", ")
}
