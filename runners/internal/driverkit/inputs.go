package driverkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/runners/internal/driver"
)

// Ask runs a command that only answers a question, and gives what it printed.
func Ask(ctx context.Context, dir string, env []string, argv ...string) ([]byte, error) {
	program, err := proc.LookPath(argv[0], dir, env)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, program, argv[1:]...)
	command.Dir = dir
	command.Env = append(command.Environ(), env...)
	answer, err := command.Output()
	if _, ran := errors.AsType[*exec.ExitError](err); ran { // as its build would, which then says why
		return nil, fmt.Errorf("%w: %w", driver.ErrInputsUnknown, err)
	}
	return answer, err
}

// Found gathers a suite's inputs, whose paths it takes as absolute ones.
type Found struct {
	Root   string
	Inputs []runnerinfo.Input
}

// Add adds an input under its real path, which is the one that git lists, and each link on the way to it.
func (f *Found) Add(input runnerinfo.Input) {
	for way := input.Path; way != f.Root && way != filepath.Dir(way); way = filepath.Dir(way) {
		if name, inside := files.Within(f.Root, way); inside {
			if _, err := os.Readlink(way); err == nil {
				f.Inputs = append(f.Inputs, runnerinfo.Input{Path: name})
			}
		}
	}
	input.Path, _ = files.Within(files.Real(f.Root), files.Real(input.Path))
	f.Inputs = append(f.Inputs, input)
}

// AddIn adds files or folders of one folder, whether or not they exist.
func (f *Found) AddIn(dir string, names ...string) {
	for _, name := range names {
		f.Add(runnerinfo.Input{Path: filepath.Join(dir, name)})
	}
}

// Top gives the top of the repository, or outside git the root.
func (f *Found) Top() string {
	top, _ := files.FindAbove(f.Root, ".git")
	return cmp.Or(top, f.Root)
}

// SortModules marks the code in each module's folder as needed or as unused. A folder belongs to the innermost module.
// code lists the extensions of its files, as in "java,kt".
func (f *Found) SortModules(needed, all []string, code string) {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(all, needed)))) {
		input := runnerinfo.Input{Path: dir, Glob: "**/*.{" + code + "}", Unused: !slices.Contains(needed, dir)}
		for _, other := range all {
			if name, inside := files.Within(dir, other); inside && other != dir {
				input.Except = append(input.Except, name+"/**")
			}
		}
		holdsNeeded := slices.ContainsFunc(needed, func(other string) bool { _, inside := files.Within(dir, other); return inside })
		switch _, inRepository := files.Within(f.Top(), dir); {
		case input.Unused && (holdsNeeded || !inRepository): // what lies around the modules configures them
			continue
		case !inRepository:
			input.Glob = ""
		}
		f.Add(input)
	}
}

// Above gives dir and each folder above it, as far as the top of the repository.
func Above(dir string) (folders []string) {
	top, _ := files.FindAbove(dir, ".git")
	for ; dir != top && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return append(folders, dir)
}

// Reach gives the modules that the first ones lead to, those included, in sorted order.
func Reach(first []string, next func(module string) []string) []string {
	reached := slices.Compact(slices.Sorted(slices.Values(first)))
	for i := 0; i < len(reached); i++ {
		for _, module := range next(reached[i]) {
			if !slices.Contains(reached, module) {
				reached = append(reached, module)
			}
		}
	}
	slices.Sort(reached)
	return reached
}
