//go:build unix

package runners

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// goEvents runs the real go test -json, whatever its exit code.
func goEvents(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", append([]string{"test", "-json", "-vet=off"}, args...)...)
	command.Dir = dir
	events, err := command.CombinedOutput()
	if !bytes.Contains(events, []byte(`"Action"`)) {
		t.Fatalf("%v: %s", err, events)
	}
	return string(events)
}

func goMustRead(t *testing.T, events string) Report {
	t.Helper()
	report, err := readGoEvents(strings.NewReader(events), Request{Sought: goSought})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestGoJSONEndings(t *testing.T) {
	t.Parallel()
	for test, want := range map[string]goWant{
		"TestFakes":         {outline: "T:(pass) T/A:pass T/B:pass"},
		"TestFakesThenFail": {outline: "T:(pass) T/A:fail T/B:pass", exit: 1},
		"TestHang":          {outline: "T:(pass) T/B:pass T/A:open", exit: 1, timedOut: "test timed out after 2s"},
		"TestPanic":         {outline: "T:(pass) T/A:fail", exit: 1, crashed: "out of cheese"},
		"TestExit":          {outline: "T:(open) T/B:pass T/A:pass", crashed: "cut off"}, // Go gives A the package's pass
	} {
		t.Run(test, func(t *testing.T) {
			t.Parallel()
			timeout := "-timeout=10m"
			if want.timedOut != "" {
				timeout = "-timeout=2s"
			}
			want.check(t, goMustRead(t, goEvents(t, goFixture, timeout, "-run", "^"+test+"$")), test)
		})
	}
}

func TestGoJSONPackages(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	testenv.WriteFiles(t, root, map[string]string{
		"go.mod":           goTestModule,
		"a/a_test.go":      goTestFile("a", `"os"`, `func TestA(t *testing.T) { if _, err := os.Stat("broken"); err == nil { t.Fatal("broken") } }`),
		"untested/u.go":    "package untested\n",
		"broken/b_test.go": "package broken\n\nvar _ = missing\n",
	})
	passing := goEvents(t, root, "./a", "./untested")
	goWant{outline: "TA:pass"}.check(t, goMustRead(t, passing), "Test")
	resaved := "\ufeff" + strings.ReplaceAll(passing, "\n", "\r\n\r\n") + "go: a remark\n"
	goWant{outline: "TA:pass"}.check(t, goMustRead(t, resaved), "Test")
	goWant{outline: "TA:pass", crashed: "add -count=1"}.check(t, goMustRead(t, goEvents(t, root, "./a")), "Test")
	goWant{exit: 1, crashed: "undefined: missing"}.check(t, goMustRead(t, goEvents(t, root, "./broken")), "Test")

	testenv.WriteFiles(t, root, map[string]string{"a/broken": ""})
	failing := goEvents(t, root, "./a")
	goWant{outline: "TA:fail", exit: 1}.check(t, goMustRead(t, passing+failing), "Test")
	rerun := goMustRead(t, failing+passing)
	goWant{outline: "TA:retried", exit: 1}.check(t, rerun, "Test")
	if rerun.Tests[0].Message != "broken" {
		t.Errorf("a pass on retry lost its failure: %+v", rerun.Tests[0])
	}

	for cut := range len(failing) - 1 {
		if report := goMustRead(t, failing[:cut]); report.Crashed == "" {
			t.Fatalf("a stream cut at byte %d gave a result: %+v", cut, report)
		}
	}
}

// The streams were recorded from the real tools: testify 1.12, and Go 1.27, which marks errors.
func TestGoReadsRecordedMessages(t *testing.T) {
	const testify = "testify_test.go:14: expected to connect\ntestify_test.go:10: " +
		"Not equal: \nexpected: \"a\"\nactual  : \"b\"\n\nDiff:\n--- Expected\n+++ Actual\n@@ -1 +1 @@\n-a\n+b\nMessages: the body\ntestify_test.go:16: closing"
	for file, want := range map[string]Test{
		"testify.jsonl": {File: "testify_test.go", Line: 10, Message: testify},
		"marked.jsonl":  {File: "marked_test.go", Line: 7, Message: "plain\nwords"},
		"marked.log":    {File: "marked_test.go", Line: 7, Message: "plain\nwords"},
	} {
		stream, err := os.ReadFile("testdata/gostreams/" + file)
		if err != nil {
			t.Fatal(err)
		}
		report := goReadText(t, string(stream))
		if strings.HasSuffix(file, ".jsonl") {
			report = goMustRead(t, string(stream))
		}
		if got := report.Tests[0]; got.File != want.File || got.Line != want.Line || got.Message != want.Message {
			t.Errorf("%s: got %+v, want %+v", file, got, want)
		}
	}
}
