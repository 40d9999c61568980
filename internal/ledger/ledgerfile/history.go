package ledgerfile

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// AdoptedBefore says why git's history rules out adopting the ledger, or gives "" if it does not.
func AdoptedBefore(ctx context.Context, p *plan.Plan) (string, error) {
	path := resolve(p.Path(p.Evidence))
	folder := filepath.Dir(path)
	if !inRepository(folder) {
		return "", nil
	}
	commit, err := history(ctx, folder, "log", "--all", "--full-history", "-1", "--format=%h", "--", ":(literal)"+filepath.Base(path))
	if err != nil {
		return "", err
	}
	if commit != "" {
		return fmt.Sprintf("%s is in git history (commit %s), and a ledger is adopted only once; restore it from there", p.Evidence, commit), nil
	}
	if earlier, err := underAnotherName(ctx, p, folder); earlier != "" || err != nil {
		return earlier, err
	}
	shallow, err := history(ctx, folder, "rev-parse", "--is-shallow-repository")
	if shallow == "true" {
		return "this is a shallow clone, whose history cannot show that the ledger was never adopted; run `git fetch --unshallow`", nil
	}
	return "", err
}

// underAnotherName looks for a lost evidence file of the same rows, or renaming the ledger would allow a second adoption.
func underAnotherName(ctx context.Context, p *plan.Plan, folder string) (string, error) {
	top, err := history(ctx, folder, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	added, err := history(ctx, top, "log", "--all", "--no-renames", "--diff-filter=A", "--name-only", "-z", "--format=%x00%h", "--", "*"+plan.EvidenceSuffix)
	if err != nil {
		return "", err
	}
	var commit string
	for field := range strings.SplitSeq(added, "\x00") {
		name := strings.TrimPrefix(field, "\n")
		if !strings.HasSuffix(name, plan.EvidenceSuffix) {
			commit = cmp.Or(name, commit)
			continue
		}
		path := filepath.Join(top, name)
		near := filepath.Dir(path) == folder || strings.HasPrefix(path, resolve(p.Root)+string(filepath.Separator))
		if _, err := os.Stat(path); err == nil || !near {
			continue // it belongs to another config
		}
		evidence, err := history(ctx, top, "show", commit+":"+name)
		if err != nil {
			return "", err
		}
		if ledger.HasClaimsFor(p, []byte(evidence)) {
			return fmt.Sprintf("%s, evidence for these rows, is in git history (commit %s), and a ledger is adopted only once; restore it as %s",
				name, commit, p.Evidence), nil
		}
	}
	return "", nil
}

// inRepository does not ask git, whose failure to answer must not pass for "no history".
func inRepository(folder string) bool {
	if _, err := os.Stat(folder); err != nil {
		return false
	}
	_, found := files.FindAbove(folder, ".git")
	return found
}

func history(ctx context.Context, folder string, args ...string) (string, error) {
	out, err := git.Output(ctx, folder, args...)
	if err != nil {
		return "", fmt.Errorf("cannot read git history: %w", err)
	}
	return strings.TrimSpace(out), nil
}
