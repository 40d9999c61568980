package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

func TestWhatAJournalShows(t *testing.T) {
	const trace = `org.junit.runners.model.TestTimedOutException: test timed out`
	for name, c := range map[string]struct {
		events  string // "event name text", with commas between
		stopped bool
		want    string
	}{
		"a whole run":              {"began,started a,passed a,started b,failed b,skipped c,ended", false, "a:passed b:failed c:skipped"},
		"a test never ends":        {"began,started a,ended", false, "a:open crashed"},
		"the tool ends early":      {"began,started a,passed a", false, "a:passed crashed"},
		"the budget ends it":       {"began,started a", true, "a:open timed-out"},
		"a limit that is caught":   {"began,started a,timed-out a,passed a,ended", false, "a:open timed-out"},
		"a limit in a trace":       {"began,started a,failed a " + trace + ",ended", false, "a:open timed-out"},
		"a pass on TestNG's retry": {"began,set-aside a[0] lost,passed a[1],ended", false, "a[1]:retried"},
		"a failure on its retry":   {"began,set-aside a lost,failed a,ended", false, "a:failed"},
		"a file that runs again":   {"began,loads p,passed a,loads p,passed a,ended", false, "a:passed a:passed crashed"},
		"a file in two projects":   {"began,loads p,passed a,loads q,passed a,ended", false, "a:passed a:passed"},
		"an unknown event":         {"began,splendid a,ended", false, "a:open crashed"},
		"a module is not built":    {"began,unbuilt - missing,ended", false, "error: missing"},
		"nothing began":            {"", false, "error: tool exited 0 before any test: complaint"},
	} {
		t.Run(name, func(t *testing.T) {
			var lines strings.Builder
			for event := range strings.FieldsFuncSeq(c.events, func(r rune) bool { return r == ',' }) {
				words := strings.SplitN(event+"  ", " ", 3)
				fmt.Fprintf(&lines, `{"event":%q,"name":%q,"text":%q,"trace":true}`+"\n", words[0], words[1], strings.TrimSpace(words[2]))
			}
			if got := read(t, lines.String(), c.stopped); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestACutOffJournalIsACrash(t *testing.T) {
	if got := read(t, `{"event":"began"}{"event":"passed","name":"a"}{"event":"ended"}{"event":"fail`, false); got != "a:passed crashed" {
		t.Error(got)
	}
}

func read(t *testing.T, journal string, stopped bool) string {
	t.Helper()
	attempt, ending := driverkit.Attempt{Request: driver.Request{Results: t.TempDir()}}, driver.Report{}
	if stopped {
		ending.TimedOut = "the budget"
	}
	testenv.WriteFiles(t, attempt.Results, map[string]string{"journal": journal, "log": ""})
	log, err := os.Open(filepath.Join(attempt.Results, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	attempt.Log = log
	report, err := Read(attempt, ending, "tool", "complaint", nil)
	if err != nil {
		return "error: " + err.Error()
	}
	var words []string
	for _, test := range report.Tests {
		status := [...]string{"open", "passed", "failed", "skipped"}[test.Status]
		if test.Retried {
			status = "retried"
		}
		words = append(words, test.Name+":"+status)
	}
	if report.TimedOut != "" {
		words = append(words, "timed-out")
	}
	if report.Crashed != "" {
		words = append(words, "crashed")
	}
	return strings.Join(words, " ")
}
