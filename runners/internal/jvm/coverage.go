package jvm

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// readCoverage joins what ConfrunCoverage saved as each test JVM ended.
func readCoverage(a driverkit.Attempt) (dumps []byte, err error) {
	entries, err := os.ReadDir(a.CoverageFolder())
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".exec" {
			return nil, errors.New("a test JVM ended before it had saved its coverage")
		}
		dump, err := os.ReadFile(filepath.Join(a.CoverageFolder(), entry.Name()))
		if err != nil {
			return nil, err
		}
		dumps = append(dumps, dump...)
	}
	if dumps == nil {
		return nil, errors.New("its tests ran without JaCoCo's agent; apply Gradle's `jacoco` plugin, or give Maven the goal `prepare-agent`")
	}
	return dumps, nil
}

// coverageReport matches JaCoCo's goals and tasks that report or hold a floor.
var coverageReport = regexp.MustCompile(`^(?:jacoco|org\.jacoco:jacoco-maven-plugin(?::[^:]+)?):(?:report|check|merge)|^[\w:.-]*?\bjacoco\w*(?:Report|Verification)$`)

// checkWith adds those to a tool's refusals.
func checkWith(refusals driverkit.Refusals) func(*plan.Transport) error {
	return func(transport *plan.Transport) error {
		for i, arg := range transport.Args {
			isExcluded := i > 0 && driverkit.FlagAmong(transport.Args[i-1], "-x --exclude-task") != ""
			if coverageReport.MatchString(arg) && arg[0] != '-' && !isExcluded {
				return driverkit.Refuse(transport, arg, driverkit.WholeSuite)
			}
		}
		return refusals.Check(transport)
	}
}
