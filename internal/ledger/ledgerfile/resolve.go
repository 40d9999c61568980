package ledgerfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/files"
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
	if !ledger.HasConflict(now.text) && !ledger.HasConflict(now.evidence) {
		return nil, ErrNoConflict
	}
	paths := []string{resolve(p.Path(p.Ledger)), resolve(p.Path(p.Evidence))}
	texts, textErr := versions(ctx, paths[0], now.text)
	evidence, evidenceErr := versions(ctx, paths[1], now.evidence)
	if err := cmp.Or(textErr, evidenceErr); err != nil {
		return nil, err
	}
	var books [3]*ledger.Book
	for i, side := range []string{"the common ancestor", "our side", "their side"} {
		if books[i], err = ledger.Open(p, texts[i], evidence[i]); err != nil {
			return nil, fmt.Errorf("in %s: %v", side, err) //nolint:errorlint // its line is not one of the file on disk
		}
	}
	merge := ledger.Merge{Base: books[0], Ours: books[1], Theirs: books[2], Sources: sources}
	unsettled = merge.Resolve()
	text, err := mergeProse(ctx, merge)
	if err != nil {
		return nil, err
	}
	if ledger.HasConflict(text) {
		unsettled = append(unsettled, "both sides changed the same prose in "+p.Ledger+", so git's markers stay there")
	}
	writes := []write{{paths[0], text}}
	if merged := merge.Ours.EvidenceFile(); merged != nil {
		writes = append(writes, write{paths[1], withEndingsOf(now.evidence, merged)})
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

// versions gives the common ancestor's, ours and theirs. A file that git or a person has merged stands for all three.
func versions(ctx context.Context, path string, now []byte) (three [3][]byte, err error) {
	if !ledger.HasConflict(now) {
		return [3][]byte{now, now, now}, nil
	}
	for i := range three {
		// --filters gives the line endings of a checkout.
		content, err := exec.CommandContext(ctx, "git", "-C", filepath.Dir(path), "cat-file", "--filters", fmt.Sprintf(":%d:./%s", i+1, filepath.Base(path))).Output()
		if err == nil {
			three[i] = content
		} else if i > 0 { // there is no ancestor where both sides added the file
			return three, fmt.Errorf("git no longer has both sides of %s; `git checkout --merge` on it brings them back, until the merge is committed", files.Nearby(path))
		}
	}
	return three, nil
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
