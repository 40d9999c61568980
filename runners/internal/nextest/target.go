package nextest

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// chooseTargetFolder reads the workspace, and reports whether its target folder may be another checkout's too. Cargo gives
// the binaries of all checkouts the same names there, so a copy, whose code is altered, gets a folder of its own.
func (b *built) chooseTargetFolder(ctx context.Context, log *os.File) (isShared bool, err error) {
	documents, err := b.cargo(ctx, log, slices.Concat(askWorkspace, b.args.metadata)...)
	if err != nil {
		return false, err
	}
	if b.workspace, err = readWorkspace(documents); err != nil {
		return false, err
	}
	folders := []string{b.workspace.Target, cmp.Or(b.workspace.Build, b.workspace.Target)}
	if _, given := cutTargetFlag(b.args.build); given != "" {
		folders = append(folders, files.Resolve(driverkit.Dir(b.suite), given))
	}
	tree := driverkit.TreeOf(b.suite)
	isShared = slices.ContainsFunc(folders, func(folder string) bool { return !tree.Holds(files.Real(folder)) })
	if !isShared || tree.InGit {
		return isShared, nil
	}
	own := filepath.Join(b.suite.Cache, "target")
	b.targetEnv = []string{"CARGO_TARGET_DIR=" + own, "CARGO_BUILD_BUILD_DIR=" + own}
	b.args.build, _ = cutTargetFlag(b.args.build)
	b.args.compiling, _ = cutTargetFlag(b.args.compiling)
	return false, nil
}

func cutTargetFlag(args []string) (others []string, folder string) {
	for i := 0; i < len(args); i++ {
		if value, joined := strings.CutPrefix(args[i], "--target-dir="); joined {
			folder = value
		} else if args[i] == "--target-dir" && i+1 < len(args) {
			i++
			folder = args[i]
		} else {
			others = append(others, args[i])
		}
	}
	return others, folder
}

// sharedOutputs holds when each program in a shared target folder was written.
type sharedOutputs map[string]time.Time

func noteOutputs(artifacts []artifact) sharedOutputs {
	noted := sharedOutputs{}
	for _, made := range artifacts {
		if made.Executable != "" {
			noted[made.Executable] = writtenAt(made.Executable)
		}
	}
	return noted
}

// replaced gives a Report's OtherCode.
func (s sharedOutputs) replaced() string {
	for _, path := range slices.Sorted(maps.Keys(s)) {
		if !writtenAt(path).Equal(s[path]) {
			return "another build replaced " + path + " during the run: run again, or give this checkout a CARGO_TARGET_DIR of its own"
		}
	}
	return ""
}

func writtenAt(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
