package ledgerfile

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
)

// versions is a file as the common ancestor, our side and their side have it.
type versions struct {
	of       [3][]byte
	unmerged bool // in git's index
	open     bool // and nobody has merged it since
}

// versionsOf reads git's index. A file that git or a person has merged stands for all three.
func versionsOf(ctx context.Context, path string, now []byte) (versions, error) {
	merged := versions{of: [3][]byte{now, now, now}}
	if merged.unmerged = len(git.Files(ctx, filepath.Dir(path), "--unmerged", "--", ":(literal)"+filepath.Base(path))) > 0; !merged.unmerged {
		if ledger.HasConflict(now) {
			return merged, fmt.Errorf("git no longer has both sides of %s; `git checkout --merge` on it brings them back, until the merge is committed", files.Nearby(path))
		}
		return merged, nil
	}
	stages := [3][]byte{git.Stored(ctx, ":1", path), git.Stored(ctx, ":2", path), git.Stored(ctx, ":3", path)} // no :1 where both sides added it
	switch {
	case stages[1] == nil || stages[2] == nil:
		return merged, fmt.Errorf("one side deleted %s, and the other changed it; keep it with `git add`, or drop it with `git rm`", files.Nearby(path))
	case now == nil || ledger.HasMarkers(now) || slices.ContainsFunc(stages[1:], func(side []byte) bool { return bytes.Equal(side, now) }):
		// Where git is told not to merge a file, it leaves one side's and no markers.
		return versions{of: stages, unmerged: true, open: true}, nil
	}
	return merged, nil
}
