//go:build unix

package runners

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
)

var goSought = []*regexp.Regexp{regexp.MustCompile(`^harness: `), regexp.MustCompile(`dial\s(?:was )?refused`)}

func goWantSought(t *testing.T, report Report) {
	t.Helper()
	want := map[string]string{
		"Buried": "harness: buried", "Printed": "harness: printed", "LongLine": "x dial was refused y", "TwoLines": "dial\nrefused",
		"Parent": "harness: parent", "Parallel/Prints": "harness: after another spoke",
	}
	for _, match := range report.Matches {
		name := strings.TrimPrefix(match.Test, "TestSought/")
		said, wanted := want[name]
		if !wanted || !strings.Contains(match.Said, said) || len(match.Said) > maxMessage || !slices.Contains(goSought, match.Pattern) {
			t.Errorf("got %+v", match)
		}
		delete(want, name)
	}
	if len(want) > 0 {
		t.Errorf("not found: %q", want)
	}
}

func goCheckSought(t *testing.T, built *goSuite) {
	request := goRequest(t, "TestSought")
	request.Sought = goSought
	goWantSought(t, goMustRun(t, built, request))
}

func TestGoJSONIsSearchedWhole(t *testing.T) {
	t.Parallel()
	goWantSought(t, goMustRead(t, goEvents(t, goFixture, "-parallel=2", "-run", "^TestSought$")))
}

func TestGoSeekerAgreesWithItsPattern(t *testing.T) {
	texts := []string{"harness: x", "HARNESS: x", "dial 127.0.0.1:6379 Refused", "localhost:6379", "ab", "b", "\u212a", "\xff"}
	for _, source := range []string{`^harness:`, `(?i)harness: `, `(?i)(localhost|127\.0\.0\.1):6379\b.*refused`, `a?b$`, `(a|x*)b`, `(?i)k`, `\x{fffd}`, `(ab){0,2}`} {
		pattern := regexp.MustCompile(source)
		seeker := newGoSeekers([]*regexp.Regexp{pattern})[0]
		for _, text := range texts {
			if found := seeker.find([]byte("-\n"+text)) != nil; found != pattern.MatchString(text) {
				t.Errorf("%s in %q: found is %v", source, text, found)
			}
		}
	}
}

func goCheckGists(t *testing.T, built *goSuite) {
	failure := func(test, token string, env ...string) *attempt.Note {
		request := goRequest(t, strings.Split(test, "/")[0])
		request.Env = append([]string{"POLLS=3", "ERROR=message 17 never arrived", "TOKEN=" + token}, env...)
		request.Secrets = logs.NewRedactor([]string{token})
		got := goFind(t, goMustRun(t, built, request), test)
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

func goCheckReasons(t *testing.T, built *goSuite) {
	for _, c := range []struct{ test, main, want string }{
		{"TestPass", "", `^$`},
		{"TestFail", "", `^$`},
		{"TestPass", "teardown", `^starting the broker\nfound unexpected goroutines:\n(?s:.*)goroutine 999 is waiting$`},
		{"TestPanic", "", `^panic: out of cheese(?s:.*)\tendings_test.go:`},
		{"TestHang", "alarm", `waiting for the message\npanic: test timed out`},
		{"TestFakesThenExit", "", `PASS$`},
	} {
		request := goRequest(t, c.test)
		request.Env = []string{"MAIN=" + c.main}
		got := goMustRun(t, built, request).Output
		if !regexp.MustCompile(c.want).MatchString(got) || len(got) > 2000 || strings.Contains(got, "=== RUN   "+c.test) {
			t.Errorf("%s %s: got %q", c.test, c.main, got)
		}
	}
}
