package ledgerfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// ErrNoConflict says that there is nothing to resolve.
var ErrNoConflict = errors.New("git has left no conflict in them")

// Resolve settles git's conflicts in the ledger and its evidence, and says what it left to a person. If that is
// nothing, it marks both files as resolved.
func Resolve(ctx context.Context, p *plan.Plan, sources func(plan.Unit) []string) (unsettled []string, err error) {
	unlock, err := lock(ctx, folderOf(p), exclusive)
	if err != nil {
		return nil, err
	}
	defer unlock()
	now, err := load(p)
	if err != nil {
		return nil, err
	}
	r := resolver{plan: p, text: resolve(p.Path(p.Ledger)), evidence: resolve(p.Path(p.Evidence)), sources: sources}
	sides, err := r.sides(ctx, now)
	if err != nil {
		return nil, err
	}
	merged, unsettled, err := r.merge(ctx, sides)
	if err != nil {
		return nil, err
	}
	if ledger.HasConflict(merged.text) {
		unsettled = append(unsettled, "both sides changed the same prose in "+p.Ledger+", so git's markers stay there")
	}
	writes := []write{{r.text, merged.text}}
	if merged.evidence != nil {
		writes = append(writes, write{r.evidence, withEndingsOf(now.evidence, merged.evidence)})
	}
	if err := replaceInOrder(writes); err != nil || len(unsettled) > 0 {
		return unsettled, err
	}
	for _, w := range writes {
		if _, err := git.Output(ctx, filepath.Dir(w.path), "add", "--", ":(literal)"+filepath.Base(w.path)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// resolver merges the two files as a pair.
type resolver struct {
	plan           *plan.Plan
	text, evidence string // their paths
	sources        func(plan.Unit) []string
}

// sides gives the files as the common ancestor, our side and their side have them.
func (r resolver) sides(ctx context.Context, now contents) (sides [3]contents, err error) {
	text, textErr := versionsOf(ctx, r.text, now.text)
	evidence, evidenceErr := versionsOf(ctx, r.evidence, now.evidence)
	switch err := cmp.Or(textErr, evidenceErr); {
	case err != nil:
		return sides, err
	case !text.unmerged && !evidence.unmerged:
		return sides, ErrNoConflict
	case !text.open && !evidence.open:
		return sides, fmt.Errorf("%w that has not been edited since. `git add` keeps the edits, and `git checkout --merge` brings the conflict back", ErrNoConflict)
	}
	for i := range sides {
		sides[i] = contents{text.of[i], evidence.of[i]}
	}
	return sides, nil
}

func (r resolver) merge(ctx context.Context, sides [3]contents) (merged contents, unsettled []string, err error) {
	var books [3]*ledger.Book
	for i, side := range []string{"the common ancestor", "our side", "their side"} {
		// Of several ancestors git makes one, and leaves their conflicts in it.
		if i == 0 && (ledger.HasConflict(sides[i].text) || ledger.HasConflict(sides[i].evidence)) {
			continue
		}
		if books[i], err = ledger.Open(r.plan, sides[i].text, sides[i].evidence); err != nil {
			return merged, nil, fmt.Errorf("in %s: %v", side, err) //nolint:errorlint // its line is not one of the file on disk
		}
	}
	merge := ledger.Merge{Base: books[0], Ours: books[1], Theirs: books[2], Sources: r.sources}
	unsettled = merge.Resolve()
	merged.text, err = mergeProse(ctx, merge)
	merged.evidence = merge.Ours.EvidenceFile()
	return merged, unsettled, err
}

func mergeProse(ctx context.Context, merge ledger.Merge) ([]byte, error) {
	dir, err := os.MkdirTemp("", "confrun-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	base, ours, theirs := merge.Texts()
	for name, text := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return nil, err
		}
	}
	_, failure := git.Output(ctx, dir, "merge-file", "--quiet", "ours", "base", "theirs")
	text, err := os.ReadFile(filepath.Join(dir, "ours"))
	if failure != nil && !ledger.HasConflict(text) { // its exit code also counts the conflicts
		return nil, fmt.Errorf("git cannot merge the ledger's prose: %w", failure)
	}
	return text, err
}
