package pytest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/coverage"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

var pythonCoverage = driver.Coverage{File: coverage.Python.File, Merge: coverage.Python.Merge, Asked: asksForCoverage}

func asksForCoverage(transport *plan.Transport) bool {
	return !slices.Contains(transport.Args, "--no-cov") &&
		slices.ContainsFunc(transport.Args, func(arg string) bool { return driverkit.FlagAmong(arg, "--cov") != "" })
}

// checkCoverage lets `--cov-report=` pass, which asks for no report.
func checkCoverage(transport *plan.Transport) error {
	for i, arg := range transport.Args {
		asksForNone := arg == "--cov-report=" || arg == "--cov-report" && i+1 < len(transport.Args) && transport.Args[i+1] == ""
		if strings.HasPrefix(arg, "--cov-report") && !asksForNone {
			return driverkit.Refuse(transport, "--cov-report", driverkit.WholeSuite)
		}
	}
	return nil
}

func coveragePart(a driverkit.Attempt) string { return filepath.Join(a.CoverageFolder(), "part") }

func coverageSettings(a driverkit.Attempt) (flags, env []string) {
	if !a.Coverage {
		return nil, nil
	}
	return []string{"--confrun-coverage=" + coveragePart(a)}, []string{"COVERAGE_FILE=" + filepath.Join(a.CoverageFolder(), ".coverage")}
}

func readCoverage(a driverkit.Attempt) ([]byte, error) { return os.ReadFile(coveragePart(a)) }
