//go:build unix

package gotest

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/gostream"
)

// recordEvents runs the real go test -json, whatever its exit code.
func recordEvents(t *testing.T, dir string, args ...string) string {
	t.Helper()
	skipIfShort(t)
	command := exec.CommandContext(t.Context(), "go", append([]string{"test", "-json", "-vet=off"}, args...)...)
	command.Dir = dir
	events, err := command.CombinedOutput()
	if !bytes.Contains(events, []byte(`"Action"`)) {
		t.Fatalf("%v: %s", err, events)
	}
	return string(events)
}

func mustRead(t *testing.T, events string) driver.Report {
	t.Helper()
	report, err := gostream.ReadEvents(strings.NewReader(events), driver.Request{Sought: sought})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestGoJSONEndings(t *testing.T) {
	t.Parallel()
	for test, want := range map[string]expected{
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
			want.check(t, mustRead(t, recordEvents(t, fixture, timeout, "-run", "^"+test+"$")), test)
		})
	}
}

func TestGoJSONPackages(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	testenv.WriteFiles(t, root, map[string]string{
		"go.mod":           testModule,
		"a/a_test.go":      testFile("a", `"os"`, `func TestA(t *testing.T) { if _, err := os.Stat("broken"); err == nil { t.Fatal("broken") } }`),
		"untested/u.go":    "package untested\n",
		"broken/b_test.go": "package broken\n\nvar _ = missing\n",
	})
	passing := recordEvents(t, root, "./a", "./untested")
	expected{outline: "TA:pass"}.check(t, mustRead(t, passing), "Test")
	resaved := "\ufeff" + strings.ReplaceAll(passing, "\n", "\r\n\r\n") + "go: a remark\n"
	expected{outline: "TA:pass"}.check(t, mustRead(t, resaved), "Test")
	expected{outline: "TA:pass", crashed: "add -count=1"}.check(t, mustRead(t, recordEvents(t, root, "./a")), "Test")
	expected{exit: 1, crashed: "undefined: missing"}.check(t, mustRead(t, recordEvents(t, root, "./broken")), "Test")

	testenv.WriteFiles(t, root, map[string]string{"a/broken": ""})
	failing := recordEvents(t, root, "./a")
	expected{outline: "TA:fail", exit: 1}.check(t, mustRead(t, passing+failing), "Test")
	rerun := mustRead(t, failing+passing)
	expected{outline: "TA:retried", exit: 1}.check(t, rerun, "Test")
	if rerun.Tests[0].Message != "broken" {
		t.Errorf("a pass on retry lost its failure: %+v", rerun.Tests[0])
	}

	for cut := range len(failing) - 1 {
		if report := mustRead(t, failing[:cut]); report.Crashed == "" {
			t.Fatalf("a stream cut at byte %d gave a result: %+v", cut, report)
		}
	}
}
