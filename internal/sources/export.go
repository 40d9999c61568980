package sources

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/git"
)

// mergeBase gives the commit at which the checkout in dir parted from ref.
func mergeBase(ctx context.Context, dir, ref string) (string, error) {
	switch shallow, err := git.Output(ctx, dir, "rev-parse", "--is-shallow-repository"); {
	case err != nil:
		return "", fmt.Errorf("it needs a git repository: %w", err)
	case shallow == "true":
		return "", errors.New("this is a shallow clone, which cannot tell what has changed; run `git fetch --unshallow`, or check out with `fetch-depth: 0`")
	}
	commit, err := git.Output(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("git knows no commit %q; check the name, or `git fetch` it", ref)
	}
	base, err := git.Output(ctx, dir, "merge-base", "HEAD", commit)
	if err != nil {
		return "", fmt.Errorf("HEAD shares no history with %q; name the branch that this one started from", ref)
	}
	return base, nil
}

// plainCheckout has git write all of a commit, as it would on any machine.
var plainCheckout = strings.Fields("-c core.sparseCheckout=false -c core.splitIndex=false -c core.autocrlf=false -c core.eol=lf")

// export writes a commit's files, and those of its submodules, into a new folder. The repository does not change.
func export(ctx context.Context, top, commit, dir string) error {
	index := []string{"GIT_INDEX_FILE=" + dir + ".index"}
	defer os.Remove(dir + ".index")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, args := range [][]string{{"read-tree", commit}, {"checkout-index", "--all", "--prefix=" + dir + string(filepath.Separator)}} {
		if _, err := git.OutputWith(ctx, top, index, slices.Concat(plainCheckout, args)...); err != nil {
			return err
		}
	}
	entries, err := git.OutputWith(ctx, top, index, "ls-files", "-z", "--stage")
	for entry := range strings.SplitSeq(entries, "\x00") {
		if link, isSubmodule := strings.CutPrefix(entry, "160000 "); isSubmodule {
			pinned, name, _ := strings.Cut(link, " 0\t")
			if _, absent := os.Stat(filepath.Join(top, name, ".git")); absent == nil {
				// Without that commit the folder stays empty, and so differs.
				_ = export(ctx, filepath.Join(top, name), pinned, filepath.Join(dir, name))
			}
		}
	}
	return err
}
