package js

import (
	"path/filepath"
	"regexp"

	"github.com/confrun/confrun/runners/internal/driverkit"
)

// The JavaScript runners.
var (
	Jest   = jest.toolchain()
	Vitest = vitest.toolchain()
	Mocha  = mocha.toolchain()
	Node   = node.toolchain()
)

const rewrites = "a snapshot that is written cannot fail"

var jest = framework{
	name: "jest", oldest: "29", list: survey.listJest, measuring: measureJest,
	only: func(path string) string { return regexp.QuoteMeta(path) + "$" },
	refusals: driverkit.Refusals{
		"-t* --testNamePattern -o --onlyChanged -f --onlyFailures --changedSince --changedFilesWithAncestor --lastCommit --shard": driverkit.Selects,
		"-b --bail": driverkit.StopsEarly,
		"--listTests --collectTests --showConfig --clearCache": driverkit.RunsNothing,
		"--watch --watchAll":  driverkit.Waits,
		"-u --updateSnapshot": rewrites,
		"--reporters --testRunner --testResultsProcessor --ci --verbose --silent --watchman --testFailureExitCode": driverkit.Reserved,
		"--coverage --collectCoverage --coverageDirectory":                                                         driverkit.UseCoverage,
		"--coverageReporters --coverageThreshold":                                                                  driverkit.WholeSuite,
	},
	// --verbose makes Jest pass on what tests print, and not keep it. --ci makes it write no snapshot.
	flags: func(i installed) []string {
		return []string{
			"--testRunner=" + filepath.Join(i.plugins, "jest-runner.cjs"), "--reporters=" + filepath.Join(i.plugins, "jest-reporter.cjs"),
			"--testResultsProcessor=" + filepath.Join(i.plugins, "jest-end.cjs"),
			"--verbose", "--silent=false", "--ci", "--bail=0", "--watchman=false", "--onlyFailures=false",
			"--testFailureExitCode=20", // apart from the 1 of Jest's own errors
		}
	},
}

var vitest = framework{
	name: "vitest", oldest: "3.2", command: []string{"run"}, list: survey.listVitest, measuring: measureVitest,
	only: func(path string) string { return path },
	refusals: driverkit.Refusals{
		"-t* --testNamePattern --changed --shard": driverkit.Selects,
		"--bail":                                 driverkit.StopsEarly,
		"--retry*":                               driverkit.Retries,
		"--mergeReports --listTags --clearCache": driverkit.RunsNothing,
		"-w --watch --ui --standalone --inspectBrk": driverkit.Waits,
		"-u --update": rewrites,
		"--reporter --dangerouslyIgnoreUnhandledErrors":                                        driverkit.Reserved,
		"--coverage --coverage.enabled --coverage.reportsDirectory --coverage.reportOnFailure": driverkit.UseCoverage,
		"--coverage.reporter --coverage.thresholds* --coverage.changed":                        driverkit.WholeSuite,
	},
	flags: func(i installed) []string {
		flags := []string{"--reporter=default", "--reporter=" + filepath.Join(i.plugins, "vitest-reporter.cjs"), "--no-cache"}
		if i.major >= 5 { // it would gain a file with each attempt
			flags = append(flags, "--fsModuleCache=false")
		}
		return flags
	},
}

var mocha = framework{
	name: "mocha", oldest: "10", list: survey.listMocha, holdingTests: survey.loadMocha,
	refusals: driverkit.Refusals{
		"-g* --grep -f --fgrep -i --invert": driverkit.Selects,
		"-b --bail":                         driverkit.StopsEarly,
		"--retries":                         driverkit.Retries,
		"--dry-run":                         driverkit.RunsNothing,
		"-w --watch --inspect-brk":          driverkit.Waits,
		"-R --reporter -p --parallel --forbid-only --forbid-pending --fail-zero --pass-on-failing-test-suite --fail-hook-affected-tests": driverkit.Reserved,
	},
	flags: func(i installed) []string {
		return []string{
			"--reporter=" + filepath.Join(i.plugins, "mocha.cjs"), "--no-parallel", "--no-watch", "--no-dry-run", "--no-forbid-only",
			"--no-forbid-pending", "--no-fail-zero", "--no-pass-on-failing-test-suite", "--no-fail-hook-affected-tests",
		}
	},
}

var node = framework{
	name: "node", command: []string{"--test"}, list: survey.listNode, holdingTests: survey.loadNode, measuring: measureNode,
	refusals: driverkit.Refusals{
		"--test-name-pattern --test-skip-pattern --test-only --test-shard": driverkit.Selects,
		"--test-rerun-failures":   driverkit.Retries,
		"--watch* --inspect-brk":  driverkit.Waits,
		"--test-update-snapshots": rewrites,
		"--test-reporter* --test-isolation --experimental-test-isolation":          driverkit.Reserved,
		"--experimental-test-coverage":                                             driverkit.UseCoverage,
		"--test-coverage-lines --test-coverage-branches --test-coverage-functions": driverkit.WholeSuite,
	},
	flags: func(i installed) []string {
		return []string{
			"--require=" + filepath.Join(i.plugins, "node.cjs"), "--test-reporter=spec", "--test-reporter-destination=stdout",
			"--test-reporter=" + filepath.Join(i.plugins, "node-reporter.cjs"), "--test-reporter-destination=stdout",
		}
	},
}
