package ledgerfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

const table = "| Configuration | FR-2 |\n|---|---|\n| kafka / default | Unknown |\n"

func newPlan(t *testing.T) *plan.Plan {
	t.Helper()
	return planOf(t, "kafka")
}

func planOf(t *testing.T, transports ...string) *plan.Plan {
	t.Helper()
	dir, config := t.TempDir(), "version: 1\nclasses: {delay: {behaviours: {FR-2: {test: Delay}}}}\ntransports:\n"
	for _, name := range transports {
		config += "  " + name + `: {runner: command, command: [run, "{{results}}"], name: "{{test}}"}` + "\n"
	}
	testenv.WriteFiles(t, dir, map[string]string{"conformance-status.md": table, "confrun.yaml": config})
	p, err := plan.Load(filepath.Join(dir, "confrun.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func earnPass(unit plan.Unit) func(*ledger.Book) error {
	passed := &attempt.Record{
		ID: "1", Unit: unit.ID, Sources: "s", Finished: time.Now(), ReachedTests: true,
		Checks: []attempt.Check{{Behaviour: "FR-2", Want: 1, Tally: attempt.Tally{Passed: 1}}},
	}
	proof, _ := verdict.Judge(verdict.Subject{Unit: unit.ID, Behaviour: "FR-2", Sources: "s"}, []*attempt.Record{passed}, verdict.Rules{}).Proof()
	return func(book *ledger.Book) error {
		return book.Earn(unit, "FR-2", proof, "", ledger.Stamp{Now: time.Now(), Redact: strings.Clone})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantClaim checks the cell, and that its evidence agrees.
func wantClaim(t *testing.T, p *plan.Plan, want ledger.Claim) {
	t.Helper()
	book, err := Read(p)
	must(t, err)
	if _, err := book.Evidence("kafka / default", "FR-2"); err != nil || book.Cell(p.Units[0], "FR-2").Claim != want {
		t.Errorf("want %v, got %v: %v", want, book.Cell(p.Units[0], "FR-2"), err)
	}
}

func TestTheFilesAgreeAfterEachWrite(t *testing.T) {
	p := newPlan(t)
	old, err := load(p)
	must(t, err)
	book, err := Read(p)
	must(t, errors.Join(err, earnPass(p.Units[0])(book)))
	writes, err := plannedWrites(p, old, book)
	must(t, err)
	want := ledger.Unknown
	for _, w := range writes {
		must(t, replaceInOrder([]write{w}))
		if w.path == p.Path(p.Ledger) {
			want = ledger.Pass
		}
		wantClaim(t, p, want)
	}
	wantClaim(t, p, ledger.Pass)
}

func TestAFailedChangeWritesNothing(t *testing.T) {
	p := newPlan(t)
	refusal := errors.New("refused")
	if _, err := Change(t.Context(), p, func(book *ledger.Book) error { return errors.Join(earnPass(p.Units[0])(book), refusal) }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	// The last of the three files cannot be staged, as on a disk that has just filled up.
	testenv.WriteFiles(t, p.Root, map[string]string{"." + p.Evidence + "2/obstacle": ""})
	if _, err := Change(t.Context(), p, earnPass(p.Units[0])); err == nil {
		t.Error("want an error")
	}
	files, err := load(p)
	left, _ := os.ReadDir(p.Root)
	if err != nil || string(files.text) != table || files.evidence != nil || len(left) != 3 {
		t.Errorf("got %q, %v and the files %v", files, err, left)
	}
}

func TestLinksAndModesAreKept(t *testing.T) {
	p := newPlan(t)
	text, evidence := filepath.Join(p.Root, "docs", "matrix.md"), filepath.Join(p.Root, "docs", "facts.json")
	must(t, errors.Join(
		os.Mkdir(filepath.Dir(text), 0o755), os.Rename(p.Path(p.Ledger), text), os.Chmod(text, 0o660),
		os.Symlink("docs/matrix.md", p.Path(p.Ledger)), os.Symlink(evidence, p.Path(p.Evidence)),
	))
	_, err := Change(t.Context(), p, earnPass(p.Units[0]))
	must(t, err)
	wantClaim(t, p, ledger.Pass)
	for _, link := range []string{p.Ledger, p.Evidence} {
		if _, err := os.Readlink(p.Path(link)); err != nil {
			t.Error(err)
		}
	}
	if info, err := os.Stat(text); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
}

func TestALedgerInAFolderThatIsNotThereYet(t *testing.T) {
	p := newPlan(t)
	p.Ledger, p.Evidence = "docs/new/status.md", "docs/new/status.evidence.json"
	wantClaim(t, p, ledger.Unknown)
	_, err := Change(t.Context(), p, earnPass(p.Units[0]))
	must(t, err)
	wantClaim(t, p, ledger.Pass)
}

func TestAReaderWaitsForAWriter(t *testing.T) {
	p := newPlan(t)
	read := make(chan *ledger.Book)
	_, err := Change(t.Context(), p, func(book *ledger.Book) error {
		go func() {
			book, _ := Read(p)
			read <- book
		}()
		time.Sleep(100 * time.Millisecond) // time for a reader that does not wait to get it wrong
		return earnPass(p.Units[0])(book)
	})
	must(t, err)
	if cell := (<-read).Cell(p.Units[0], "FR-2"); cell.Claim != ledger.Pass {
		t.Errorf("the reader saw %v", cell)
	}
}

func TestFilesOverTheLimitAreRefused(t *testing.T) {
	for name, limit := range map[string]int64{"conformance-status.md": maxLedger, "conformance-status.evidence.json": maxEvidence} {
		p := newPlan(t)
		must(t, errors.Join(os.WriteFile(p.Path(name), nil, 0o644), os.Truncate(p.Path(name), limit+1)))
		if _, err := Read(p); err == nil || !strings.Contains(err.Error(), name+":1: this file is over the limit") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAChangeThatCouldNotBeReadBackIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"```\nnever closed\n":            "would not be found again",
		strings.Repeat("x", maxLedger-1): "over the limit",
	} {
		p := newPlan(t)
		must(t, os.WriteFile(p.Path(p.Ledger), []byte(text), 0o644))
		_, err := Change(t.Context(), p, earnPass(p.Units[0]))
		if files, _ := load(p); err == nil || !strings.Contains(err.Error(), want) || string(files.text) != text || files.evidence != nil {
			t.Errorf("want %q and nothing written, got %v", want, err)
		}
	}
}
