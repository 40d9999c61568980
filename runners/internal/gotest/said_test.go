//go:build unix

package gotest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

var sought = []*regexp.Regexp{regexp.MustCompile(`^harness: `), regexp.MustCompile(`dial\s(?:was )?refused`)}

func wantSought(t *testing.T, report driver.Report) {
	t.Helper()
	want := map[string]string{
		"Buried": "harness: buried", "Printed": "harness: printed", "LongLine": "x dial was refused y", "TwoLines": "dial\nrefused",
		"Parent": "harness: parent", "Skips": "harness: skipped", "Parallel/Prints": "harness: after another spoke",
	}
	for _, match := range report.Matches {
		name := strings.TrimPrefix(match.Test, "TestSought/")
		said, wanted := want[name]
		if !wanted || !strings.Contains(match.Said, said) || len(match.Said) > driver.MaxMessage || !slices.Contains(sought, match.Pattern) {
			t.Errorf("got %+v", match)
		}
		delete(want, name)
	}
	if len(want) > 0 {
		t.Errorf("not found: %q", want)
	}
}

func checkSought(t *testing.T, built *binaries) {
	request := requestFor(t, "TestSought")
	request.Sought = sought
	wantSought(t, mustRun(t, built, request))
}

func TestGoJSONIsSearchedWhole(t *testing.T) {
	t.Parallel()
	wantSought(t, mustRead(t, recordEvents(t, fixture, "-parallel=2", "-run", "^TestSought$")))
}

func checkGists(t *testing.T, built *binaries) {
	failure := func(test, token string, env ...string) *attempt.Note {
		request := requestFor(t, strings.Split(test, "/")[0])
		request.Env = append([]string{"POLLS=3", "ERROR=message 17 never arrived", "TOKEN=" + token}, env...)
		request.Secrets = logs.NewRedactor([]string{token})
		got := findTest(t, mustRun(t, built, request), test)
		return &attempt.Note{Test: got.Name, File: got.File, Line: got.Line, Message: got.Message, Gist: got.Gist}
	}
	recorded := failure("TestPolls", "sesame")
	recorded.Gist = gist.Brief(recorded.Gist)
	guessed := &attempt.Note{File: "said_test.go", Message: "message 5 never arrived"} // as a record without a gist holds it
	for change, want := range map[string][2]bool{
		"POLLS=9000":                     {true, true},
		"ERROR=message 18 never arrived": {true, true},
		"ERROR=the broker refused it":    {false, false},
		"PRINT=the broker refused it":    {false, true},
	} {
		now := failure("TestPolls", "swordfish", change)
		if got := [2]bool{now.SameError(recorded), now.SameError(guessed)}; got != want {
			t.Errorf("with %s: got %v, want %v", change, got, want)
		}
		if strings.Contains(now.Message, "never arrived") {
			t.Errorf("the error should lie in the part that is cut: %s", now.Message)
		}
	}
	if !failure("TestCrowd/Fails", "", "PRINT=one").SameError(failure("TestCrowd/Fails", "", "PRINT=another")) {
		t.Error("what another test printed changed the error")
	}
	if failure("TestCrowd/Fails", "", "CLEANUP=cannot delete the topic").SameError(failure("TestCrowd/Fails", "")) {
		t.Error("a child's failure hid a new error of its parent")
	}
}

func checkReasons(t *testing.T, built *binaries) {
	for _, c := range []struct{ test, main, want string }{
		{"TestPass", "", `^$`},
		{"TestFail", "", `^$`},
		{"TestPass", "teardown", `^starting the broker\nfound unexpected goroutines:\n(?s:.*)goroutine 999 is waiting$`},
		{"TestPanic", "", `^panic: out of cheese(?s:.*)\tendings_test.go:`},
		{"TestHang", "alarm", `waiting for the message\npanic: test timed out`},
		{"TestFakesThenExit", "", `PASS$`},
	} {
		request := requestFor(t, c.test)
		request.Env = []string{"MAIN=" + c.main}
		got := mustRun(t, built, request).Output
		if !regexp.MustCompile(c.want).MatchString(got) || len(got) > 2000 || strings.Contains(got, "=== RUN   "+c.test) {
			t.Errorf("%s %s: got %q", c.test, c.main, got)
		}
	}
}
