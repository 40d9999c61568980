package verdict

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/record/attempt"
)

// neighbour makes an attempt of another behaviour of the subject's row, or with "row:" of the subject's behaviour in another row.
func neighbour(word string) *attempt.Record {
	word, otherRow := strings.CutPrefix(word, "row:")
	word, where, _ := strings.Cut(word, "@")
	r := recordOf(word)
	if otherRow {
		r.Unit = "nats/default/delay"
	} else {
		r.Unit, r.Checks[0].Behaviour = "kafka/Classic/requeue", "FR-22"
	}
	switch where {
	case "earlier":
		r.Run = "earlier"
	case "embedded":
		r.Stack.Name = "embedded"
	}
	return r
}

func TestOnlyASkipOrAnAbsenceBesideAPassEarnsAnExemption(t *testing.T) {
	for _, c := range []struct {
		history, around string
		probed          bool
		refusal         string
	}{
		{"skip", "pass", false, ""},
		{"absent", "pass row:pass", false, ""},
		{"absent", "pass row:fail", false, ""},
		{"skip", "pass@earlier", true, ""},
		{"skiphang skip", "pass", false, ""},
		{"hang skip skip", "pass", false, ""},
		{"nostack skip", "pass", false, ""},

		{"skip", "", true, "broker is down"},
		{"skip", "skip row:pass", true, "broker is down"},
		{"skip", "bystander editedpass pass@embedded", true, "broker is down"},
		{"skip", "pass@earlier", false, "another run"},
		{"absent", "pass row:skip row:hang row:editedpass", true, "no other row"},
		{"absentbesidefailure", "pass row:pass", true, "ended the run early"},
		{"xfail", "pass", true, "did not skip itself"},
		{"half", "pass", true, "have run"},
		{"pass skip", "pass", true, "have run"},
		{"bystander skip", "pass", true, "have run"},
		{"pass", "pass", true, "it passed"},
		{"fail", "pass", true, "never N/A"},
		{"fail+ skip", "pass", true, "never N/A"},
		{"oldfail skip", "pass", true, "never N/A"},
		{"hang skip", "pass", true, "timed out"},
		{"blind skip", "pass", true, "timed out"},
		{"editedskip", "pass", true, "edited"},
		{"", "pass row:pass", true, "not-run"},
		{"skip skiphang", "pass", true, "timed-out"},
		{"skip blocked", "pass", true, "blocked"},
		{"skip abandoned", "pass", true, "abandoned"},
	} {
		around := Surroundings{Probed: c.probed}
		for word := range strings.FieldsSeq(c.around) {
			around.Attempts = append(around.Attempts, neighbour(word))
		}
		exemption, err := Judge(subject, historyFrom(c.history), Rules{}).Exemption(around)
		if exemption.Valid() != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q beside %q: valid %v, %v; want the refusal %q", c.history, c.around, exemption.Valid(), err, c.refusal)
		}
	}
}

func TestNoAttemptWithACauseEarnsAnExemption(t *testing.T) {
	around := Surroundings{Probed: true, Attempts: []*attempt.Record{neighbour("pass"), neighbour("row:pass")}}
	earned := 0
	everyEnding(func(r *attempt.Record) {
		exemption, _ := Judge(subject, []*attempt.Record{r}, Rules{}).Exemption(around)
		if !exemption.Valid() {
			return
		}
		earned++
		if cause, _ := Ending(r); cause != "" || ranATest(&r.Checks[0]) {
			t.Fatalf("%+v earns N/A", r)
		}
	})
	if earned == 0 {
		t.Fatal("no attempt at all earns N/A")
	}
}

func TestAnEmulatorEarnsNoExemptionUnderRealBroker(t *testing.T) {
	skip := recordOf("skip")
	skip.Stack.Emulator = true
	f := Judge(subject, []*attempt.Record{skip}, Rules{RealBroker: true})
	if _, err := f.Exemption(Surroundings{Attempts: []*attempt.Record{neighbour("pass")}}); err == nil {
		t.Fatal("the emulator's skip was taken")
	}
}
