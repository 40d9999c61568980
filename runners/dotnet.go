package runners

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// dotnetTool builds test projects once, and runs their assemblies with no MSBuild in between.
type dotnetTool struct{}

// The platforms other than VSTest, which is the default.
const (
	dotnetMTP      = "mtp"       // Microsoft.Testing.Platform with MSTest or NUnit
	dotnetMTPXunit = "mtp-xunit" // the same with xUnit v3, which has flags of its own
)

// Microsoft.Testing.Platform's exit codes.
const (
	dotnetMTPFailed  = 2
	dotnetMTPAborted = 3
	dotnetMTPNoMatch = 8
)

var dotnetEnv = []string{
	"DOTNET_CLI_UI_LANGUAGE=en", // a hang is told from a crash by VSTest's words
	"DOTNET_NOLOGO=1",
	"DOTNET_CLI_TELEMETRY_OPTOUT=1",
	"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true",
	"TESTINGPLATFORM_EXITCODE_IGNORE=",
}

// dotnetSettings win over any .runsettings file.
var dotnetSettings = []string{"xUnit.StopOnFail=false", "NUnit.StopOnError=false", "RunConfiguration.TreatNoTestsAsError=false"}

func dotnetUsesMTP(transport *plan.Transport) bool {
	return transport.Platform == dotnetMTP || transport.Platform == dotnetMTPXunit
}

func (dotnetTool) filter(transport *plan.Transport, patterns []plan.Pattern) []string {
	if transport.Platform == dotnetMTPXunit {
		return dotnetXunitFilter(patterns)
	}
	return []string{"--filter", dotnetFilter(patterns, nil)}
}

// dotnetSuite is a transport's built test assemblies.
type dotnetSuite struct {
	suite        Suite
	assemblies   []string
	flags        []string // the user's, for running
	settingsFile []string // the flag that names a .runsettings file, and its value
	settings     []string // the user's, after "--"
	names        []string // the tests that VSTest could list
}

func (d *dotnetSuite) Run(ctx context.Context, request Request) (Report, error) {
	run := reportedRun{suite: d.suite, request: request, argv: d.arguments(request), env: dotnetEnv}
	usesMTP := dotnetUsesMTP(d.suite.Transport)
	if usesMTP {
		run.noMatch = dotnetMTPNoMatch
	}
	report, err := run.run(ctx)
	if err != nil {
		return Report{}, err
	}
	if usesMTP {
		d.explainMTP(&report, request.Results)
	}
	report.Output = reportedOutput(request, dotnetBoilerplate)
	return report, nil
}

var dotnetBoilerplate = regexp.MustCompile(`^\s*(?:` + strings.Join([]string{
	`VSTest version `, `Starting test execution`, `A total of \d+ test files`, `Results File: `, `Attachments:`,
	`(?:Passed|Failed|Skipped)! +- `, `Test Run Aborted`, `This test may, or may not`, `The active Test Run was aborted because`,
	`Data collector 'Blame' message: All tests finished`, `/.*\.(?:xml|trx|dmp|coverage)$`, `at (?:System|Microsoft)\.`,
	`In process file artifacts produced`, `(?:total|failed|succeeded|skipped|duration): `,
}, "|") + `)`)

func (d *dotnetSuite) arguments(request Request) []string {
	transport, patterns := d.suite.Transport, request.Unit.Patterns()
	results := []string{"--results-directory", request.Results}
	if !dotnetUsesMTP(transport) {
		return slices.Concat([]string{"dotnet", "test"}, d.assemblies, results,
			[]string{"--logger", "trx", "--filter", dotnetFilter(patterns, d.names)}, d.flags, d.settingsFile,
			[]string{"--"}, d.settings, dotnetSettings)
	}
	report := "--report-trx"
	if transport.Platform == dotnetMTPXunit {
		report = "--report-xunit-trx" // built in, where the other needs a package
	}
	return slices.Concat([]string{"dotnet", "exec"}, d.assemblies, results, []string{report}, dotnetTool{}.filter(transport, patterns), d.flags, d.settingsFile)
}

// explainMTP adds what Microsoft.Testing.Platform says only by its exit code, or by a hang dump.
func (d *dotnetSuite) explainMTP(report *Report, results string) {
	entries, _ := os.ReadDir(results) // a folder that cannot be read is a crash already
	hangFile := func(entry os.DirEntry) bool {
		return strings.HasSuffix(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())), "_hang")
	}
	timeLimit := func(flag string) bool { return dotnetFlagName(flag) == "--timeout" }
	switch {
	case slices.ContainsFunc(entries, hangFile):
		report.TimedOut = cmp.Or(report.TimedOut, "Microsoft.Testing.Platform's hang detector stopped the tests")
	case report.ExitCode == dotnetMTPAborted && slices.ContainsFunc(d.flags, timeLimit):
		report.TimedOut = cmp.Or(report.TimedOut, "Microsoft.Testing.Platform's --timeout stopped the tests")
	case report.ExitCode != 0 && report.ExitCode != dotnetMTPFailed:
		report.Crashed = cmp.Or(report.Crashed, fmt.Sprintf("the test application exited %d, so its run did not finish", report.ExitCode))
	}
}
