package ledger

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/verdict"
)

func TestAuditCatchesEditsToTheLedger(t *testing.T) {
	const consumer = "| kafka / Consumer | Unknown | Unknown |\n"
	for name, test := range map[string]struct{ from, to, want string }{
		"a typed Pass":         {"Consumer | Unknown", "Consumer | Pass", ":4: kafka / Consumer FR-2: it reads Pass, and it has no evidence"},
		"a typed deferral":     {"Consumer | Unknown", "Consumer | " + deferredText, "it has no evidence"},
		"Deferred to Pass":     {deferredText, "Pass", "edited by hand"},
		"Deferred to Unknown":  {deferredText, "Unknown", "edited by hand"},
		"another issue":        {"#12", "#13", "edited by hand"},
		"another sign-off":     {"@messaging-team", "@core-team", "edited by hand"},
		"swapped columns":      {"FR-2 | FR-9", "FR-9 | FR-2", "it has no evidence"},
		"an unreadable cell":   {"Consumer | Unknown", "Consumer | Mostly", `"Mostly" is unreadable`},
		"a short row":          {consumer, "| kafka / Consumer | Unknown |\n", "the cell is empty"},
		"a long row":           {consumer, "| kafka / Consumer | Unknown | Unknown | Pass |\n", "more cells than the header"},
		"a missing row":        {consumer, "", `the row "kafka / Consumer" is missing`},
		"an extra row":         {consumer, consumer + "| nats / Core | Unknown | Unknown |\n", `the row "nats / Core" is not in the config`},
		"a missing column":     {"FR-9", "FR-10", `the column "FR-9" is missing`},
		"an extra column":      {"FR-9", "FR-10", `the column "FR-10" is no behaviour`},
		"a row with evidence":  {"kafka / Classic", "kafka / Old", "the ledger has no cell for this evidence"},
		"an undeclared's Pass": {consumer, consumer + "| MQTT / (not yet declared) | Pass | Unknown |\n", "only Unknown, Deferred or N/A"},
		"no table":             {"|---|---|---|\n", "", "no table"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).withDeferral("too early")
			w.wantCleanAudit()
			w.text = replaced(t, w.text, test.from, test.to)
			w.wantAudit(Failure, test.want)
		})
	}
}

func TestAuditCatchesEditsToTheEvidence(t *testing.T) {
	for name, test := range map[string]struct{ from, to, want string }{
		"a statement":  {"no scheduler", "no time", "edited, or moved"},
		"the counts":   {`"results":1`, `"results":9`, "edited, or moved"},
		"as inherited": {`"ground"`, `"inherited":true,"ground"`, "edited, or moved"},
		"the error":    {"too early", "too late", "was edited or removed"},
		"the sources":  {"one-real", "two-real", "was edited or removed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).withDeferral("too early")
			w.evidence = replaced(t, w.evidence, test.from, test.to)
			w.wantAudit(Failure, test.want)
		})
	}
}

// Whoever can compute a seal still has to get the attempts past the judge.
func TestAuditJudgesResealedEvidenceAgain(t *testing.T) {
	for name, test := range map[string]struct {
		forge func(*Book, *entry)
		want  string
	}{
		"moved to a column": {func(_ *Book, e *entry) { e.Behaviour = "FR-9" }, "it passed, so there is nothing to defer"},
		"moved to a row":    {func(_ *Book, e *entry) { e.Row = "kafka / Consumer" }, `its evidence is from "kafka/Classic"`},
		"moved and rebound": {func(_ *Book, e *entry) { e.Row, e.Configuration = "kafka / Consumer", "kafka/Consumer" }, "from the unit"},
		"made a Pass":       {func(_ *Book, e *entry) { e.Cell = "Pass" }, "earns no Pass"},
		"another ground":    {func(_ *Book, e *entry) { e.Ground = verdict.GroundBlocked }, "shows it failed"},
		"no attempts":       {func(_ *Book, e *entry) { e.Attempts = nil }, "holds no attempt"},
		"no statement":      {func(_ *Book, e *entry) { e.Blocker = "TODO" }, "placeholder"},
		"a timeout": {func(b *Book, e *entry) {
			w := b.attempts[e.Attempts[0]]
			w.record.Faults.TimedOut = "budget"
			e.Attempts = []string{digest(w.record)}
			b.attempts[e.Attempts[0]] = w
		}, "no result (timed-out)"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).withDeferral("too early")
			w.change(func(b *Book) {
				e := *b.opened[0]
				put(b.table, e.Row, e.Behaviour, Cell{})
				test.forge(b, &e)
				b.entries = map[table.Address]*entry{e.address(): e.sealed()}
				put(b.table, e.Row, e.Behaviour, parseCell(e.Cell))
			})
			w.wantAudit(Failure, test.want)
		})
	}
}

func TestAuditAppliesTheConfigAsItIsNow(t *testing.T) {
	w := newWorld(t).withPass(onEmulator)
	w.plan.Policy.RealBroker = true
	w.wantAudit(Failure, "real-broker")

	w = newWorld(t).withPass()
	w.plan.Policy.PassAfter = 2
	w.wantAudit(Failure, "pass-after")
	w.run(w.classic(), nil)
	w.record(w.classic(), "FR-2", Request{})
	w.wantCleanAudit()

	w.sources = "later"
	w.wantAudit(Doubt, "stale")
	if report := w.audit(true); report.Unknown != 3 || len(report.Problems) != 4 {
		t.Errorf("--complete gives %+v", report)
	}
}

func TestUnreadableEvidenceNamesTheCause(t *testing.T) {
	w := newWorld(t).withPass()
	claim := strings.Split(string(w.evidence), "\n")[3]
	for evidence, want := range map[string]string{
		string(replaced(t, w.evidence, `"version": 1`, `"novelty": 1, "version": 2`)): "version 2, and this confrun knows version 1",
		string(replaced(t, w.evidence, claim, "<<<<<<< HEAD\n"+claim)):                ".json:4: the evidence cannot be read",
		string(replaced(t, w.evidence, claim, claim+",\n"+claim)):                     "two entries",
		string(replaced(t, w.evidence, `"seal"`, `"note":"x","seal"`)):                `unknown field "note"`,
		string(w.evidence[:200]):        "cannot be read",
		string(w.evidence) + "{}":       "text follows its end",
		`{"version":1,"claims":[null]}`: "null",
		"{}":                            "no version",
	} {
		_, err := Open(w.plan, w.text, []byte(evidence))
		wantError(t, err, want)
	}
}

func TestReformattedEvidenceReadsTheSame(t *testing.T) {
	w := newWorld(t).withDeferral("want <a> & \"b\", got \xff é")
	var document any
	if err := json.Unmarshal(w.evidence, &document); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.MarshalIndent(document, "", "\t")
	w.evidence = []byte("\ufeff" + strings.ReplaceAll(string(sorted), "\n", "\r\n"))
	w.wantCleanAudit()
}

// Users commit these files. If a change to entry or attempt.Record fails this test, it would fail
// their audits too, and needs a new evidence version.
func TestVersion1EvidenceIsWrittenAndReadAsEver(t *testing.T) {
	w := newWorld(t)
	w.run(w.classic(), failing("hang"))
	w.withDeferral("too early").record(w.classic(), "FR-9", Request{Fixed: "#3"})
	const golden = "testdata/version1.evidence.json"
	if want, err := os.ReadFile(golden); err != nil || string(want) != string(w.evidence) {
		t.Errorf("%s (%v) is not\n%s", golden, err, w.evidence)
	}
	w.wantCleanAudit()
}

func TestTheBridgeSuitsTheLedgerBeforeAndAfter(t *testing.T) {
	w := newWorld(t).withPass()
	w.sources = "later"
	w.run(w.classic(), failing("too early"))
	b := w.open()
	b.Record(w.classic(), w.finding(w.classic(), "FR-2"), Request{Withdraw: true}, testStamp)
	b.Record(w.classic(), w.finding(w.classic(), "FR-9"), Request{}, testStamp)
	for _, side := range [][2][]byte{{w.text, w.evidence}, {b.Text(), b.EvidenceFile()}} {
		w.text, w.evidence = append([]byte("Prose typed since.\n\n"), side[0]...), b.Bridge()
		if got := w.open().EvidenceFile(); string(got) != string(side[1]) {
			t.Errorf("beside\n%s\nthe bridge reads\n%s", w.text, got)
		}
	}
}
