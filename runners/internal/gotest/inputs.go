package gotest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"
	"golang.org/x/mod/modfile"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// listed is what `go list` says of a package.
type listed struct {
	Dir, ImportPath                                      string
	Standard, DepOnly                                    bool
	Module                                               *module
	Imports                                              []string
	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns []string
	Error                                                *struct{ Err string }
}

type module struct {
	Path, Version, Dir string
	Main               bool
	Replace            *module
}

// isLocal tells a module that is edited here, or vendored, from one in the module cache.
func (m *module) isLocal() bool {
	return m == nil || m.Main || m.Dir == "" || m.Replace != nil && m.Replace.Version == ""
}

// closure gathers what several go commands build from.
type closure struct {
	driverkit.Found
	uses map[string]bool // the paths of modules
	main map[string]bool // the folders of main modules
	// whole says that a main module's go.mod alone does not settle the versions.
	whole bool
}

// findInputs marks all Go code and all modules' requirements as unused, and then takes back what the tests import.
func findInputs(ctx context.Context, s driver.Suite) ([]runnerinfo.Input, error) {
	var o options
	if err := o.addArgs(s.Transport); err != nil {
		return nil, err
	}
	c := &closure{Found: driverkit.Found{Root: s.Root}, uses: map[string]bool{}, main: map[string]bool{}}
	patterns := driverkit.Packages(s.Transport, "./...")
	tested, err := c.add(ctx, driverkit.Dir(s), append(o.listFlags(), "-test"), patterns)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns { // a package may join a wildcard
		if before, _, wild := strings.Cut(pattern, "..."); wild && strings.HasPrefix(before, ".") {
			c.Add(runnerinfo.Input{Path: filepath.Join(driverkit.Dir(s), filepath.Dir(before)), Glob: "**/*_test.go"})
		} else if wild || pattern == "all" || pattern == "work" {
			for dir := range c.main {
				c.Add(runnerinfo.Input{Path: dir, Glob: "**/*_test.go"})
			}
		}
	}
	for _, program := range programsOf(s) {
		if _, err := c.add(ctx, program.dir, program.flags, program.packages); err != nil {
			return nil, err
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(c.main)) {
		uses := slices.Sorted(maps.Keys(c.uses))
		if c.whole {
			uses = nil
		}
		c.Add(runnerinfo.Input{Path: filepath.Join(dir, "go.mod"), Uses: uses})
		c.Add(runnerinfo.Input{Path: filepath.Join(dir, "go.sum"), Uses: uses})
	}
	if startsPrograms(tested) { // which may be built from any code, and read any file
		c.AddIn(c.Top(), ".")
		return c.Inputs, nil
	}
	all := driverkit.Found{Root: s.Root}
	all.Add(runnerinfo.Input{Path: c.Top(), Glob: "**/{*.go,go.mod,go.sum}", Except: []string{"**/testdata/**"}, Unused: true})
	return append(all.Inputs, c.Inputs...), nil
}

// startsPrograms reports whether the repository's own packages import os/exec, or a library that does.
func startsPrograms(packages []listed) bool {
	starters := map[string]bool{"os/exec": true}
	for _, pkg := range packages {
		if !pkg.Standard && slices.Contains(pkg.Imports, "os/exec") {
			starters[pkg.ImportPath] = true
		}
	}
	return slices.ContainsFunc(packages, func(pkg listed) bool {
		return !pkg.Standard && pkg.Module.isLocal() && slices.ContainsFunc(pkg.Imports, func(path string) bool { return starters[path] })
	})
}

// add asks for both systems that confrun runs on, with cgo and without, so that a result from one machine is fresh on another.
func (c *closure) add(ctx context.Context, dir string, flags, patterns []string) (packages []listed, err error) {
	type platform struct{ os, arch, cgo string }
	platforms := []platform{{"linux", "amd64", "1"}, {"darwin", "arm64", "1"}, {"linux", "amd64", "0"}}
	if slices.Contains(flags, "-msan") || slices.Contains(flags, "-asan") {
		platforms = nil // only Linux has them
	}
	if own := (platform{runtime.GOOS, runtime.GOARCH, "1"}); !slices.Contains(platforms, own) {
		platforms = append(platforms, own)
	}
	const fields = "-json=Dir,ImportPath,Standard,DepOnly,Module,Error,Imports,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns"
	answers, errs := make([][]byte, len(platforms)), make([]error, len(platforms))
	iter.ForEachIdx(platforms, func(i int, on *platform) {
		argv := append([]string{"go", "list", "-e", "-deps", "-buildvcs=false", fields}, flags...)
		if on.cgo == "0" {
			argv = append(argv, "-race=false") // which needs cgo
		}
		answers[i], errs[i] = driverkit.Ask(ctx, dir, []string{"GOOS=" + on.os, "GOARCH=" + on.arch, "CGO_ENABLED=" + on.cgo}, slices.Concat(argv, []string{"--"}, patterns)...)
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for stream := json.NewDecoder(bytes.NewReader(slices.Concat(answers...))); stream.More(); {
		var pkg listed
		if err := stream.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("the answer of go list cannot be read: %w", err)
		}
		if _, absent := os.Stat(pkg.Dir); absent != nil && pkg.Error != nil {
			return nil, fmt.Errorf("%w: %s", driver.ErrInputsUnknown, pkg.Error.Err)
		}
		packages = append(packages, pkg)
		if key := fmt.Sprint(pkg.Dir, pkg.DepOnly, pkg.embedded()); !pkg.Standard && !seen[key] {
			seen[key] = true
			c.addPackage(pkg)
		}
	}
	return packages, c.addWorkspace(dir)
}

func (pkg listed) embedded() []string {
	if pkg.DepOnly {
		return pkg.EmbedPatterns
	}
	return slices.Concat(pkg.EmbedPatterns, pkg.TestEmbedPatterns, pkg.XTestEmbedPatterns)
}

func (c *closure) addPackage(pkg listed) {
	for m := pkg.Module; m != nil; m = m.Replace {
		c.uses[m.Path] = true
	}
	if !pkg.Module.isLocal() {
		return
	}
	code := runnerinfo.Input{Path: pkg.Dir, Glob: "*.go"}
	if _, inRepository := files.Within(files.Real(c.Top()), files.Real(pkg.Dir)); !inRepository { // where nothing else is a source
		code.Glob = ""
	}
	if pkg.DepOnly {
		code.Except = []string{"*_test.go"}
	}
	c.Add(code)
	for _, pattern := range pkg.embedded() {
		c.Add(runnerinfo.Input{Path: pkg.Dir, Glob: strings.TrimPrefix(pattern, "all:")})
		c.Add(runnerinfo.Input{Path: pkg.Dir, Glob: strings.TrimPrefix(pattern, "all:") + "/**"})
	}
	if pkg.Module == nil || pkg.Module.Dir == "" {
		return
	}
	// A go.mod on the way up would take the package out of its module.
	for dir := pkg.Dir; len(dir) > len(pkg.Module.Dir); dir = filepath.Dir(dir) {
		c.AddIn(dir, "go.mod")
	}
	if !pkg.Module.Main {
		c.AddIn(pkg.Module.Dir, "go.mod")
	} else {
		c.main[pkg.Module.Dir] = true
	}
}

// addWorkspace takes every member's go.mod, since any of them can raise a version for all.
func (c *closure) addWorkspace(dir string) error {
	path := workspaceOf(dir)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil //nolint:nilerr // there is no workspace
	}
	workspace, err := modfile.ParseWork(path, content, nil)
	if err != nil {
		return err
	}
	c.whole = true
	c.AddIn(filepath.Dir(path), filepath.Base(path))
	for _, member := range workspace.Use {
		c.AddIn(files.Resolve(filepath.Dir(path), member.Path), "go.mod")
	}
	return nil
}

func workspaceOf(dir string) string {
	above, _ := files.FindAbove(dir, "go.work")
	return cmp.Or(os.Getenv("GOWORK"), filepath.Join(above, "go.work"))
}

// setting covers a go.work that git ignores, as many are.
func setting(s driver.Suite) string {
	config, _ := os.UserConfigDir()
	workspace, _ := os.ReadFile(workspaceOf(driverkit.Dir(s)))
	defaults, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	return fmt.Sprint(os.Getenv("GOFLAGS"), os.Getenv("GOWORK"), string(workspace), string(defaults), programsOf(s))
}
