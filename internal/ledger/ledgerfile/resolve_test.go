package ledgerfile

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/plan"
)

// repository has the branches "base", "kafka" and "nats". Each of the last two has earned its own row's Pass.
type repository struct {
	t *testing.T
	*plan.Plan
}

const bothPass = "| kafka / default | Pass |\n| nats / default | Pass |\n"

// newRepository leaves the branch kafka checked out.
func newRepository(t *testing.T, files map[string]string) repository {
	t.Helper()
	t.Parallel()
	testenv.NeedTool(t, "git")
	r := repository{t, planOf(t, "kafka", "nats")}
	r.write("# Title\n\n" + table + "| nats / default | Unknown |\n\nThe end.\n")
	testenv.WriteFiles(t, r.Root, files)
	r.git("init -q -b base")
	r.commit()
	for i, name := range []string{"nats", "kafka"} {
		r.git("checkout -q -b " + name + " base")
		_, err := Change(t.Context(), r.Plan, earnPass(r.Units[1-i]))
		must(t, err)
		r.commit()
	}
	return r
}

func (r repository) tryGit(args string) ([]byte, error) {
	return exec.CommandContext(r.t.Context(), "git", append([]string{"-C", r.Root, "-c", "user.name=test", "-c", "user.email=test@example.com"}, strings.Fields(args)...)...).CombinedOutput()
}

func (r repository) git(args string) {
	r.t.Helper()
	if out, err := r.tryGit(args); err != nil {
		r.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

func (r repository) commit() {
	r.git("add -A")
	r.git("commit -qm change")
}

// conflict runs a git command that must stop at a conflict.
func (r repository) conflict(args string) {
	r.t.Helper()
	if out, err := r.tryGit(args); err == nil {
		r.t.Fatalf("git %s found no conflict:\n%s", args, out)
	}
}

func (r repository) text() string {
	text, err := os.ReadFile(r.Path(r.Ledger))
	must(r.t, err)
	return string(text)
}

func (r repository) write(text string) {
	testenv.WriteFiles(r.t, r.Root, map[string]string{r.Ledger: text})
}

// edit commits a change to the ledger's text on a branch.
func (r repository) edit(branch, from, to string) {
	r.git("checkout -q " + branch)
	r.write(strings.Replace(r.text(), from, to, 1))
	r.commit()
}

func (r repository) resolve() (unsettled string, err error) {
	lines, err := Resolve(r.t.Context(), r.Plan, func(plan.Unit) []string { return nil })
	return strings.Join(lines, "\n"), err
}

// wantSettled also checks that both claims have their evidence, and that git takes the files as merged.
func (r repository) wantSettled(text string) {
	r.t.Helper()
	if unsettled, err := r.resolve(); unsettled != "" || err != nil || r.text() != text {
		r.t.Fatalf("got %q, %v and %q, want %q", unsettled, err, r.text(), text)
	}
	book, err := Read(r.Plan)
	must(r.t, err)
	for _, row := range book.Rows() {
		_, err := book.Evidence(row, "FR-2")
		must(r.t, err)
	}
	r.git("commit -qm merged")
}

func ledgerWith(title, rows, end string) string {
	return title + "\n\n| Configuration | FR-2 |\n|---|---|\n" + rows + "\n" + end + "\n"
}

func TestResolveMergesCellsAndProseWhereverGitStops(t *testing.T) {
	for _, command := range []string{"merge nats", "rebase nats", "merge --squash nats"} {
		t.Run(command, func(t *testing.T) {
			r := newRepository(t, nil)
			r.edit("nats", "# Title", "# What works")
			r.edit("kafka", "The end.", "The very end.")
			r.conflict(command)
			if _, err := Read(r.Plan); err == nil || !strings.Contains(err.Error(), "confrun ledger resolve") {
				t.Errorf("reading a conflict gave %v", err)
			}
			if strings.HasPrefix(command, "rebase") { // which has stopped at the commit before the edit
				r.wantSettled(ledgerWith("# What works", bothPass, "The end."))
			} else {
				r.wantSettled(ledgerWith("# What works", bothPass, "The very end."))
			}
			if _, err := r.resolve(); !errors.Is(err, ErrNoConflict) {
				t.Errorf("a second time: %v", err)
			}
		})
	}
}

func TestResolveKeepsTheByteOrderMarkAndLineEnds(t *testing.T) {
	forWindows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	blank := ledgerWith("# Title", strings.ReplaceAll(bothPass, "Pass", "Unknown"), "The end.")
	r := newRepository(t, map[string]string{"conformance-status.md": forWindows(blank)})
	r.conflict("merge nats")
	r.wantSettled(forWindows(ledgerWith("# Title", bothPass, "The end.")))
}

func TestResolveGoesByWhatGitHoldsUnmerged(t *testing.T) {
	for _, attributes := range []string{"*.evidence.json -merge", "*.md -merge", "conformance-* binary", "* conflict-marker-size=32", "* conflict-marker-size=3"} {
		t.Run(attributes, func(t *testing.T) {
			r := newRepository(t, map[string]string{".gitattributes": attributes + "\n"})
			r.conflict("merge nats")
			if _, err := Read(r.Plan); strings.HasSuffix(attributes, "=32") && (err == nil || !strings.Contains(err.Error(), "confrun ledger resolve")) {
				t.Errorf("reading a conflict gave %v", err)
			}
			r.wantSettled(ledgerWith("# Title", bothPass, "The end."))
		})
	}
}

func TestResolveLeavesProseThatBothSidesChanged(t *testing.T) {
	r := newRepository(t, nil)
	r.edit("nats", "# Title", "# Theirs")
	r.edit("kafka", "# Title", "# Ours")
	r.conflict("merge nats")
	unsettled, err := r.resolve()
	if !strings.Contains(unsettled, "the same prose") || err != nil || !ledger.HasConflict([]byte(r.text())) || !strings.Contains(r.text(), bothPass) {
		t.Errorf("got %q, %v and\n%s", unsettled, err, r.text())
	}
	r.conflict("commit -qm unfinished")
}

func TestResolveKeepsWhatAPersonHasMerged(t *testing.T) {
	r := newRepository(t, nil)
	r.conflict("merge nats")
	_, err := r.resolve()
	must(t, err)
	byHand := r.text() + "\nBy hand.\n"
	r.git("checkout --merge " + r.Ledger)
	r.write(byHand)
	if _, err := r.resolve(); !errors.Is(err, ErrNoConflict) || !strings.Contains(err.Error(), "`git add` keeps the edits") || r.text() != byHand {
		t.Errorf("got %v and\n%s", err, r.text())
	}
}

func TestResolveSaysWhenGitLacksASide(t *testing.T) {
	r := newRepository(t, nil)
	r.conflict("merge nats")
	r.git("add " + r.Ledger)
	if _, err := r.resolve(); err == nil || !strings.Contains(err.Error(), "git checkout --merge") {
		t.Errorf("after git add: %v", err)
	}
	r.git("reset -q --hard base")
	r.git("rm -q " + r.Ledger)
	r.commit()
	r.conflict("merge nats")
	if _, err := r.resolve(); err == nil || !strings.Contains(err.Error(), "one side deleted") {
		t.Errorf("after git rm: %v", err)
	}
}

func TestBranchesThatHaveMergedEachOtherNameEachCellThatDiffers(t *testing.T) {
	r := newRepository(t, nil)
	r.git("tag old-kafka")
	r.conflict("merge nats")
	r.wantSettled(ledgerWith("# Title", bothPass, "The end."))
	r.git("checkout -q nats")
	r.conflict("merge old-kafka")
	r.wantSettled(ledgerWith("# Title", bothPass, "The end."))

	r.edit("nats", "nats / default | Pass", "nats / default | Unknown")
	r.conflict("merge kafka")
	unsettled, err := r.resolve()
	if want := `nats / default FR-2: "Unknown" on our side, and "Pass" on theirs`; unsettled != want || err != nil {
		t.Errorf("got %q, %v", unsettled, err)
	}
	if want := ledgerWith("# Title", "| kafka / default | Pass |\n| nats / default | Unknown |\n", "The end."); r.text() != want {
		t.Errorf("got\n%s", r.text())
	}
}
