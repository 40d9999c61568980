package junittrx

import (
	"fmt"
	"html"
	"strings"
	"testing"
)

func failing(f fault) string {
	return junit(fmt.Sprintf(`<testcase classname="acme.T" name="m"><failure type="%s" message="%s">%s</failure></testcase>`,
		f.kind, html.EscapeString(f.message), html.EscapeString(f.body)))
}

func TestWhoStoppedTheTestDecides(t *testing.T) {
	const jupiter = jupiterKind + ": m() timed out after 1 second\n"
	for name, c := range map[string]struct {
		fault
		want string
	}{
		"JUnit 4":                  {fault{"org.junit.runners.model.TestTimedOutException", "test timed out after 5 seconds", ""}, "timed-out"},
		"JUnit 4, no type":         {fault{"", "", "org.junit.runners.model.TestTimedOutException: test timed out"}, "timed-out"},
		"JUnit 5":                  {fault{jupiterKind, "m() timed out after 1 second", jupiter + "\tat org.junit.jupiter.engine.extension.TimeoutInvocation.proceed(TimeoutInvocation.java:70)\n\tat acme.Extension.around(Extension.java:3)"}, "timed-out"},
		"JUnit 5, pruned":          {fault{jupiterKind, jupiter, jupiter + "\tat java.base/java.util.ArrayList.forEach(ArrayList.java:1511)\n\tSuppressed: java.lang.InterruptedException\n\t\tat acme.T.m(T.java:9)"}, "timed-out"},
		"JUnit 5, extended":        {fault{jupiterKind, jupiter, jupiter + "\tat acme.Extension.around(Extension.java:3)"}, "timed-out"},
		"TestNG":                   {fault{"org.testng.internal.thread.ThreadTimeoutException", "Method acme.T.m() didn't finish", ""}, "timed-out"},
		"Spock":                    {fault{"org.spockframework.runtime.SpockTimeoutError", "Method timed out after 1.00 seconds", ""}, "timed-out"},
		"nextest":                  {fault{"test timeout", "", ""}, "timed-out"},
		"pytest-timeout":           {fault{"", "Failed: Timeout (>1.0s) from pytest-timeout.", ""}, "timed-out"},
		"pytest, a fixture":        {fault{"", `failed on setup with "Failed: Timeout >1.0s"`, ""}, "timed-out"},
		"Jest":                     {fault{"", "", "Error: thrown: \"Exceeded timeout of 5000 ms for a test.\nAdd a timeout"}, "timed-out"},
		"Mocha":                    {fault{"Error", "Timeout of 2000ms exceeded. For async tests and hooks, ensure", ""}, "timed-out"},
		"Vitest":                   {fault{"Error", "Test timed out in 100ms.\nIf this is a long-running test, pass a timeout", ""}, "timed-out"},
		"node:test":                {fault{"testTimeoutFailure", "test timed out after 100ms", ""}, "timed-out"},
		"node:test, a hook":        {fault{"hookFailed", "failed running beforeEach hook", "  failureType: 'hookFailed',\n  cause: 'test timed out after 300ms'\n}"}, "timed-out"},
		"JUnit 5, after a failure": {fault{"org.opentest4j.AssertionFailedError", "x", "x\n\tSuppressed: " + jupiter}, "timed-out"},
		"JUnit 4, as a cause":      {fault{"java.lang.Exception", "Unexpected exception", "java.lang.Exception\n\tat acme.T.m(T.java:9)\nCaused by: org.junit.runners.model.TestTimedOutException: test timed out"}, "timed-out"},
		"Go's alarm":               {fault{"", "Failed", "=== RUN   TestA\npanic: test timed out after 1s\n\trunning tests:\n\t\tTestA (1s)\n\ngoroutine 7 [running]:"}, "timed-out"},

		"nextest, a signal":  {fault{"test abort", "", ""}, "unfinished"},
		"node:test's parent": {fault{"cancelledByParent", "test did not finish before its parent and was cancelled", ""}, "unfinished"},
		"an xdist worker":    {fault{"", `failed on setup with "worker 'gw0' crashed while running 'a.py::m'"`, "worker 'gw0' crashed while running 'a.py::m'"}, "unfinished"},
		"go-junit-report":    {fault{"", "No test result found", ""}, "unfinished"},
		"a Go panic":         {fault{"", "Failed", "--- FAIL: TestA (0.00s)\npanic: boom [recovered]\n\ngoroutine 7 [running]:\n"}, "unfinished"},

		"own TimeoutException":     {fault{jupiterKind, "no message within 5 s", ""}, "failed"},
		"own, from a future":       {fault{jupiterKind, "", jupiterKind + "\n\tat java.base/java.util.concurrent.FutureTask.get(FutureTask.java:204)"}, "failed"},
		"own, in JUnit's words":    {fault{jupiterKind, "poll() timed out after 1 second", jupiterKind + ": poll() timed out after 1 second\n\tat acme.T.poll(T.java:9)"}, "failed"},
		"own, inherited":           {fault{jupiterKind, jupiter, jupiter + "\tat acme.Base.m(Base.java:9)"}, "failed"},
		"assertTimeout":            {fault{"org.opentest4j.AssertionFailedError", "execution timed out after 100 ms", ""}, "failed"},
		"a hook's own error":       {fault{"hookFailed", "failed running beforeEach hook", "  cause: Error: test timed out after 300ms"}, "failed"},
		"Awaitility":               {fault{"org.awaitility.core.ConditionTimeoutException", "not fulfilled within 5 seconds", ""}, "failed"},
		"Spock's poll":             {fault{"org.spockframework.runtime.SpockTimeoutError", "Condition not satisfied after 1.00 seconds and 10 attempts", ""}, "failed"},
		"pytest.fail":              {fault{"", "Failed: Timeout waiting for the message", ""}, "failed"},
		"Python's TimeoutError":    {fault{"", "TimeoutError: timed out", ""}, "failed"},
		"quoting a framework":      {fault{"AssertionError", "log had: Failed: Timeout >1.0s", "saw org.junit.runners.model.TestTimedOutException: x"}, "failed"},
		"printing Go's first line": {fault{"", "Failed", "panic: test timed out after 1s\n--- FAIL: TestA"}, "failed"},
	} {
		report := read(t, failing(c.fault))
		if outcomeOf(report.Tests[0]) != c.want || (report.TimedOut != "") != (c.want == "timed-out") || (report.Aborted != "") != (c.want == "unfinished") {
			t.Errorf("%s: %s, timed out %q, aborted %q", name, outcomes(report), report.TimedOut, report.Aborted)
		}
	}
}

func TestTheFirstRealErrorAndItsPlace(t *testing.T) {
	for _, c := range []struct {
		fault
		want string
	}{
		{fault{"", "", "java.io.IOException: closed\n\tat java.base/java.net.Socket.read(Socket.java:1)\n\tat acme.client.Wire$1.run(Wire.kt:7)"}, "acme/client/Wire.kt:7 java.io.IOException: closed"},
		{fault{"", "assert 1 == 2", "tests/test_a.py:3: in test_a\n" + strings.Repeat("source\n", 20_000) + "tests/poll.py:9: in wait\n/usr/lib/python3.11/queue.py:5: Empty"}, "tests/poll.py:9 assert 1 == 2"},
		{fault{"test failure", "thread 'a' panicked at tests/a.rs:19:5", "thread 'a' panicked at tests/a.rs:19:5:\nlost\nnote: run with `RUST_BACKTRACE=1`"}, "tests/a.rs:19 thread 'a' panicked at tests/a.rs:19:5:\nlost"},
		{fault{"", "Failed", "=== RUN   TestA\n    a_test.go:34: lost\n--- FAIL: TestA (0.00s)\n"}, "a_test.go:34 a_test.go:34: lost"},
		{fault{"", "", "Error: lost\n    at f (/p/node_modules/x/i.js:1:2)\n    at Object.<anonymous> (/p/a.test.ts:10:21)"}, "/p/a.test.ts:10 Error: lost"},
		{fault{"", "lost", "spec/queue_spec.rb:12: in block"}, "spec/queue_spec.rb:12 lost"},
		{fault{"", "dial failed", "broker.test:9092: connection refused"}, ":0 dial failed"},
	} {
		test := read(t, failing(c.fault)).Tests[0]
		if got := fmt.Sprintf("%s:%d %s", test.File, test.Line, test.Message); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestNothingButAPassReadsAsOne(t *testing.T) {
	for cases, want := range map[string]string{
		`<testcase name="a"><skipped/><failure/></testcase>`:                                                "a:failed",
		`<testcase name="a"><error/><skipped/></testcase>`:                                                  "a:failed",
		`<testcase name="a"><failure/><error type="test timeout"/></testcase>`:                              "a:timed-out",
		`<testcase name="a" status="notrun"/><testcase name="b" status="run"/>`:                             "a:skipped b:passed",
		`<testcase name="a" status="run" result="skipped"/>`:                                                "a:skipped",
		`<testcase name="a" status="Failed"/>`:                                                              "a:failed",
		`<testcase name="a" time="-0.000000"><failure message="Failed"/></testcase>`:                        "a:unfinished",
		`<testsuite name="pytest"><testcase name="a"/><testcase name="b"/><testcase name="a"/></testsuite>`: "b:passed a:passed+retried",
		`<testsuite name="pytest"><testcase name="a"/><testcase name="a"><failure/></testcase></testsuite>`: "a:failed",
		`<testcase time="0.000"/>`:                                                                          "a test with no name:unfinished+suite",
		`<testcase name="a"/><error message="no broker"/>`:                                                  "a:passed S:failed+suite",
		`<testcase classname="C" name=""><error/></testcase>`:                                               "C:failed+suite",
		`<group><testcase name="a"><failure/></testcase></group>`:                                           "a:failed",
		`<testcase name="a"><testcase name="b"><error/></testcase></testcase>`:                              "b:failed a:passed",
	} {
		if got := outcomes(read(t, junit(cases))); got != want {
			t.Errorf("%s: got %q, want %q", cases, got, want)
		}
	}
}

func TestAFailureAndAPassAreNeverACleanPass(t *testing.T) {
	const (
		pass  = `<testcase name="a"/>`
		fail  = `<testcase name="a"><failure message="first"/></testcase>`
		again = `<testcase name="a"><failure message="second"/></testcase>`
		other = `<testcase name="b"><failure/></testcase>`
	)
	for name, c := range map[string]struct {
		files     []string
		succeeded bool
		want      string
	}{
		"flakyFailure":             {[]string{`<testcase name="a"><flakyFailure message="first"/><flakyError message="second"/></testcase>`}, true, "a:passed+retried"},
		"rerunFailure":             {[]string{`<testcase name="a"><failure message="first"/><rerunFailure message="second"/></testcase>`}, false, "a:failed"},
		"each retry listed":        {[]string{fail + again + pass}, true, "a:passed+retried"},
		"in files of any order":    {[]string{pass, fail}, true, "a:passed+retried"},
		"beside a real failure":    {[]string{fail + pass + other}, false, "a:passed+retried b:failed"},
		"rows that share a name":   {[]string{fail + pass}, false, "a:failed a:passed"},
		"a failure after the pass": {[]string{pass + fail + other}, false, "a:passed a:failed b:failed"},
	} {
		var report Report
		for _, cases := range c.files {
			if err := report.Read(strings.NewReader(junit(cases))); err != nil {
				t.Fatal(err)
			}
		}
		report.FoldRetries(c.succeeded)
		if got := outcomes(&report); got != c.want || report.Tests[0].Retried && report.Tests[0].Message != "first" {
			t.Errorf("%s: got %q with %q, want %q", name, got, report.Tests[0].Message, c.want)
		}
	}
}

func TestATimeoutBeforeAPassOnRetryIsStillATimeout(t *testing.T) {
	if report := read(t, junit(`<testcase name="a"><flakyFailure type="test timeout"/></testcase>`)); report.TimedOut == "" {
		t.Error(outcomes(report))
	}
}

func TestTheLimitsOfFrameworksThatHaveNoRunner(t *testing.T) {
	for failure, want := range map[string]bool{
		`<failure type="io.kotest.engine.TestTimeoutException" message="Test 'a' did not complete within 1s"/>`: true,
		`<failure message="test timed out after 60000ms. You can change the timeout:"/>`:                        true,
		`<error>Execution aborted after 1 second</error>`:                                                       true,
		`<failure message="Timeout"/>`:                                                                          true,
		`<failure message="Timeout">no message arrived</failure>`:                                               false,
		`<failure type="com.acme.TestTimeoutException"/>`:                                                       false,
	} {
		if report := read(t, junit(`<testcase name="a">`+failure+`</testcase>`)); (report.TimedOut != "") != want {
			t.Errorf("%s: got %q", failure, report.TimedOut)
		}
	}
}
