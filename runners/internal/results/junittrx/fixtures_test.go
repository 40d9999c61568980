package junittrx

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func fixtures(report *Report) string {
	var names []string
	for _, fixture := range report.Fixtures {
		names = append(names, fixture.Name)
	}
	return strings.Join(names, ", ")
}

// xUnit 2.9.3 and its VSTest adapter 2.8.2 wrote this report. Each class has one test, and is named after what throws.
func xunitReport(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/xunit2-fixtures.trx")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestWhoseFailureXunitReported(t *testing.T) {
	const unknown = "a fixture or a clean-up"
	results := regexp.MustCompile(`(?s)<UnitTestResult [^>]*[^/]>.*?</UnitTestResult>`)
	for class, want := range map[string]string{
		"OwnSync": "", "OwnAsync": "", "OwnHandedOn": "", "OwnConstructor": "", "OwnInitialize": "", "OwnAndDispose": "", "OwnRows": "",
		"CleanUpSync": CleanUp, "CleanUpAsync": CleanUp, "CleanUpHandedOn": unknown,
		"WideConstructor": SharedFixture, "WideInitialize": SharedFixture, "WideDispose": SharedFixture, "WideHandedOn": unknown,
		"ClassConstructor": "N.ClassConstructor", "ClassDispose": "N.ClassDispose", "ClassStatic": "N.ClassStatic", "ClassInitialize": SharedFixture,
	} {
		alone := results.ReplaceAllStringFunc(xunitReport(t), func(result string) string {
			if strings.Contains(result, `testName="N.`+class+`.`) {
				return result
			}
			return ""
		})
		report := read(t, alone)
		if got := fixtures(report); got != want || strings.Count(outcomes(report), ":failed") != 1 {
			t.Errorf("%s: got %q, want %q, in %s", class, got, want, outcomes(report))
		}
	}
}

func TestXunitRowsWithOneNameAreNoRetry(t *testing.T) {
	report := read(t, trxRun(trxResult("Failed", "lost")+trxResult("Passed", "")+`<UnitTestResult testName="Other" outcome="Failed"/>`, ""))
	report.FoldRetries(false)
	if got := outcomes(report); got != "C.M:failed C.M:passed Other:failed" {
		t.Error(got)
	}
}

// The words are those of each framework's source.
func TestWhoseFailureATRXReportShows(t *testing.T) {
	for _, c := range []struct{ message, trace, info, want string }{
		{message: "Assembly Initialization method S.Open threw exception. System.Exception: no. Aborting test execution.", want: SharedFixture},
		{message: "Assembly Cleanup method S.Close failed. Error Message: no. StackTrace: ", want: SharedFixture},
		{message: "Class Initialization method C.Open threw exception. System.Exception: no.", want: "C"},
		{message: "Class Cleanup method C.Close failed. Error Message: no. Stack Trace: ", want: "C"},
		{message: "TestCleanup method C.Close threw exception. System.Exception: no.", want: CleanUp},
		{message: "Error calling Test Cleanup method for test class C: System.Exception: no", want: CleanUp},
		{message: "Initialization method C.Open threw exception. System.Exception: no.", trace: "   at C.Open()"},
		{message: "One or more errors occurred. (Assert.Fail failed.) (TestCleanup method C.Close threw exception. System.Exception: no.)"},

		{message: "Xunit.Sdk.TestPipelineException : Assembly fixture type 'F' threw in InitializeAsync", want: SharedFixture},
		{message: "System.Exception : no", trace: "   at C.&lt;DisposeAsync&gt;d__3.MoveNext()\n   at System.Runtime.Await()", want: CleanUp},
		{message: "System.Exception : no", trace: "   at Client.Dispose()\n   at C.M()"},

		{message: "OneTimeSetUp: System.Exception : no", info: "Setup failed for test fixture C", want: "C"},
		{message: "OneTimeSetUp: System.Exception : no", info: "Setup failed for test fixture N.Brokers", want: SharedFixture + ", N.Brokers"},
		{message: "OneTimeSetUp: System.Exception : no", want: SharedFixture},
		{message: "lost", info: "TearDown failed for test fixture C", want: "C"},
		{message: "TearDown : System.Exception : no", want: CleanUp},
		{message: "no\nTearDown : NUnit.Framework.AssertionException : no", trace: "   at C.Verify()\n--TearDown\n   at C.Verify()", want: CleanUp},
		{message: "lost\nTearDown : System.Exception : no", trace: "   at C.M()\n--TearDown\n   at C.Close()"},
		{message: "SetUp : System.Exception : no", trace: "--SetUp\n   at C.Open()"},
	} {
		result := strings.Replace(trxResult("Failed", c.message), "</Message>", "</Message><StackTrace>"+c.trace+"</StackTrace>", 1)
		if got := fixtures(read(t, trxRun(result, trxInfo("Error", c.info)))); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestWhoseFailureAJUnitReportShows(t *testing.T) {
	for inside, want := range map[string]string{
		`<error message="failed on teardown with &quot;OSError&quot;"/>`:                            CleanUp,
		`<failure message="lost"/><error message="failed on teardown with &quot;OSError&quot;"/>`:   "",
		"<error>E\n\tat a.Client.close(Client.java:1)\n\tat a.C.tearDown(C.java:2)\n</error>":       CleanUp,
		"<error>E\n\tat a.Client.close(Client.java:1)\n\tat a.C.requeue(C.java:2)\n</error>":        "",
		"<error>E\n\tat a.C.requeue(C.java:1)\n\tSuppressed: E\n\t\tat a.C.close(C.java:2)</error>": "",
	} {
		if got := fixtures(read(t, junit(`<testcase classname="a.C" name="requeue">`+inside+`</testcase>`))); got != want {
			t.Errorf("%s: got %q, want %q", inside, got, want)
		}
	}
}
