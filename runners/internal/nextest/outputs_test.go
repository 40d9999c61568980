package nextest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
)

func TestHowATestEnded(t *testing.T) {
	const began = "running 1 test\n"
	for name, c := range map[string]struct {
		status, output string
		want           driver.Status
		says           string
	}{
		"a pass":                {"0", began + "test result: ok. 1 passed", driver.Passed, ""},
		"a panic":               {"101", began + "thread 'a' panicked at src/a.rs:3:5:\nlost\n\ntest result: FAILED.", driver.Failed, "src/a.rs:3 lost"},
		"a returned error":      {"101", began + "Error: refused\ntest result: FAILED.", driver.Failed, "Error: refused"},
		"exit 0 halfway":        {"0", began, driver.Open, "exited 0 before its end"},
		"a signal":              {"134", began, driver.Open, "signal 6"},
		"nothing ran":           {"0", "test result: ok. 0 passed", driver.Skipped, "did not run"},
		"the wrapper was ended": {"", began + "test result: ok. 1 passed", driver.Open, ""},
	} {
		folder := t.TempDir()
		testenv.WriteFiles(t, folder, map[string]string{"name": "", "status": c.status, "output": c.output})
		test, ending := readResult(folder, "a")
		if said := fmt.Sprintf("%s:%d %s%s", test.File, test.Line, test.Message, ending); test.Status != c.want || !strings.Contains(said, c.says) {
			t.Errorf("%s: got %+v, %q", name, test, ending)
		}
	}
}
