//go:build unix

package gotest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/gostream"
)

// hangBudget is long enough for a test binary to start on a busy machine.
const hangBudget = 3 * time.Second

var fixture = filepath.Join(testenv.Root(), "runners", "internal", "gotest", "testdata", "misbehaving")

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and runs test binaries")
	}
}

func testLog(t testing.TB) *os.File {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log
}

func testSuite(t testing.TB, root, cache string, args ...string) driver.Suite {
	return driver.Suite{Transport: &plan.Transport{Runner: "go", Dir: ".", Args: args}, Root: root, Scratch: t.TempDir(), Cache: cache}
}

func mustBuild(t testing.TB, s driver.Suite) *binaries {
	t.Helper()
	skipIfShort(t)
	built, err := build(t.Context(), s, testLog(t))
	if err != nil {
		t.Fatal(err)
	}
	return built.(*binaries)
}

// withArgs saves a build where only the flags for running differ.
func withArgs(t *testing.T, built *binaries, args ...string) *binaries {
	t.Helper()
	other := binaries{suite: built.suite, project: built.project, packages: built.packages}
	if err := other.options.addArgs(&plan.Transport{Args: args}); err != nil {
		t.Fatal(err)
	}
	return &other
}

func patternsOf(texts ...string) []plan.Pattern {
	var patterns []plan.Pattern
	for _, text := range texts {
		patterns = append(patterns, plan.Pattern{Text: text, Separator: "/"})
	}
	return patterns
}

func requestFor(t testing.TB, patterns ...string) driver.Request {
	request := driver.Request{Unit: plan.Unit{Budget: 5 * time.Minute}, Log: testLog(t), LogLimit: 1 << 30}
	for _, pattern := range patternsOf(patterns...) {
		request.Unit.Expected = append(request.Unit.Expected, plan.Expectation{Pattern: pattern})
	}
	return request
}

func mustRun(t testing.TB, built driver.Built, request driver.Request) driver.Report {
	t.Helper()
	report, err := built.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// outlineOf lists the tests as "name:status", with a parent's status in brackets.
func outlineOf(report driver.Report) string {
	var parts []string
	for _, test := range report.Tests {
		status := [...]string{"open", "pass", "fail", "skip"}[test.Status]
		if test.Retried {
			status = "retried"
		}
		if test.Parent {
			status = "(" + status + ")"
		}
		parts = append(parts, test.Name+":"+status)
	}
	return strings.Join(parts, " ")
}

// expected is a report in short. A sentence must hold the given text, and must be empty without one.
type expected struct {
	outline                     string // "T" stands for the top-level test
	exit                        int
	timedOut, crashed, logLimit string
}

func (w expected) check(t *testing.T, report driver.Report, top string) {
	t.Helper()
	if got := strings.ReplaceAll(outlineOf(report), top, "T"); got != w.outline {
		t.Errorf("tests:\n got %s\nwant %s", got, w.outline)
	}
	if report.ExitCode != w.exit {
		t.Errorf("exit code %d, want %d", report.ExitCode, w.exit)
	}
	for name, pair := range map[string][2]string{
		"TimedOut": {report.TimedOut, w.timedOut}, "Crashed": {report.Crashed, w.crashed}, "LogLimit": {report.LogLimit, w.logLimit},
	} {
		if (pair[0] == "") != (pair[1] == "") || !strings.Contains(pair[0], pair[1]) {
			t.Errorf("%s is %q, want %q", name, pair[0], pair[1])
		}
	}
}

func findTest(t *testing.T, report driver.Report, name string) driver.Test {
	t.Helper()
	i := slices.IndexFunc(report.Tests, func(test driver.Test) bool { return test.Name == name })
	if i < 0 {
		t.Fatalf("no %s in %s", name, outlineOf(report))
	}
	return report.Tests[i]
}

// markedLine finds the line of messages_test.go that ends in "// mark".
func markedLine(t *testing.T, mark string) int {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(fixture, "messages_test.go"))
	before, _, found := strings.Cut(string(source), "// "+mark+"\n")
	if !found {
		t.Fatalf("no line is marked %s: %v", mark, err)
	}
	return strings.Count(before, "\n") + 1
}

func TestGoRunner(t *testing.T) {
	t.Parallel()
	built := mustBuild(t, testSuite(t, fixture, ""))
	for name, check := range map[string]func(*testing.T, *binaries){
		"endings": checkEndings, "messages": checkMessages, "selection": checkSelection, "settings": checkSettings,
		"parallel": checkParallel, "cancel": checkCancel, "full disk": checkFullDisk, "output": checkOutput,
		"sought": checkSought, "gists": checkGists, "reasons": checkReasons, "limits at every stage": checkStages,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, built)
		})
	}
}

func checkEndings(t *testing.T, built *binaries) {
	const passes, aFails = "T:(pass) T/A:pass T/B:pass", "T:(pass) T/A:fail T/B:pass"
	for _, c := range []struct {
		test, main string
		args       []string
		hangs      bool
		want       expected
	}{
		{test: "TestPass", want: expected{outline: passes}},
		{test: "TestFail", want: expected{outline: aFails, exit: 1}},
		{test: "TestFail", main: "hide", want: expected{outline: aFails}},
		{test: "TestPass", main: "exit", want: expected{crashed: "exited 0 before its tests finished"}},
		{test: "TestHang", hangs: true, want: expected{outline: "T:(pass) T/B:pass T/A:open", exit: 2, timedOut: "budget of 3s"}},
		{test: "TestHang", main: "alarm", want: expected{outline: "T:(pass) T/B:pass T/A:open", exit: 2, timedOut: "test timed out after 1s"}},
		{test: "TestDeadline", args: []string{"-timeout", "3s"}, want: expected{outline: "T:(pass) T/A:open", exit: 2, timedOut: "-timeout of 3s"}},
		{test: "TestFakes", want: expected{outline: passes}},
		{test: "TestFakesThenFail", want: expected{outline: aFails, exit: 1}},
		{test: "TestFakesThenExit", want: expected{outline: "T:(pass) T/A:open", exit: 2, crashed: "example.com/suite"}},
		{test: "TestPanic", want: expected{outline: "T:(pass) T/A:fail", exit: 2, crashed: "panic: out of cheese"}},
		{test: "TestPanic", args: []string{"-count=1"}, want: expected{outline: "T:(pass) T/A:fail", exit: 2, crashed: "(endings_test.go:"}},
		{test: "TestKilled", want: expected{outline: "T:(pass) T/A:open", exit: -1, crashed: "SIGKILL"}},
		{test: "TestCleanup", want: expected{outline: "T:(fail) T/A:pass T/B:pass", exit: 1}},
		// Before Go 1.27, nothing tells this parent's error from a line that it logged.
		{test: "TestCleanupAndChild", want: expected{outline: "T:(pass) T/A:fail T/B:pass", exit: 1}},
		{test: "TestReopensStderr", want: expected{outline: passes}},
		{test: "TestFlood", want: expected{outline: "T:(pass) T/A:open", exit: -1, logLimit: "log-limit of 1048576"}},
		{test: "TestPass", args: []string{"-count", "3", "-cpu=1,2"}, want: expected{outline: passes}},
		{test: "TestSecondRunFails", args: []string{"-count=3"}, want: expected{outline: aFails, exit: 1}},
		{test: "TestPass", args: []string{"-nonesuch"}, want: expected{exit: 2, crashed: "flag provided but not defined: -nonesuch"}},
	} {
		t.Run(strings.Join(append([]string{c.test, c.main}, c.args...), " "), func(t *testing.T) {
			t.Parallel()
			request := requestFor(t, c.test)
			request.Env, request.LogLimit = []string{"MAIN=" + c.main}, 1<<20
			if c.hangs {
				request.Unit.Budget = hangBudget
			}
			c.want.check(t, mustRun(t, withArgs(t, built, c.args...), request), c.test)
		})
	}
}

func checkStages(t *testing.T, built *binaries) {
	for stage, outline := range map[string]string{"set-up": "T:open", "test": "T:(pass) T/A:open", "clean-up": "T:(pass) T/A:open"} {
		for _, second := range []string{"", "yes"} {
			t.Run(stage+" "+second, func(t *testing.T) {
				t.Parallel()
				request := requestFor(t, "TestStages")
				request.Env = []string{"MAIN=alarm", "STAGE=" + stage, "SECOND=" + second}
				expected{outline: outline, exit: 2, timedOut: "test timed out after 1s"}.check(t, mustRun(t, built, request), "TestStages")
			})
		}
	}
}

func checkMessages(t *testing.T, built *binaries) {
	report := mustRun(t, built, requestFor(t, "TestMessages", "TestFakesThenFail"))
	const place = `messages_test.go:\d+: `
	for name, want := range map[string]string{
		"Logged":        place + "expected a failure\nprinted\n" + place + "got 1\nand a second line\n" + place + "a later error",
		"Helper":        "the message never arrived",
		"Parallel/Loud": "mine",
		"Noise":         "poll 0\n(?s:.*)poll 1999\n" + place + "buried\n…\n" + place + "poll 1999",
		"Skipped":       "no such feature",
		"Long":          "start é+…é+ end",
	} {
		got := findTest(t, report, "TestMessages/"+name)
		fits := regexp.MustCompile("^"+want+"$").MatchString(got.Message) && len(got.Message) <= driver.MaxMessage
		if line := markedLine(t, name); got.File != "messages_test.go" || got.Line != line || !fits {
			t.Errorf("%s: got %s:%d: %q, want line %d: %q", name, got.File, got.Line, got.Message, line, want)
		}
	}
	got := findTest(t, report, "TestFakesThenFail/A")
	if want := fmt.Sprintf("no newline\nendings_test.go:%d: the real error", got.Line); !strings.HasSuffix(got.Message, want) {
		t.Errorf("after output with no final newline: %+v", got)
	}
}

func checkSelection(t *testing.T, built *binaries) {
	for pattern, want := range map[string]string{
		"TestNames/A":             "T:(pass) T/A:(pass) T/A/row:pass T/A/row#01:fail T/A/x:fail T/A/x/y:fail T/A/../up:pass",
		"TestNames/a+b_(c|d)_[e]": "T:(pass) T/a+b_(c|d)_[e]:pass",
		"TestNa*/*B":              "T:(pass) T/AB:pass",
		"TestName":                "",
	} {
		if got := strings.ReplaceAll(outlineOf(mustRun(t, built, requestFor(t, pattern))), "TestNames", "T"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", pattern, got, want)
		}
	}
	const want = "TestPass:(pass) TestPass/A:pass TestFail:(pass) TestFail/B:pass"
	if got := outlineOf(mustRun(t, built, requestFor(t, "TestPass/A", "TestFail/B"))); got != want {
		t.Errorf("two patterns ran %s", got)
	}
}

func checkSettings(t *testing.T, built *binaries) {
	built = withArgs(t, built, "--short", "-broker", "kafka", "-v", "-exec", "env SETTING=wrapped")
	const want = "broker=kafka short=true env=wrapped in-package=true"
	if got := findTest(t, mustRun(t, built, requestFor(t, "TestSetting")), "TestSetting").Message; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func checkParallel(t *testing.T, built *binaries) {
	request := requestFor(t, "TestAllAtOnce")
	request.Unit.Budget = time.Minute
	if report := mustRun(t, built, request); report.TimedOut+report.Crashed != "" || len(report.Tests) != 41 {
		t.Errorf("40 tests that wait for each other did not finish: %+v", report)
	}
}

func checkCancel(t *testing.T, built *binaries) {
	request := requestFor(t, "TestHang")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if log, _ := os.ReadFile(request.Log.Name()); bytes.Contains(log, []byte("TestHang/A")) {
				return
			}
		}
	}()
	report, err := built.Run(ctx, request)
	if err != nil {
		t.Fatal(err)
	}
	expected{outline: "T:(pass) T/B:pass T/A:open", exit: 2, crashed: "cancelled"}.check(t, report, "TestHang")
}

// The log refuses what is written to it, as one does past a quota.
func checkFullDisk(t *testing.T, built *binaries) {
	request := requestFor(t, "TestPass")
	readOnly, err := os.Open(request.Log.Name())
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	request.Log = readOnly
	if report := mustRun(t, built, request); !strings.Contains(report.Crashed, "is full") {
		t.Errorf("got %+v", report)
	}
}

func checkOutput(t *testing.T, built *binaries) {
	request := requestFor(t, "TestMessages/Parallel", "TestMessages/Logged", "TestFakes")
	mustRun(t, built, request)
	log, err := os.ReadFile(request.Log.Name())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := gostream.Copy(&out, bytes.NewReader(log), patternsOf("TestMessages/Parallel/Loud", "TestFakes/A")); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		": mine\n": true, "--- FAIL: TestMessages/Parallel/Loud": true, "no newline\n--- PASS: TestFakes/A": true,
		"Quiet": false, "want nothing": false, "a later error": false, "\x16": false, "\x1b": false,
	} {
		if strings.Contains(out.String(), text) != want {
			t.Errorf("holds %q: want %v in\n%s", text, want, &out)
		}
	}
}

func TestGoNamesThePlaceOfARace(t *testing.T) {
	testenv.NeedTool(t, "cc")
	t.Parallel()
	report := mustRun(t, mustBuild(t, testSuite(t, fixture, "", "-race")), requestFor(t, "TestRace"))
	test := findTest(t, report, "TestRace")
	placed := test.File == "messages_test.go" && test.Line == markedLine(t, "Race")
	if test.Status != driver.Failed || !placed || !strings.HasSuffix(test.Message, "race detected during execution of test") || report.Crashed != "" {
		t.Errorf("got %+v", report)
	}
}
