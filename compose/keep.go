package compose

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/state"
)

// adoptTimeout is how long a kept stack has to show that it is still ready.
const adoptTimeout = 10 * time.Second

// reuse takes over a kept copy that has the same definition and is still ready. It removes the copies that
// fail either test.
func (s *Stack) reuse(ctx context.Context, broker kind.Owned) (reused bool, err error) {
	store, own := s.host.store, s.copy.Record
	records, _ := store.Records()
	records = slices.DeleteFunc(records, func(r *state.Record) bool { return !r.Kept || r.Stack != own.Stack })
	if len(records) == 0 && !s.host.options.Keep {
		return false, nil
	}
	own.Definition = s.definition(ctx, broker)
	for _, kept := range records {
		if claimed, _ := store.Claim(ctx, kept, nil); !claimed {
			continue
		}
		err := errors.New("its definition has changed")
		if kept.Kept && kept.Definition == own.Definition && !s.copy.Spec.Fresh {
			s.copy.Record = kept
			if err = s.adopt(ctx, broker); err == nil && ctx.Err() == nil {
				own.Delete()
				kept.Kept = false // so that the next Sweep removes it if this run is killed
				s.notify("reusing the kept stack")
				return true, kept.Save()
			}
			if s.copy.Record = own; ctx.Err() != nil {
				kept.Lock.Release()
				return false, ctx.Err()
			}
		}
		why, _, _ := strings.Cut(err.Error(), "\n")
		s.notify("replacing the kept stack: %s", why)
		if _, err := store.Remove(ctx, kept); err != nil {
			return false, err
		}
	}
	return false, nil
}

// adopt takes over the copy on record, and runs each check once.
func (s *Stack) adopt(ctx context.Context, broker kind.Owned) error {
	ctx, cancel := context.WithTimeout(ctx, adoptTimeout)
	defer cancel()
	if err := broker.Adopt(ctx); err != nil {
		return err
	}
	if err := cmp.Or(s.makeChecks(), s.broker.Stopped(ctx)); err != nil {
		return err
	}
	for _, g := range s.guesses {
		_ = g.try(ctx) // a guess fails no start
	}
	for _, check := range slices.Concat(splitHealthchecks(s.checks)) {
		if check.Kind == "log" { // the same process wrote the line, which may have been rotated away
			continue
		}
		if err := check.Run(ctx); err != nil {
			return fmt.Errorf("%s: %w", check.Name, err)
		}
	}
	return nil
}

// definition hashes what made a copy what it is: some settings, and the content of files and folders.
func (s *Stack) definition(ctx context.Context, broker kind.Owned) string {
	spec, sum := s.copy.Spec, sha256.New()
	settings, paths := broker.Definition(ctx)
	fmt.Fprintf(sum, "%q %q %q %q\n", settings, spec.Jobs, spec.AfterStart, spec.Env)
	fmt.Fprintf(sum, "%q\n", kind.ForAnyCopy(slices.Sorted(maps.Values(spec.Env))))
	for _, step := range spec.AfterStart {
		fmt.Fprintf(sum, "%q\n", kind.ForAnyCopy(step.Run))
	}
	for i, path := range slices.Concat(paths, commandFiles(s.host.options.Root, spec)) {
		fmt.Fprintln(sum, i) // not the path, since each copy has a scratch folder of its own
		s.hashContent(sum, path)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (s *Stack) hashContent(sum io.Writer, root string) {
	root, _ = filepath.EvalSymlinks(root)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == filepath.Base(s.host.options.StateDir)) {
			return fs.SkipDir
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			fmt.Fprintf(sum, "%q %v %d\n", strings.TrimPrefix(path, root), info.Mode(), info.Size())
			if file, err := os.Open(path); err == nil {
				_, _ = io.Copy(sum, file)
				file.Close()
			}
		}
		return nil
	})
}
