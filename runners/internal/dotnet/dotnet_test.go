package dotnet

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// Microsoft.Testing.Platform comes only as a NuGet package, so these tests hold confrun to its
// documented flags and exit codes, and do not run it.

func TestDotnetMTPIsGivenItsOwnFlags(t *testing.T) {
	for platform, want := range map[string]string{
		"mtp":       "--report-trx --filter FullyQualifiedName=N.A|FullyQualifiedName~N.A.|FullyQualifiedName~N.A+|FullyQualifiedName~N.B",
		"mtp-xunit": "--report-xunit-trx --stop-on-fail off --filter-method N.A --filter-method N.A.* --filter-method N.A+* --filter-method N.B*",
	} {
		transport := &plan.Transport{Platform: platform, Args: []string{"-c", "Release", "--timeout", "5m"}}
		built := built{assemblies: []string{"a.dll"}, flags: splitArgs(transport).run}
		unit := plan.Unit{Transport: transport, Expected: []plan.Expectation{{Pattern: plan.Pattern{Text: "N.A"}}, {Pattern: plan.Pattern{Text: "N.B*"}}}}
		got := strings.Join(built.arguments(driverkit.Attempt{Suite: driver.Suite{Transport: transport}, Request: driver.Request{Unit: unit, Results: "out"}}), " ")
		if want = "dotnet exec a.dll --results-directory out " + want + " --timeout 5m"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestDotnetMTPLeavesOutOnlyWhatItCanNameExactly(t *testing.T) {
	rest := &plan.Rest{Taken: []plan.Taken{{Pattern: plan.Pattern{Text: "N.A"}}, {Pattern: plan.Pattern{Text: "N.*B"}}}}
	for platform, want := range map[string]string{
		"mtp":       "--filter FullyQualifiedName!=N.A",
		"mtp-xunit": "--filter-not-method N.A --filter-not-method N.A.* --filter-not-method N.A+*",
	} {
		if got := strings.Join(filter(plan.Unit{Transport: &plan.Transport{Platform: platform}, Rest: rest}, nil), " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestDotnetMTPEndings(t *testing.T) {
	for _, c := range []struct {
		exit              int
		flag, file        string
		timedOut, crashed bool
	}{
		{0, "--timeout", "a.trx", false, false},
		{2, "--timeout", "a.trx", false, false},
		{3, "--timeout", "a.trx", true, false},
		{3, "", "a.trx", false, true},
		{7, "", "a_12_hang.log", true, false},
		{7, "", "a_12_crash.dmp", false, true},
	} {
		dir, report := t.TempDir(), driver.Report{ExitCode: c.exit}
		testenv.WriteFiles(t, dir, map[string]string{c.file: ""})
		(&built{flags: []string{c.flag}}).explainMTP(&report, dir)
		if (report.TimedOut != "") != c.timedOut || (report.Crashed != "") != c.crashed {
			t.Errorf("%+v: %+v", c, report)
		}
	}
}

func TestDotnetFiltersKeepBracketsPaired(t *testing.T) {
	filter := vstestFilter([]plan.Pattern{{Text: "N.A"}, {Text: "N.B(1,*)"}, {Text: "N.C(1)"}}, nil)
	if opened := strings.Count(filter, `\(`); opened == 0 || opened != strings.Count(filter, `\)`) {
		t.Error(filter)
	}
}

func TestTheListingMakesAFilterExact(t *testing.T) {
	got := vstestFilter([]plan.Pattern{{Text: "N.A", Separator: "."}}, []string{"N.A.M", "Other.N.A.M", "N.A(1)", "N.B.M"})
	const want = `(FullyQualifiedName=N.A|FullyQualifiedName~N.A.|FullyQualifiedName~N.A+|FullyQualifiedName=N.A\(1\))&FullyQualifiedName!=Other.N.A.M`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
