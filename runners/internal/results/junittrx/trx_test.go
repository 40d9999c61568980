package junittrx

import "testing"

func trxRun(results, summary string) string {
	return `<TestRun><Results>` + results + `</Results><TestDefinitions>` +
		`<UnitTest id="1"><TestMethod className="C" name="M"/></UnitTest></TestDefinitions>` + summary + `</TestRun>`
}

func trxResult(outcome, message string) string {
	return `<UnitTestResult testId="1" testName="M" outcome="` + outcome + `"><Output><ErrorInfo><Message>` + message +
		`</Message></ErrorInfo></Output></UnitTestResult>`
}

func trxInfo(outcome, text string) string {
	return `<ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="` + outcome + `"><Text>` + text + `</Text></RunInfo></RunInfos></ResultSummary>`
}

func TestHowATRXRunEnded(t *testing.T) {
	passed, failed := trxResult("Passed", ""), trxResult("Failed", "lost")
	for name, c := range map[string]struct{ results, summary, want string }{
		"xUnit's limit":         {trxResult("Failed", "Test execution timed out after 100 milliseconds"), "", "C.M:timed-out, timed out"},
		"NUnit's limit":         {trxResult("Failed", "Test exceeded CancelAfter value of 500ms"), "", "C.M:timed-out, timed out"},
		"MSTest's limit":        {trxResult("Failed", "Class initialize method 'C.Init' timed out after 1000ms"), "", "C.M:timed-out, timed out"},
		"MSTest's global limit": {trxResult("Failed", "Global test cleanup method 'C.Close' timed out after 5ms"), "", "C.M:timed-out, timed out"},
		"the outcome Timeout":   {trxResult("Timeout", ""), "", "C.M:timed-out, timed out"},
		"only the counter":      {failed, `<ResultSummary outcome="Failed"><Counters timeout="1"/></ResultSummary>`, "C.M:failed, timed out"},
		"the hang detector":     {passed, trxInfo("Warning", "Data collector 'Blame' message: The specified inactivity time of 2 seconds has elapsed."), "C.M:passed, timed out"},
		"the session's limit":   {failed, trxInfo("Error", "Aborting test run: test run timeout of 2000 milliseconds exceeded."), "C.M:failed, timed out"},
		"own TimeoutException":  {trxResult("Failed", "System.TimeoutException : Test execution timed out after 100 milliseconds"), "", "C.M:failed"},
		"a poll that gives up":  {trxResult("Failed", "Timed out after 30 s"), trxInfo("Error", "[xUnit.net 00:00:30]  C.M [FAIL]"), "C.M:failed"},

		"a crash after a failure": {failed, trxInfo("Error", "The active test run was aborted. Reason: Test host process crashed"), "C.M:failed, aborted"},
		"an error in any tongue":  {passed, trxInfo("Error", "Der aktive Testlauf wurde abgebrochen."), "C.M:passed, aborted"},
		"an aborted summary":      {passed, `<ResultSummary outcome="Aborted"/>`, "C.M:passed, aborted"},
		"PassedButRunAborted":     {trxResult("PassedButRunAborted", ""), "", "C.M:passed, aborted"},
		"an unknown outcome":      {trxResult("Splendid", "") + trxResult("", ""), "", "C.M:unfinished C.M:unfinished"},
		"inconclusive":            {trxResult("Inconclusive", ""), "", "C.M:skipped"},
		"a parent's own failure":  {`<UnitTestResult testId="1" outcome="Failed"><InnerResults>` + passed + `</InnerResults></UnitTestResult>`, "", "C.M:passed C.M:failed+suite"},
	} {
		report := read(t, trxRun(c.results, c.summary))
		got := outcomes(report)
		if report.TimedOut != "" {
			got += ", timed out"
		}
		if report.Aborted != "" {
			got += ", aborted"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNamedRowsAreNotRetries(t *testing.T) {
	report := read(t, trxRun(`<UnitTestResult testId="1" testName="small" outcome="Failed"/><UnitTestResult testId="1" testName="large" outcome="Passed"/>`, ""))
	report.FoldRetries(true)
	if got := outcomes(report); got != "C.M:failed C.M:passed" {
		t.Error(got)
	}
}

func TestASequenceFileNamesTheTestThatTheTRXLeavesOut(t *testing.T) {
	const sequence = `<TestSequence><Test Name="C.M" Completed="True"/><Test Name="C.Hangs" Completed="False"/></TestSequence>`
	report := read(t, sequence, trxRun(trxResult("Passed", ""), ""), sequence)
	if got := outcomes(report); got != "C.Hangs:unfinished C.M:passed" || report.Files != 1 {
		t.Error(got, report.Files)
	}
}
