package ledger

import (
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
)

const deferredText = "Deferred -> #12 (sign-off: @messaging-team)"

func TestTransitionsTakeOnlyThatCellsProofOrGrounds(t *testing.T) {
	w := newWorld(t)
	classic, consumer := w.classic(), w.plan.Units[1]
	w.run(classic, failing("too early"))
	w.run(consumer, failing("too early"))
	proof, _ := w.finding(classic, "FR-9").Proof()
	grounds, _ := w.finding(classic, "FR-2").Grounds()
	b := w.open()
	wantError(t, b.Earn(classic, "FR-9", verdict.Proof{}, "", testStamp), "no proof")
	wantError(t, b.Defer(classic, "FR-2", verdict.Grounds{}, testDeferral, testStamp), "no grounds")
	wantError(t, b.Withdraw(classic, "FR-2", verdict.Grounds{}, testStamp), "no failure")
	wantError(t, b.Earn(classic, "FR-2", proof, "", testStamp), "another cell")
	wantError(t, b.Earn(consumer, "FR-9", proof, "", testStamp), "another cell")
	wantError(t, b.Defer(classic, "FR-9", grounds, testDeferral, testStamp), "another cell")
	wantError(t, b.Defer(consumer, "FR-2", grounds, testDeferral, testStamp), "another cell")
	if string(b.Text()) != blankTable || b.EvidenceFile() != nil {
		t.Errorf("refusals changed the book:\n%s%s", b.Text(), b.EvidenceFile())
	}
}

func TestPlaceholdersAreRefused(t *testing.T) {
	w := newWorld(t)
	w.run(w.classic(), failing("too early"))
	grounds, _ := w.finding(w.classic(), "FR-2").Grounds()
	try := func(change func(*Deferral)) error {
		d := testDeferral
		change(&d)
		return w.open().Defer(w.classic(), "FR-2", grounds, d, testStamp)
	}
	for _, issue := range []string{"", "#NNNN", "N", "0", "-1", "12a", "1 | Pass"} {
		wantError(t, try(func(d *Deferral) { d.Issue = issue }), "issue")
	}
	for _, name := range []string{"", "@", "@maintainer", "@Maintainer", "@m", "@your-handle", "@a b", "@a|b", "@TODO"} {
		wantError(t, try(func(d *Deferral) { d.SignOff = name }), "sign-off")
	}
	for _, text := range []string{"", " \t", "TODO", "todo.", "TODO: find out", "[TBD]", "n/a", "...", "<cause>", strings.Repeat("long ", 500)} {
		wantError(t, try(func(d *Deferral) { d.Cause = text }), "--cause")
		wantError(t, try(func(d *Deferral) { d.Attempted = text }), "--attempted")
		wantError(t, try(func(d *Deferral) { d.Blocker = text }), "--blocker")
	}
	if err := try(func(d *Deferral) { d.Issue, d.SignOff, d.Cause = "#7", "org/team", "the adapter has a TODO here" }); err != nil {
		t.Error(err)
	}
	w.plan.Policy.SignOff = []string{"@core-team"}
	wantError(t, try(func(*Deferral) {}), "may not sign off: the config's sign-off lists @core-team")
	if err := try(func(d *Deferral) { d.SignOff = "@Core-Team" }); err != nil {
		t.Error(err)
	}
}

func TestPromotionIsOnlyOnRequest(t *testing.T) {
	for _, request := range []Request{{Promote: true}, {ByName: true}} {
		w := newWorld(t).withDeferral("too early")
		w.sources = "fixed"
		w.run(w.classic(), nil)
		wantError(t, w.record(w.classic(), "FR-2", Request{Withdraw: true, Fixed: "#3"}).Reason, "--promote")
		w.wantCell(deferredText)
		w.wantAudit(Doubt, "passes on the current sources")
		w.record(w.classic(), "FR-2", request)
		w.wantCell("Pass")
		w.wantCleanAudit()
	}
}

func TestWithdrawalIsOnlyOnRequest(t *testing.T) {
	for _, request := range []Request{{Withdraw: true}, {ByName: true}} {
		w := newWorld(t).withPass()
		w.sources = "broken"
		w.run(w.classic(), failing("hang"))
		wantError(t, w.record(w.classic(), "FR-2", request).Reason, "no result (timed-out)")
		w.run(w.classic(), failing("too early"))
		wantError(t, w.record(w.classic(), "FR-2", Request{Promote: true}).Reason, "--withdraw")
		w.wantCell("Pass")
		w.wantAudit(Doubt, "failed 1 of 1 on the current sources")
		w.record(w.classic(), "FR-2", request)
		w.wantCell("Unknown")
		w.wantCleanAudit()
	}
}

func TestFixedKeepsItsReference(t *testing.T) {
	w := newWorld(t)
	w.run(w.classic(), nil)
	wantError(t, w.record(w.classic(), "FR-2", Request{Fixed: "#NNNN"}).Reason, "placeholder")
	w.record(w.classic(), "FR-2", Request{Fixed: "#3"})
	for _, request := range []Request{{}, {Fixed: "#4"}, {Fixed: "#4", ByName: true}} {
		w.sources += "+"
		w.run(w.classic(), nil)
		if step := w.record(w.classic(), "FR-2", request); step.Action != Refreshed {
			t.Errorf("want new evidence, got %+v", step)
		}
		w.wantCell("Fixed (#3)")
		w.wantCleanAudit()
	}
}

func TestRecordingAgainChangesNothing(t *testing.T) {
	w := newWorld(t).withPass()
	before := string(w.evidence)
	w.run(w.classic(), nil)
	if step := w.record(w.classic(), "FR-2", Request{Fixed: "#9"}); step.Action != Kept || string(w.evidence) != before {
		t.Errorf("got %+v and\n%s", step, w.evidence)
	}
	w.wantCell("Pass")
}

func TestAnUnreadableCellIsNotOverwritten(t *testing.T) {
	w := newWorld(t)
	w.text = replaced(t, w.text, "Unknown", "ask the team first")
	w.run(w.classic(), nil)
	wantError(t, w.record(w.classic(), "FR-2", Request{ByName: true}).Reason, "would be lost")
}

func TestAnEmulatorNeverOverridesTheRealBroker(t *testing.T) {
	freshClone := func(w *world) *world {
		w.attempts, w.sources = nil, "later"
		return w
	}
	t.Run("a deferral", func(t *testing.T) {
		w := freshClone(newWorld(t).withDeferral("too early"))
		w.run(w.classic(), nil, onEmulator)
		wantError(t, w.record(w.classic(), "FR-2", Request{ByName: true}).Reason, "never overrides")
		if standing := w.open().Standing(w.classic(), w.finding(w.classic(), "FR-2")); standing != NotDeferred {
			t.Errorf("got %v", standing)
		}
	})
	t.Run("a pass", func(t *testing.T) {
		w := freshClone(newWorld(t).withPass())
		before := string(w.evidence)
		w.run(w.classic(), nil, onEmulator)
		if step := w.record(w.classic(), "FR-2", Request{}); step.Action != Kept {
			t.Errorf("got %+v", step)
		}
		w.run(w.classic(), failing("too early"), onEmulator)
		wantError(t, w.record(w.classic(), "FR-2", Request{ByName: true}).Reason, "never overrides")
		wantError(t, w.tryDefer(w.classic(), "FR-2"), "never overrides")
		if string(w.evidence) != before {
			t.Errorf("the evidence changed:\n%s", w.evidence)
		}
	})
	t.Run("a withdrawn pass", func(t *testing.T) {
		w := newWorld(t).withPass()
		w.run(w.classic(), failing("too early"))
		w.record(w.classic(), "FR-2", Request{Withdraw: true})
		freshClone(w).run(w.classic(), nil, onEmulator)
		wantError(t, w.record(w.classic(), "FR-2", Request{}).Reason, "never overrides")
	})
	t.Run("a deferral erased by hand and pruned", func(t *testing.T) {
		w := freshClone(newWorld(t).withDeferral("too early"))
		w.text = []byte(blankTable)
		w.change(func(b *Book) { b.Prune() })
		w.wantCleanAudit()
		w.run(w.classic(), nil, onEmulator)
		wantError(t, w.record(w.classic(), "FR-2", Request{}).Reason, "never overrides")
	})
	t.Run("an inherited claim", func(t *testing.T) {
		w := newWorld(t)
		w.text = replaced(t, w.text, "Unknown", deferredText)
		w.adopt()
		w.run(w.classic(), nil, onEmulator)
		wantError(t, w.record(w.classic(), "FR-2", Request{ByName: true}).Reason, "inherited")
	})
	t.Run("but the real broker overrides an emulator", func(t *testing.T) {
		w := newWorld(t).withPass(onEmulator)
		w.run(w.classic(), nil)
		w.record(w.classic(), "FR-2", Request{})
		if evidence, err := w.open().Evidence("kafka / Classic", "FR-2"); err != nil || evidence.Emulator {
			t.Errorf("got %+v, %v", evidence, err)
		}
	})
}

func TestTheEvidenceRemembersWhatAFreshCloneDoesNot(t *testing.T) {
	t.Run("a failure", func(t *testing.T) {
		w := newWorld(t).withDeferral("too early")
		w.attempts = nil
		for range 4 {
			w.run(w.classic(), nil)
			wantError(t, w.record(w.classic(), "FR-2", Request{ByName: true}).Reason, "flaky")
		}
		w.run(w.classic(), nil)
		w.record(w.classic(), "FR-2", Request{ByName: true})
		w.wantCell("Pass")
	})
	t.Run("getting past requires", func(t *testing.T) {
		w := newWorld(t).withPass()
		w.attempts = nil
		w.run(w.classic(), nil, blocked)
		wantError(t, w.tryDefer(w.classic(), "FR-2"), "got past `requires`")
		wantError(t, w.tryDefer(w.classic(), "FR-9"), "got past `requires`")
	})
}

func TestEvidenceStaysSmallAndKeepsTheCounts(t *testing.T) {
	w := newWorld(t)
	w.run(w.classic(), failing("hang"))
	for i := range 400 {
		w.run(w.classic(), failing([]string{"too early", "", "", ""}[i%4]), func(r *attempt.Record) { r.Alone = i < 2 })
	}
	if err := w.tryDefer(w.classic(), "FR-2"); err != nil {
		t.Fatal(err)
	}
	w.record(w.classic(), "FR-9", Request{})
	evidence, err := w.open().Evidence("kafka / Classic", "FR-2")
	if err != nil || evidence.Ground != verdict.GroundFlaky || evidence.Failures != 100 || evidence.Results != 400 || evidence.Timeout == "" {
		t.Errorf("got %+v, %v", evidence, err)
	}
	// The timeout, the failure alone, the newest failure, and the newest pass, which FR-9 shares.
	if kept := len(w.open().attempts); kept != 4 {
		t.Errorf("the evidence keeps %d attempts:\n%s", kept, w.evidence)
	}
}

func TestAPassAfterATimeoutKeepsTheTimeout(t *testing.T) {
	w := newWorld(t)
	w.run(w.classic(), failing("hang"))
	w.run(w.classic(), nil)
	wantError(t, w.record(w.classic(), "FR-2", Request{}).Reason, "1 of the 2 clean attempts")
	w.withPass()
	if evidence, err := w.open().Evidence("kafka / Classic", "FR-2"); err != nil || !strings.Contains(evidence.Timeout, "budget") {
		t.Errorf("got %+v, %v", evidence, err)
	}
}

func TestSecretsStayOutOfTheEvidence(t *testing.T) {
	w := newWorld(t)
	w.run(w.classic(), failing("hang"), func(r *attempt.Record) { r.Faults.TimedOut, r.Others.Open = "hunter2", []string{"Test/hunter2"} })
	w.run(w.classic(), failing("cannot log in with hunter2"))
	grounds, _ := w.finding(w.classic(), "FR-2").Grounds()
	d := Deferral{"12", "@messaging-team", Statements{Cause: "hunter2 is refused", Attempted: "tried hunter2", Blocker: "only hunter2 works"}}
	b := w.open()
	if err := b.Defer(w.classic(), "FR-2", grounds, d, testStamp); err != nil {
		t.Fatal(err)
	}
	if evidence := string(b.EvidenceFile()); strings.Contains(evidence, "hunter2") || !strings.Contains(evidence, "cannot log in with ***") {
		t.Error(evidence)
	}
}

func TestDeferringAgainKeepsTheAge(t *testing.T) {
	w := newWorld(t).withDeferral("too early")
	grounds, _ := w.finding(w.classic(), "FR-2").Grounds()
	later := Stamp{testStamp.Now.Add(48 * time.Hour), testStamp.Redact}
	b := w.open()
	if err := b.Defer(w.classic(), "FR-2", grounds, testDeferral, later); err != nil {
		t.Fatal(err)
	}
	if evidence, err := b.Evidence("kafka / Classic", "FR-2"); err != nil || evidence.Since != "2026-03-04" || evidence.Date != "2026-03-06" {
		t.Errorf("got %+v, %v", evidence, err)
	}
}

func TestRecordRenewsADeferralOnlyForTheSameError(t *testing.T) {
	w := newWorld(t).withDeferral("it came after 3ms")
	text := string(w.text)
	for _, test := range []struct {
		error  string
		change func(*attempt.Record)
		want   Action
	}{
		{"hang", func(*attempt.Record) {}, Left},
		{"connection refused", func(*attempt.Record) {}, Left},
		{"it came after 7ms", underLoad, Kept},
		{"it came after 7ms", onEmulator, Kept},
		{"it came after 7ms", func(*attempt.Record) {}, Refreshed},
	} {
		w.sources += "+"
		w.wantAudit(Doubt, "stale")
		w.run(w.classic(), failing(test.error), test.change)
		if step := w.record(w.classic(), "FR-2", Request{}); step.Action != test.want || string(w.text) != text {
			t.Errorf("after %q got %+v and\n%s", test.error, step, w.text)
		}
	}
	w.wantCleanAudit()
	if evidence, _ := w.open().Evidence("kafka / Classic", "FR-2"); evidence.Statements != testDeferral.Statements {
		t.Errorf("got %+v", evidence)
	}
}
