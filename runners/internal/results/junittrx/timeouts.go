package junittrx

import (
	"regexp"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
)

// Who stopped a test decides whether it timed out. So each form here is a framework's own type, or
// its exact words, at the very start of the error or where that framework puts an error that it wraps:
// a test's own talk of timeouts is a failure.

var timeoutKinds = map[string]bool{
	"test timeout":       true, // nextest
	"testTimeoutFailure": true, // node:test
	"org.junit.runners.model.TestTimedOutException":     true,
	"org.testng.internal.thread.ThreadTimeoutException": true,
}

const pytestLimit = `Failed: Timeout (?:>[\d.]+s|\(>[\d.]+s\) from pytest-timeout\.)`

var timeoutWords = regexp.MustCompile(`^(?:` + strings.Join([]string{
	// pytest-timeout, in a test or a fixture
	`(?:failed on (?:setup|teardown) with ")?` + pytestLimit + `"?(?:\n|$)`,
	// Jest with jasmine2, and with circus
	`(?:Error)?:? ?Timeout - Async callback was not invoked within the \d+ ?ms timeout specified by jest\.setTimeout`,
	`(?:Error: )?thrown: "Exceeded timeout of \d+ ?ms for a (?:test|hook)`,
	// Vitest, Mocha
	`(?:Error: )?(?:Test|Hook) timed out in \d+ms\.\s+If this is a long-running`,
	`(?:Error: )?Timeout of \d+ms exceeded\. For async tests and hooks`,
	// ExUnit, PHPUnit
	`(?:\*\* \(ExUnit\.TimeoutError\) )?test timed out after \d+ms\. You can change the timeout`,
	`(?:\S+\n)?(?:SebastianBergmann\\Invoker\\TimeoutException: )?Execution aborted after \d+ seconds?(?:\n|$)`,
	// Spock, whose polling conditions throw the same type with other words
	`(?:org\.spockframework\.runtime\.SpockTimeoutError: )?Method timed out after [\d.,]+ seconds(?:\n|$)`,
}, "|") + `)`)

var dotnetTimeoutWords = regexp.MustCompile(`(?m)(?:` + strings.Join([]string{
	// xUnit lists inner errors beneath an aggregate, with four dashes for each level.
	`(?:\A|^(?:----)+ )(?:Xunit\.Sdk\.TestTimeoutException : )?Test execution timed out after \d+ milliseconds`,
	// NUnit puts the stage before an error of set-up or clean-up, and numbers several errors.
	`(?:\A|^ +\d+\) |^(?:(?:OneTime)?(?:SetUp|TearDown) ?: )+)(?:Test|(?:OneTime)?(?:SetUp|TearDown)) exceeded (?:Timeout|CancelAfter) value (?:of )?\d+ ?ms`,
	// MSTest quotes such an error in a sentence of its own, and joins several by lines or as an aggregate.
	`(?:^|\AOne or more errors occurred\. (?s:.*)\()` +
		`(?:[\w ]+ method \S+ (?:threw exception\.|failed\. Error Message:) )?(?:Microsoft\.VisualStudio\.[\w.]+: )?` +
		`(?:Test|[A-Z][\w ]* (?:initialize|cleanup) method) '[^'\n]+' (?:exceeded execution timeout period|timed out(?: after \d+ ?ms)?)` +
		`(?:\.*\).*|\.+ (?:Aborting test execution|Stack ?Trace:.*))?`,
}, "|") + `)\.*\s*$`)

// jvmWrappedLimit is a limit in a trace's list of causes, of suppressed errors or of multiple failures.
var jvmWrappedLimit = regexp.MustCompile(`(?m)^(?:\s*(?:Caused by|Suppressed): |\t|  )(?:` + strings.Join([]string{
	`org\.junit\.runners\.model\.TestTimedOutException\b`,
	`org\.testng\.internal\.thread\.ThreadTimeoutException\b`,
	`org\.spockframework\.runtime\.SpockTimeoutError[:(] ?Method timed out after `,
	`Method timed out after [\d.,]+ seconds$`, // Spock's error prints no type
}, "|") + `)`)

// pytestWrappedLimit is a limit in a chain of exceptions, or in a group of them.
var pytestWrappedLimit = regexp.MustCompile(`(?m)^ +\| ` + pytestLimit + `$|^(?:E +)?` + pytestLimit +
	`\s+(?:\S.*: Failed\s+)?(?:During handling of the above exception|The above exception was the direct cause)`)

const jupiterKind = "java.util.concurrent.TimeoutException"

var (
	jupiterWords = regexp.MustCompile(`^(?:java\.util\.concurrent\.TimeoutException: )?[^\s(][^(\n]*\([^)\n]*\) timed out after \d+ (?:(?:nano|micro|milli)?second|minute|hour|day)s?(?:\n|$)`)
	// JUnit 5 keeps a test's own failure, and adds to it the alarm of an @AfterEach.
	jupiterLater = regexp.MustCompile(`(?m)^\t+Suppressed: java\.util\.concurrent\.TimeoutException: \w+\([^)\n]*\) timed out after \d+ \w+$`)
	nodeHook     = regexp.MustCompile(`(?m)^\s*cause: 'test timed out after \d+ms'`)
	xdistCrash   = regexp.MustCompile(`^worker '\w+' crashed while running `)
	goAlarm      = regexp.MustCompile(`(?m)^panic: test timed out after \S+\n\s*running tests:`)
	goPanic      = regexp.MustCompile(`(?ms)^(?:panic|fatal error): .*^goroutine \d+ [^\n]*\[running`)
)

// status says who ended a test that a JUnit report lists as failed.
func (f fault) status(test *driver.Test) (status driver.Status, overran bool) {
	kind := f.kind
	if kind == "" {
		kind, _, _ = strings.Cut(f.body, ": ")
	}
	switch {
	case timeoutKinds[kind],
		strings.HasPrefix(kind, "io.kotest.") && strings.HasSuffix(kind, ".TestTimeoutException"),
		f == fault{message: "Timeout"}, // CTest
		timeoutWords.MatchString(f.message), timeoutWords.MatchString(f.body),
		kind == jupiterKind && f.thrownByJupiter(test.Name),
		strings.Contains(f.body, "Failed: Timeout ") && pytestWrappedLimit.MatchString(f.body),
		jvmWrappedLimit.MatchString(f.body) && javaFrame.MatchString(f.body),
		strings.Contains(f.body, "\tSuppressed: "+jupiterKind) && jupiterLater.MatchString(f.body),
		// node:test leaves a parent's own error out of the report. All that shows of its limit is a test cut off as it ran.
		kind == "cancelledByParent" && test.Duration > 0,
		kind == "hookFailed" && nodeHook.MatchString(f.body),
		strings.Contains(f.body, "panic: ") && goAlarm.MatchString(f.body):
		return driver.Open, true
	case strings.HasPrefix(kind, "test abort"), kind == "execution failure", // nextest
		kind == "cancelledByParent", // node:test, for a test that never started
		xdistCrash.MatchString(f.body),
		f.message == "No test result found", // go-junit-report
		strings.Contains(f.body, "\ngoroutine ") && goPanic.MatchString(f.body):
		return driver.Open, false
	}
	return driver.Failed, false
}

// thrownByJupiter tells JUnit 5's alarm from a test's own TimeoutException. JUnit prunes its own
// frames, so the sign is that the test is not in the exception's trace: it had ended by then.
func (f fault) thrownByJupiter(test string) bool {
	if !jupiterWords.MatchString(f.message) && !jupiterWords.MatchString(f.body) {
		return false
	}
	if at := strings.IndexAny(test, "(["); at >= 0 {
		test = test[:at]
	}
	dot := max(strings.LastIndexByte(test, '.'), 0)
	class, method := test[:dot]+".", test[dot:] // an inherited test shows only its method
	own, _, _ := strings.Cut(f.body, "Suppressed: ")
	own, _, _ = strings.Cut(own, "Caused by: ")
	for _, frame := range javaFrame.FindAllStringSubmatch(own, -1) {
		if !javaLibrary.MatchString(frame[1]) && (strings.HasPrefix(frame[1], class) || len(method) > 1 && strings.HasSuffix(frame[1], method)) {
			return false
		}
	}
	return true
}
