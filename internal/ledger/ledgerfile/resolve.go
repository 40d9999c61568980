package ledgerfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// ErrNoConflict says that there is nothing to resolve.
var ErrNoConflict = errors.New("git has left no conflict in them")

// Resolve settles git's conflicts in the ledger and its evidence, and says what it left to a person. If that is
// nothing, it marks both files as resolved.
func Resolve(ctx context.Context, p *plan.Plan, sources func(plan.Unit) []string, newest ledger.Newest) (unsettled []string, err error) {
	unlock, err := lock(ctx, folderOf(p), exclusive)
	if err != nil {
		return nil, err
	}
	defer unlock()
	now, err := load(p)
	if err != nil {
		return nil, err
	}
	r := resolver{plan: p, text: resolve(p.Path(p.Ledger)), evidence: resolve(p.Path(p.Evidence)), rules: ledger.Merge{Sources: sources, Newest: newest}}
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
	if err := replaceInOrder(writes); err != nil || unsettled != nil {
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
	text, evidence string       // their paths
	rules          ledger.Merge // without its books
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
	// Of several ancestors git makes one, line by line, and leaves their conflicts in it.
	if bases := mergeBases(ctx, filepath.Dir(r.text), "HEAD", "MERGE_HEAD"); len(bases) > 1 {
		ancestor, err := r.ancestor(ctx, bases)
		if err != nil {
			return sides, err
		}
		if text.open && ancestor.text != nil {
			text.of[0] = ancestor.text
		}
		if evidence.open && ancestor.evidence != nil {
			evidence.of[0] = ancestor.evidence
		}
	}
	for i := range sides {
		sides[i] = contents{text.of[i], evidence.of[i]}
	}
	if ledger.HasConflict(sides[0].text) || ledger.HasConflict(sides[0].evidence) {
		return sides, errors.New("the common ancestor holds conflict markers. If these branches have merged each other, merge them without --squash")
	}
	return sides, nil
}

// ancestor merges commits as git does its merge bases, but cell by cell. A cell on which they clash is Unknown.
func (r resolver) ancestor(ctx context.Context, commits []string) (merged contents, err error) {
	for i, commit := range commits {
		next := contents{git.Stored(ctx, commit, r.text), git.Stored(ctx, commit, r.evidence)}
		if merged.text == nil {
			merged = next
		} else if next.text != nil {
			base, err := r.ancestor(ctx, mergeBases(ctx, filepath.Dir(r.text), commit, commits[:i]...))
			if err != nil {
				return merged, err
			}
			if merged, _, err = r.merge(ctx, [3]contents{base, merged, next}, "--union"); err != nil {
				return merged, fmt.Errorf("cannot merge the common ancestors: %w", err)
			}
		}
	}
	return merged, nil
}

// merge passes its flags to `git merge-file`, for the prose.
func (r resolver) merge(ctx context.Context, sides [3]contents, flags ...string) (merged contents, unsettled []string, err error) {
	var books [3]*ledger.Book
	for i, side := range []string{"the common ancestor", "our side", "their side"} {
		if books[i], err = ledger.Open(r.plan, sides[i].text, sides[i].evidence); err != nil {
			return merged, nil, fmt.Errorf("in %s: %v", side, err) //nolint:errorlint // its line is not one of the file on disk
		}
	}
	merge := r.rules
	merge.Base, merge.Ours, merge.Theirs = books[0], books[1], books[2]
	unsettled = merge.Resolve()
	merged.text, err = mergeProse(ctx, merge, flags)
	merged.evidence = merge.Ours.EvidenceFile()
	return merged, unsettled, err
}

func mergeProse(ctx context.Context, merge ledger.Merge, flags []string) ([]byte, error) {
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
	_, failure := git.Output(ctx, dir, slices.Concat([]string{"merge-file", "--quiet"}, flags, []string{"ours", "base", "theirs"})...)
	text, err := os.ReadFile(filepath.Join(dir, "ours"))
	if failure != nil && !ledger.HasConflict(text) { // its exit code also counts the conflicts
		return nil, fmt.Errorf("git cannot merge the ledger's prose: %w", failure)
	}
	return text, err
}
