package runners_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// dotnetFixture is the adapter's project, with the given keys for its transport.
func dotnetFixture(t *testing.T, root, keys string, files map[string]string) *configuredProject {
	t.Helper()
	needTools(t, "dotnet")
	if _, err := os.Stat(root); err != nil {
		if err := os.CopyFS(filepath.Join(root, "suite"), os.DirFS("internal/dotnet/testdata/adapter")); err != nil {
			t.Fatal(err)
		}
	}
	testenv.WriteFiles(t, root, files)
	return loadProject(t, root, map[string]string{"confrun.yaml": `version: 1
classes: {all: {behaviours: {B-1: {test: a}}}}
transports: {t: {runner: dotnet, packages: [suite], name: "{{test}}", ` + keys + `}}
`})
}

func dotnetUnit(project *configuredProject, names ...string) plan.Unit {
	unit := project.Units[0]
	unit.Expected = nil
	for _, name := range names {
		unit.Expected = append(unit.Expected, plan.Expectation{Pattern: plan.Pattern{Text: name, Separator: "."}})
	}
	return unit
}

const dotnetTests = `N.Mixed.Passes
N.Mixed.Fails
N.Mixed.Skips
N.Slow.Hangs
N.Fatal.Crashes
N.Stream.Requeue
N.Stream.RequeueLater
N.Stream+Inner.Requeue
N.StreamOrdering.Requeue
Native.N.Stream.Requeue
N.Rows.Requeue(1,"a&b|c=d!e~f\g")
`

// One project serves every case, since a first build takes many times as long as a run.
func TestDotnetWithTheRealSDK(t *testing.T) {
	t.Parallel()
	root := filepath.Join(t.TempDir(), "a project")
	settings := "<RunSettings><RunConfiguration><EnvironmentVariables><FIXTURE_TESTS>" + filepath.Join(root, "tests.txt") +
		"</FIXTURE_TESTS></EnvironmentVariables><TreatNoTestsAsError>true</TreatNoTestsAsError></RunConfiguration></RunSettings>"
	project := dotnetFixture(t, root, "args: [-c, Release, --blame]", map[string]string{
		"tests.txt":        dotnetTests + dotnetSayingTests(),
		"test.runsettings": settings,
		"Directory.Build.props": "<Project><PropertyGroup><RunSettingsFilePath>$(MSBuildThisFileDirectory)test.runsettings" +
			"</RunSettingsFilePath></PropertyGroup></Project>",
	})
	if err := project.build(t); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(root, "suite", "bin", "Release")); err != nil {
		t.Error(err)
	}
	want := func(t *testing.T, project *configuredProject, unit plan.Unit, summary string) runners.Report {
		t.Helper()
		mark := "DOTNET_MARK=" + t.TempDir()
		report, _ := project.run(t, unit, mark)
		if got := summarise(report); got != summary {
			t.Fatalf("got %q (%s%s), want %q", got, report.TimedOut, report.Crashed, summary)
		}
		if left := processesWith(t, mark); len(left) > 0 {
			t.Errorf("processes were left: %q", left)
		}
		return report
	}

	t.Run("pass, fail and skip", func(t *testing.T) {
		report := want(t, project, dotnetUnit(project, "N.Mixed"), "exit 1 N.Mixed.Fails:failed N.Mixed.Passes:passed N.Mixed.Skips:skipped")
		failure := report.Tests[slices.IndexFunc(report.Tests, func(test runners.Test) bool { return test.Status == runners.Failed })]
		if failure.File != "suite/Adapter.cs" || failure.Line == 0 || failure.Message != "System.TimeoutException : timed out waiting for the message" {
			t.Errorf("%+v", failure)
		}
		// The line builds the project anew, which the other cases must not see.
		copied := filepath.Join(t.TempDir(), "copy")
		if err := os.CopyFS(copied, os.DirFS(root)); err != nil {
			t.Fatal(err)
		}
		output := byHand(t, copied, failure.ByHand, "MSBUILDDISABLENODEREUSE=1", "UseSharedCompilation=false", "DOTNET_CLI_TELEMETRY_OPTOUT=1")
		if !strings.Contains(strings.Join(strings.Fields(output), " "), "Failed: 1, Passed: 0, Skipped: 0, Total: 1") {
			t.Error(output)
		}
	})
	t.Run("no match, and a renamed test can be suggested", func(t *testing.T) {
		if report := want(t, project, dotnetUnit(project, "N.Mixed.Pases"), "exit 0"); !slices.Contains(report.FilteredOut, "N.Mixed.Passes") {
			t.Errorf("got %q", report.FilteredOut)
		}
	})
	t.Run("the filter is exact", func(t *testing.T) {
		want(t, project, dotnetUnit(project, "N.Stream.Requeue", "N.*Inner.Requeue", "N.Rows.Requeue", "*.Stream.Requeue"),
			`exit 0 N.Rows.Requeue(1,"a&b|c=d!e~f\g"):passed N.Stream+Inner.Requeue:passed N.Stream.Requeue:passed`)
	})
	t.Run("rest", func(t *testing.T) {
		unit := dotnetUnit(project)
		unit.Rest = &plan.Rest{Within: dotnetUnit(project, "N.Stream*", "Native").Patterns()}
		for _, pattern := range dotnetUnit(project, "N.Stream").Patterns() {
			unit.Rest.Taken = append(unit.Rest.Taken, plan.Taken{Pattern: pattern})
		}
		want(t, project, unit, "exit 0 N.StreamOrdering.Requeue:passed Native.N.Stream.Requeue:passed")
	})
	t.Run("the budget", func(t *testing.T) {
		unit := dotnetUnit(project, "N.Slow")
		unit.Budget = 3 * time.Second
		want(t, project, unit, "timed-out")
	})
	t.Run("a crash", func(t *testing.T) {
		output := want(t, project, dotnetUnit(project, "N.Fatal"), "crashed N.Fatal.Crashes:open").Output
		if !strings.Contains(output, "the client has aborted") || strings.Contains(output, "Results File") {
			t.Errorf("the output is %q", output)
		}
	})
	t.Run("wrapped limits and a test's own words", func(t *testing.T) { dotnetSayings(t, project) })
	t.Run("Brighter's filters", func(t *testing.T) { dotnetBrighterFilters(t, root) })

	t.Run("the hang detector", func(t *testing.T) {
		var got string
		// The detector's clock starts before the test host is up, so a busy machine needs the longer limit.
		for _, limit := range []string{"5s", "40s"} {
			project := dotnetFixture(t, root, "args: [-c, Release, --no-restore, --blame, --blame-hang-timeout, "+limit+"]", nil)
			if err := project.build(t); err != nil {
				t.Fatal(err)
			}
			request := runners.Request{Unit: dotnetUnit(project, "N.Slow"), Log: openLog(t), Results: t.TempDir()}
			request.Env = []string{"VSTEST_CONNECTION_TIMEOUT=30"} // how long VSTest waits for a host that was ended so
			report, err := project.built.Run(t.Context(), request)
			if dumps, _ := filepath.Glob(filepath.Join(request.Results, "*", "*.dmp")); err != nil || len(dumps) > 0 {
				t.Fatalf("%v; dumps that nobody asked for: %q", err, dumps)
			}
			if got = summarise(report); got == "timed-out N.Slow.Hangs:open" && strings.Contains(report.TimedOut, "inactivity") {
				return
			}
		}
		t.Error(got)
	})
	t.Run("a build error", func(t *testing.T) {
		project := dotnetFixture(t, root, "args: [--no-restore, '-p:RunAnalyzers=false']", map[string]string{"suite/Broken.cs": "class {"})
		if err := project.build(t); err == nil || !strings.Contains(err.Error(), "exited 1: suite/Broken.cs(1,7): error CS1001") {
			t.Error(err)
		}
	})
}

func TestDotnetRefusesProjectsThatItCannotRun(t *testing.T) {
	for _, c := range []struct{ keys, properties, want string }{
		{"platform: vstest", "<TargetFrameworks>net9.0;net10.0</TargetFrameworks>", "targets net9.0 and net10.0; choose one with `framework`"},
		{"platform: mtp", "<TargetPath>a.dll</TargetPath>", "set `platform: vstest`"},
	} {
		project := dotnetFixture(t, t.TempDir(), c.keys+", args: [--no-restore]", map[string]string{
			"suite/A.proj": "<Project><PropertyGroup>" + c.properties + `</PropertyGroup><Target Name="Build"/></Project>`,
		})
		if err := project.build(t); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestDotnetRefusesWhatWouldDefeatTheVerdict(t *testing.T) {
	for want, transport := range map[string]plan.Transport{
		"remove --filter ":             {Args: []string{"--filter", "Fragile!=CI"}},
		"remove --filter-class":        {Platform: "mtp-xunit", Args: []string{"--filter-class=A"}},
		"count each test twice":        {Args: []string{"--logger", "TRX;LogFileName=a.trx"}},
		"remove --retry-failed-tests":  {Platform: "mtp", Args: []string{"--retry-failed-tests", "2"}},
		"does nothing under Microsoft": {Platform: "mtp", Args: []string{"--blame-hang-timeout", "1m"}},
		"the key `framework`":          {Args: []string{"-f", "net9.0"}},
		"list its test projects":       {Packages: []string{"All.slnx"}},
		"give each a transport":        {Platform: "mtp", Packages: []string{"a", "b"}},
		"only at the start or the end": {Platform: "mtp-xunit", Configurations: []*plan.Configuration{{TestName: "A.*.{{test}}"}}},
		"":                             {Args: []string{"-c", "Release", "--logger:console;verbosity=detailed", "--", "A.B=c"}},
	} {
		transport.Runner = "dotnet"
		if err := runners.Check(&transport); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
