package compose

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/plan"
)

// keptPatience is how long a kept stack has to show that it is still ready.
const keptPatience = 10 * time.Second

// reuse takes over a kept copy with the same definition, if revive finds it whole. It removes the
// copies that fail either test. Otherwise it leaves the definition in the stack's own record.
func (s *Stack) reuse(ctx context.Context, define func() string, revive func(ctx context.Context, kept *record) error) (reused bool, err error) {
	records, _ := s.host.records()
	records = slices.DeleteFunc(records, func(r *record) bool { return !r.Kept || r.Stack != s.spec.Name })
	if len(records) == 0 && !s.host.options.Keep {
		return false, nil
	}
	s.record.Definition = define()
	for _, kept := range records {
		if claimed, _ := s.host.claim(ctx, kept, nil); !claimed {
			continue
		}
		why := "its definition has changed"
		if kept.Kept && kept.Definition == s.record.Definition && !s.spec.Fresh {
			reviveCtx, cancel := context.WithTimeout(ctx, keptPatience)
			err := revive(reviveCtx, kept)
			cancel()
			if ctx.Err() != nil {
				kept.turn.End()
				return false, ctx.Err()
			}
			if err == nil {
				s.record.discardFiles()
				s.record, kept.Kept = kept, false // from now on, a kill leaves it to the next Sweep
				s.notify("reusing the kept stack")
				return true, kept.save()
			}
			why, _, _ = strings.Cut(err.Error(), "\n")
		}
		s.notify("replacing the kept stack: %s", why)
		if _, err := s.host.remove(ctx, kept); err != nil {
			return false, err
		}
	}
	return false, nil
}

// stillReady asks each check once.
func (s *Stack) stillReady(ctx context.Context) error {
	if trouble := s.broker.trouble(ctx); trouble != "" {
		return errors.New(trouble)
	}
	for _, one := range s.checks {
		if one.kind == "log" { // the same process wrote the line, which may have been rotated away
			continue
		}
		if err := one.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", one.name, err)
		}
	}
	return nil
}

// makeWay removes this project's idle stacks that hold any of the things.
func (s *Stack) makeWay(ctx context.Context, things []string) error {
	records, _ := s.host.records()
	for _, other := range records {
		wanted := slices.IndexFunc(other.Holds, func(thing string) bool { return slices.Contains(things, thing) })
		if wanted >= 0 && other.Name != s.record.Name {
			if err := s.evict(ctx, other, other.Holds[wanted]); err != nil {
				return err
			}
		}
	}
	s.record.Holds = append(s.record.Holds, things...)
	return nil
}

func (s *Stack) evict(ctx context.Context, other *record, thing string) error {
	if claimed, err := s.host.claim(ctx, other, s.waiting); !claimed {
		return err
	}
	found, err := s.host.remove(ctx, other)
	if found {
		s.notify("removed the idle stack %s, which held %s", other.Stack, thing)
	}
	return err
}

// definition hashes what made a copy what it is: some settings, and the content of files and folders.
func (s *Stack) definition(settings any, paths []string) hash.Hash {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q %q\n", settings, s.spec.Jobs, s.spec.AfterStart, s.spec.Env)
	for _, name := range slices.Sorted(maps.Keys(s.spec.Env)) {
		fmt.Fprintf(sum, "%q\n", forAnyCopy(s.spec.Env[name]))
	}
	for _, step := range s.spec.AfterStart {
		for _, word := range step.Run {
			fmt.Fprintf(sum, "%q\n", forAnyCopy(word))
		}
	}
	for _, path := range slices.Concat(paths, commandFiles(s.host.options.Root, s.spec)) {
		fmt.Fprintf(sum, "%q\n", path)
		s.hashContent(sum, path)
	}
	return sum
}

// forAnyCopy fills in a template's variables, and none of what differs from copy to copy.
func forAnyCopy(template string) string {
	neutral := addressPlaceholders(func(string, int) (string, int, error) { return "", 0, nil })
	neutral["scratch"], neutral["env"], neutral["container"] = "{{scratch}}", os.Getenv, func(string) string { return "" }
	text, _ := plan.Expand(template, neutral)
	return text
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
