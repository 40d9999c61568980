package runners_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/runners"
)

const (
	dotnetSecond  = "System.InvalidOperationException : a second error"
	dotnetXunit   = "Test execution timed out after 500 milliseconds"
	dotnetCleanUp = "TestCleanup method N.C.Close threw exception. "
	dotnetQuoted  = "Microsoft.VisualStudio.TestPlatform.MSTest.TestAdapter.ObjectModel.TestFailedException: "
)

// dotnetWords are errors as each framework's source words them. Those named Own… are a test's own.
var dotnetWords = map[string]string{
	"XunitTest":      dotnetXunit,
	"XunitTestTwice": "System.AggregateException : One or more errors occurred. (" + dotnetXunit + ") (a second error)\n---- " + dotnetXunit + "\n---- " + dotnetSecond,
	"XunitNested":    "System.AggregateException : One or more errors occurred.\n---- " + dotnetSecond + "\n-------- " + dotnetXunit,

	"NUnitSetUp":        "OneTimeSetUp: OneTimeSetUp exceeded CancelAfter value of 500ms",
	"NUnitSetUpTwice":   "OneTimeSetUp: Test exceeded Timeout value of 500ms\nTearDown : " + dotnetSecond,
	"NUnitTest":         "Test exceeded CancelAfter value of 500ms",
	"NUnitTestTwice":    "Test exceeded CancelAfter value of 500ms\nTearDown : " + dotnetSecond,
	"NUnitCleanUp":      "TearDown : Test exceeded Timeout value of 500ms",
	"NUnitCleanUpTwice": "  Expected: 1\n  But was:  2\n\nTearDown : Test exceeded Timeout value of 500ms",
	"NUnitNumbered":     "Multiple failures or warnings in test:\n  1) a second error\n  2) Test exceeded Timeout value of 500ms\n",

	"MSTestSetUp":        "Test initialize method 'N.C.Open' timed out after 500ms",
	"MSTestSetUpTwice":   "Test initialize method 'N.C.Open' timed out after 500ms\n" + dotnetCleanUp + dotnetSecond + ".",
	"MSTestTest":         "Test 'M' timed out after 500ms",
	"MSTestTestTwice":    "One or more errors occurred. (Test 'M' timed out after 500ms) (" + dotnetCleanUp + dotnetSecond + ".)",
	"MSTestCleanUp":      dotnetCleanUp + dotnetQuoted + "Test cleanup method 'N.C.Close' timed out after 500ms.",
	"MSTestCleanUpTwice": "One or more errors occurred. (Assert.Fail failed.\nlost) (" + dotnetCleanUp + dotnetQuoted + "Test cleanup method 'N.C.Close' timed out after 500ms.)",
	"MSTestClass":        "Class Cleanup method C.Close failed. Error Message: Class cleanup method 'N.C.Close' timed out after 500ms. Stack Trace: ",

	"OwnException":  "System.TimeoutException : " + dotnetXunit,
	"OwnInner":      "System.AggregateException : One or more errors occurred. (" + dotnetXunit + ")\n---- System.TimeoutException : " + dotnetXunit,
	"OwnQuotation":  "The log had:\n" + dotnetXunit + "\nTest exceeded Timeout value of 500ms",
	"OwnInCleanUp":  dotnetCleanUp + "System.TimeoutException: Test 'M' timed out after 500ms.",
	"OwnInTearDown": "TearDown : System.TimeoutException : Test exceeded Timeout value of 500ms",
	"OwnCall":       "Remote method 'Ack' timed out after 500ms",
}

func dotnetSayingTests() (lines string) {
	for name := range dotnetWords {
		lines += "N.Says." + name + "\n"
	}
	return lines
}

// dotnetSayings has the real VSTest report each of dotnetWords.
func dotnetSayings(t *testing.T, project *configuredProject) {
	request := runners.Request{
		Unit: dotnetUnit(project, "N.Says"), Log: openLog(t), Results: t.TempDir(),
		Sought: []*regexp.Regexp{regexp.MustCompile(`^printed by \S+(OwnCall|NUnitTest)$`)},
	}
	for name, words := range dotnetWords {
		request.Env = append(request.Env, "FIXTURE_SAYS_"+name+"="+words)
	}
	report, err := project.built.Run(t.Context(), request)
	report.Tests = slices.DeleteFunc(report.Tests, func(test runners.Test) bool { return test.Parent }) // the clean-up that two of them blame
	if err != nil || report.TimedOut == "" || len(report.Tests) != len(dotnetWords) {
		t.Fatalf("got %+v, %v", report, err)
	}
	for _, test := range report.Tests {
		if own := strings.HasPrefix(test.Name, "N.Says.Own"); test.Overran == own || (test.Status == runners.Failed) != own {
			t.Errorf("got %+v", test)
		}
	}
	if want := []runners.Match{{Test: "N.Says.OwnCall", Pattern: request.Sought[0], Said: "printed by N.Says.OwnCall"}}; !slices.Equal(report.Matches, want) {
		t.Errorf("got the matches %+v", report.Matches)
	}
}
