package ledgerfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/confrun/confrun/plan"
)

const lockPoll = 5 * time.Millisecond

var (
	shared    = (*flock.Flock).TryRLockContext
	exclusive = (*flock.Flock).TryLockContext
)

// lock takes a lock on a file or folder that exists. The system frees it if confrun is killed.
func lock(ctx context.Context, path string, take func(*flock.Flock, context.Context, time.Duration) (bool, error)) (unlock func(), err error) {
	l := flock.New(path, flock.SetFlag(os.O_RDONLY))
	if _, err := take(l, ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = l.Unlock() }, nil
}

// folderOf gives what is locked for a ledger. The file itself is replaced by each change, and a lock
// file would be litter, and could not be made in a read-only checkout.
func folderOf(p *plan.Plan) string { return filepath.Dir(resolve(p.Path(p.Ledger))) }

// resolve follows symbolic links to the file that they name, which need not exist yet.
func resolve(path string) string {
	for range 40 {
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(folder, filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}
