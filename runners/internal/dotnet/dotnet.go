// Package dotnet builds test projects once, and runs their assemblies with no MSBuild in between.
package dotnet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results"
)

// Toolchain is the dotnet runner.
var Toolchain = driver.Toolchain{
	Runner:  runnerinfo.Runner{Name: "dotnet", Keys: []string{"packages", "args", "framework", "platform"}, Platforms: []string{"vstest", mtp, mtpXunit}, Compiles: true, FindsInputs: true},
	Check:   check,
	Filter:  func(unit plan.Unit) []string { return filter(unit, nil) },
	Build:   build,
	Version: version,
	Inputs:  driver.Inputs{Find: findInputs},
}

// The platforms other than VSTest, which is the default.
const (
	mtp      = "mtp"       // Microsoft.Testing.Platform with MSTest or NUnit
	mtpXunit = "mtp-xunit" // the same with xUnit v3, which has flags of its own
)

// Microsoft.Testing.Platform's exit codes.
const (
	mtpExitFailed  = 2
	mtpExitAborted = 3
	mtpExitNoMatch = 8
)

var env = []string{
	"DOTNET_CLI_UI_LANGUAGE=en", // a hang is told from a crash by VSTest's words
	"DOTNET_NOLOGO=1",
	"DOTNET_CLI_TELEMETRY_OPTOUT=1",
	"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true",
	"TESTINGPLATFORM_EXITCODE_IGNORE=",
}

// ownSettings win over any .runsettings file.
var ownSettings = []string{"xUnit.StopOnFail=false", "NUnit.StopOnError=false", "RunConfiguration.TreatNoTestsAsError=false"}

func usesMTP(transport *plan.Transport) bool {
	return transport.Platform == mtp || transport.Platform == mtpXunit
}

func filter(unit plan.Unit, listed []string) []string {
	s := driverkit.Select(unit)
	if unit.Transport.Platform == mtpXunit {
		return append(xunitFilter("--filter-method", s.Take), xunitFilter("--filter-not-method", exact(s.Skip))...)
	}
	if value := withoutSkipped(vstestFilter(s.Take, listed), s.Skip, listed); value != "" {
		return []string{"--filter", value}
	}
	return nil
}

// built is a transport's built test assemblies.
type built struct {
	assemblies   []string
	flags        []string       // the user's, for running
	adapters     []string       // the user's flags that say where adapters are
	settingsFile []string       // the flag that names a .runsettings file, and its value
	settings     []string       // the user's, after "--"
	names        []string       // the tests that VSTest could list
	owners       map[string]int // for each of those, the index of its project
	unlisted     []string       // the assemblies in which it listed none
}

func (b *built) try(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	report, err := a.Run(ctx, b.arguments(a), env...)
	if err != nil {
		return driver.Report{}, err
	}
	noMatch := usesMTP(a.Transport) && report.ExitCode == mtpExitNoMatch
	if noMatch {
		report.ExitCode = 0
	}
	if results.Read(a, &report, "dotnet", noMatch); usesMTP(a.Transport) {
		b.explainMTP(&report, a.Results)
	}
	for i, test := range report.Tests {
		if test.Status == driver.Failed && !test.Parent {
			report.Tests[i].ByHand = b.byHand(a.Transport, test)
		}
	}
	if len(driverkit.Unmatched(a.Unit, report.Tests)) > 0 {
		report.FilteredOut = slices.DeleteFunc(slices.Clone(b.names), driverkit.Select(a.Unit).Takes)
	}
	if !driverkit.Stopped(report) {
		report.Crashed = b.withoutTests(ctx, a)
	}
	return report, nil
}

var boilerplate = regexp.MustCompile(`^\s*(?:` + strings.Join([]string{
	`VSTest version `, `Starting test execution`, `A total of \d+ test files`, `Results File: `, `Attachments:`,
	`(?:Passed|Failed|Skipped)! +- `, `Test Run Aborted`, `This test may, or may not`, `The active Test Run was aborted because`,
	`Data collector 'Blame' message: All tests finished`, `/.*\.(?:xml|trx|dmp|coverage)$`, `at (?:System|Microsoft)\.`,
	`In process file artifacts produced`, `(?:total|failed|succeeded|skipped|duration): `,
}, "|") + `)`)

func (b *built) arguments(a driverkit.Attempt) []string {
	transport := a.Transport
	results := []string{"--results-directory", a.Results}
	if !usesMTP(transport) {
		return slices.Concat([]string{"dotnet", "test"}, b.assemblies, results,
			[]string{"--logger", "trx"}, filter(a.Unit, b.names), b.flags, b.adapters, b.settingsFile,
			[]string{"--"}, b.settings, ownSettings)
	}
	own := []string{"--report-trx"}
	if transport.Platform == mtpXunit {
		own = []string{"--report-xunit-trx", "--stop-on-fail", "off"} // this report is built in, where the other needs a package
	}
	return slices.Concat([]string{"dotnet", "exec"}, b.assemblies, results, own, filter(a.Unit, nil), b.flags, b.adapters, b.settingsFile)
}

// explainMTP adds what Microsoft.Testing.Platform says only by its exit code, or by a hang dump.
func (b *built) explainMTP(report *driver.Report, results string) {
	entries, _ := os.ReadDir(results) // a folder that cannot be read is a crash already
	hangFile := func(entry os.DirEntry) bool {
		return strings.HasSuffix(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())), "_hang")
	}
	timeLimit := func(flag string) bool { return flagName(flag) == "--timeout" }
	switch {
	case slices.ContainsFunc(entries, hangFile):
		report.TimedOut = cmp.Or(report.TimedOut, "Microsoft.Testing.Platform's hang detector stopped the tests")
	case report.ExitCode == mtpExitAborted && slices.ContainsFunc(b.flags, timeLimit):
		report.TimedOut = cmp.Or(report.TimedOut, "Microsoft.Testing.Platform's --timeout stopped the tests")
	case report.ExitCode != 0 && report.ExitCode != mtpExitFailed:
		report.Crashed = cmp.Or(report.Crashed, fmt.Sprintf("the test application exited %d, so its run did not finish", report.ExitCode))
	}
}
