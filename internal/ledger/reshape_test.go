package ledger

import (
	"strings"
	"testing"
)

func TestAdopt(t *testing.T) {
	handKept := func() *world {
		w := newWorld(t)
		w.text = replaced(t, w.text, "Unknown | Unknown", "Pass | Deferred -> #NNNN (sign-off: @m)")
		w.text = append(w.text, "| MQTT / (not yet declared) | Unknown | "+deferredText+" |\n"...)
		return w
	}
	refused := func(w *world, want string) {
		t.Helper()
		before := string(w.evidence)
		if problems := w.adopt(); len(problems) == 0 || !strings.Contains(problems[0].Message, want) || string(w.evidence) != before {
			t.Errorf("want a refusal with %q, got %v and\n%s", want, problems, w.evidence)
		}
	}

	w := handKept()
	before := string(w.text)
	if problems := w.adopt(); problems != nil || string(w.text) != before || w.audit(false).Inherited != 3 {
		t.Errorf("got %v, %+v and\n%s", problems, w.audit(false), w.text)
	}
	w.wantAudit(Remark, "placeholder")
	refused(w, "only once")
	w.run(w.classic(), nil)
	if step := w.record(w.classic(), "FR-2", Request{}); step.Action != Refreshed || w.audit(false).Earned != 1 {
		t.Errorf("an inherited Pass was not earned: %+v", step)
	}

	w = handKept()
	w.run(w.classic(), failing("hang"))
	w.sources = "touched"
	refused(w, "no result (timed-out)")

	w = handKept()
	w.run(w.classic(), nil, blocked)
	refused(w, "it reads Pass, and its newest attempt is no result (blocked)")

	w = handKept()
	w.text = replaced(t, w.text, "declared) | Unknown", "declared) | Pass")
	refused(w, "only Unknown, Deferred or N/A")

	w = handKept()
	w.text = replaced(t, w.text, "Pass", "Pas")
	refused(w, "unreadable")
}

func TestRenameRow(t *testing.T) {
	rename := func(w *world, config, from, to string) (err error) {
		w.plan = loadPlan(t, config)
		w.change(func(b *Book) { err = b.RenameRow(from, to, w.newest) })
		return err
	}
	for name, test := range map[string]struct{ config, row string }{
		"the row":           {`Classic: {row: "Kafka (classic)"}`, "Kafka (classic)"},
		"the configuration": {"Standard: {}", "kafka / Standard"},
		"what is behind it": {`Standard: {row: "kafka / Classic"}`, "kafka / Classic"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).withDeferral("too early")
			want := strings.Replace(string(w.text), "kafka / Classic", test.row, 1)
			config := strings.Replace(testConfig, "Classic: {}", test.config, 1)
			w.plan = loadPlan(t, config)
			w.wantAudit(Failure, "rename-row")
			w.change(func(b *Book) { b.AddMissing() })
			if err := rename(w, config, "KAFKA/classic", test.row); err != nil || string(w.text) != want {
				t.Errorf("got %v and\n%s", err, w.text)
			}
			w.wantCleanAudit()
		})
	}

	t.Run("claims do not move to a sibling", func(t *testing.T) {
		w := newWorld(t).withPass()
		wantError(t, rename(w, testConfig, "kafka / Classic", "kafka / Consumer"), "still the row of kafka/Classic")
		swapped := strings.Replace(testConfig, "Classic: {}", "Classic: {row: Other}", 1)
		wantError(t, rename(w, swapped, "kafka / Classic", "kafka / Consumer"), "still in the config")
	})
	t.Run("claims do not land on attempts that contradict them", func(t *testing.T) {
		for message, refusal := range map[string]string{"too early": "failed in its newest attempt", "hang": "had no result"} {
			w := newWorld(t).withPass()
			w.run(w.plan.Units[1], failing(message))
			wantError(t, rename(w, strings.Replace(testConfig, "      Classic: {}\n", "", 1), "kafka / Classic", "kafka / Consumer"), refusal)
		}
	})
	t.Run("claims are not overwritten", func(t *testing.T) {
		w := newWorld(t).withPass()
		wantError(t, rename(w, strings.Replace(testConfig, "      Consumer: {}\n", "", 1), "kafka / Consumer", "kafka / Classic"), "would be lost")
	})
	t.Run("edited evidence is not sealed again", func(t *testing.T) {
		w := newWorld(t).withDeferral("too early")
		w.evidence = replaced(t, w.evidence, "no scheduler", "no time")
		wantError(t, rename(w, testConfig, "kafka / Classic", "kafka / Classic"), "edited")
	})
	t.Run("an inherited claim does not land on a timeout", func(t *testing.T) {
		w := newWorld(t)
		w.text = replaced(t, w.text, "kafka / Classic | Unknown", "kafka / (not yet declared) | "+deferredText)
		w.run(w.classic(), failing("hang"))
		w.adopt()
		wantError(t, rename(w, testConfig, "kafka / (not yet declared)", "kafka / Classic"), "timed-out")
	})
}

func TestPruneDropsOnlyWhatIsNoLongerClaimed(t *testing.T) {
	w := newWorld(t).withPass()
	w.record(w.classic(), "FR-9", Request{})
	w.text = replaced(t, w.text, "Pass", "Unknown")
	w.wantAudit(Failure, "ledger prune")
	w.change(func(b *Book) {
		if dropped := b.Prune(); dropped != 1 {
			t.Errorf("dropped %d", dropped)
		}
	})
	if report := w.audit(false); report.Earned != 1 || len(report.Problems) > 0 {
		t.Errorf("got %+v", report)
	}
}
