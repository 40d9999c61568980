package claims

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/plan"
)

// transcript gathers what commands print, and how they end.
type transcript struct {
	strings.Builder
	Editor
}

func newTranscript(t *testing.T) *transcript {
	s := &transcript{}
	s.Editor = Editor{Project: testproject.Showcase(t), Out: &s.Builder, Advice: report.Place{}.Advice}
	return s
}

func (s *transcript) run(command string, run func() error) {
	fmt.Fprintln(&s.Builder, "$ confrun", command)
	if coded, is := errors.AsType[*exit.Error](run()); is {
		fmt.Fprintf(&s.Builder, "%v\n[exit %d]\n", coded, coded.Code)
	}
	fmt.Fprintln(&s.Builder)
}

var nack = []string{"FR-16"}

func TestWhatDeferSays(t *testing.T) {
	s := newTranscript(t)
	s.run("defer bus/Fails FR-16", func() error { return s.Defer(t.Context(), "bus/Fails", nack, ledger.Deferral{}) })
	for _, row := range []string{"bus/Passes", "bus/Hangs", "bus/Skips", "bus/Unrun", "bus/Fails", "bus/Flaky"} {
		s.run("defer "+row+" FR-16 --issue 412 ...", func() error { return s.Defer(t.Context(), row, nack, deferral) })
	}
	testenv.Golden(t, "defer", s.String())
}

func TestWhatExemptSays(t *testing.T) {
	s := newTranscript(t)
	for _, row := range []string{"bus/Passes", "bus/Fails", "bus/Hangs", "bus/Unrun", "bus/Skips"} {
		s.run("exempt "+row+" FR-16 ...", func() error { return s.Exempt(t.Context(), row, nack, "@messaging-team", "the protocol has no nack") })
	}
	testenv.Golden(t, "exempt", s.String())
}

func TestWhatRecordSays(t *testing.T) {
	s := newTranscript(t)
	for _, row := range []string{"Fails", "Broke", "Mended", "Hangs", "Skips", "Unrun"} {
		selection := plan.Selection{Units: []string{"bus/" + row + "/requeue"}, Behaviours: nack}
		s.run("record bus/"+row+" FR-16", func() error { return s.Record(t.Context(), selection, ledger.Request{}) })
	}
	s.run("record --withdraw", func() error { return s.Record(t.Context(), plan.Selection{}, ledger.Request{Withdraw: true}) })
	testenv.Golden(t, "record", s.String())
}

func TestWhatAuditSays(t *testing.T) {
	s := newTranscript(t)
	audit := func(command string, files map[string]string) {
		p := testproject.Open(t, s.Plan.Root, files)
		audited, err := Audit(p, strings.Contains(command, "--complete"), strings.Contains(command, "--strict"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&s.Builder, "$ confrun %s\n%s\n", command, audited)
	}
	audit("audit", nil)
	audit("audit --strict --complete", nil)
	audit("audit   # after an edit to a source", map[string]string{"gateway.go": ""})

	text, err := os.ReadFile(s.Plan.Path(s.Plan.Ledger))
	if err != nil {
		t.Fatal(err)
	}
	typed := strings.NewReplacer("Hangs | Unknown", "Hangs | Pass", "Passes | Pass", "Passes | Fixed (#1)", "Skips | Unknown", "Skips | soon", "Unrun", "Gone")
	audit("audit   # after edits to the ledger", map[string]string{s.Plan.Ledger: typed.Replace(string(text))})
	testenv.Golden(t, "audit", s.String())
}
