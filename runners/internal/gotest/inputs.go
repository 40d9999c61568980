package gotest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"
	"golang.org/x/mod/modfile"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/toolchain"
	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
)

// compiled matches each kind of file that the go command builds from, whatever its build constraints.
const compiled = "*.{go,s,S,sx,c,cc,cpp,cxx,h,hh,hpp,hxx,m,f,F,for,f90,swig,swigcxx,syso,pgo}"

// listed is what `go list` says of a package.
type listed struct {
	Dir                                                  string
	Standard, DepOnly                                    bool
	Module                                               *module
	CgoFiles, SFiles, TestGoFiles, XTestGoFiles          []string
	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns []string
	CgoCFLAGS, CgoCPPFLAGS, CgoCXXFLAGS, CgoLDFLAGS      []string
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
	tool.Found
	uses map[string]bool // the paths of modules
	main map[string]bool // the folders of main modules
	// whole says that a main module's go.mod alone does not settle the versions.
	whole bool
}

func findInputs(ctx context.Context, s suite.Suite, mentions []string) ([]toolchain.Input, error) {
	var o options
	if err := o.addArgs(s.Transport); err != nil {
		return nil, err
	}
	c := &closure{Found: tool.Found{Root: s.Root}, uses: map[string]bool{}, main: map[string]bool{}}
	patterns := tool.Packages(s.Transport, "./...")
	if err := c.add(ctx, tool.Dir(s), append(o.listFlags(), "-test"), patterns); err != nil {
		return nil, err
	}
	for _, pattern := range patterns { // a package may join a wildcard
		if before, _, wild := strings.Cut(pattern, "..."); wild && strings.HasPrefix(before, ".") {
			c.Add(toolchain.Input{Path: filepath.Join(tool.Dir(s), filepath.Dir(before)), Glob: "**/*_test.go"})
		} else if wild || pattern == "all" || pattern == "work" {
			for dir := range c.main {
				c.Add(toolchain.Input{Path: dir, Glob: "**/*_test.go"})
			}
		}
	}
	for _, program := range programsOf(s, mentions) {
		if err := c.add(ctx, program.dir, program.flags, program.packages); program.mentioned && errors.Is(err, suite.ErrInputsUnknown) {
			// No test can run it until these are mended.
			c.Add(toolchain.Input{Path: program.dir, Glob: compiled})
			c.AddAbove(program.dir, "go.mod", "go.sum")
		} else if err != nil {
			return nil, err
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(c.main)) {
		uses := slices.Sorted(maps.Keys(c.uses))
		if c.whole {
			uses = nil
		}
		c.Add(toolchain.Input{Path: filepath.Join(dir, "go.mod"), Uses: uses})
		c.Add(toolchain.Input{Path: filepath.Join(dir, "go.sum"), Uses: uses})
	}
	return c.Inputs, nil
}

// add asks for both systems that confrun runs on, with cgo and without, so that a result from one machine is fresh on another.
func (c *closure) add(ctx context.Context, dir string, flags, patterns []string) error {
	type platform struct{ os, arch, cgo string }
	platforms := []platform{{"linux", "amd64", "1"}, {"darwin", "arm64", "1"}, {"linux", "amd64", "0"}}
	if slices.Contains(flags, "-msan") || slices.Contains(flags, "-asan") {
		platforms = nil // only Linux has them
	}
	if own := (platform{runtime.GOOS, runtime.GOARCH, "1"}); !slices.Contains(platforms, own) {
		platforms = append(platforms, own)
	}
	const fields = "-json=Dir,Standard,DepOnly,Module,Error,CgoFiles,SFiles,TestGoFiles,XTestGoFiles,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns," +
		"CgoCFLAGS,CgoCPPFLAGS,CgoCXXFLAGS,CgoLDFLAGS"
	answers, errs := make([][]byte, len(platforms)), make([]error, len(platforms))
	iter.ForEachIdx(platforms, func(i int, on *platform) {
		argv := append([]string{"go", "list", "-e", "-deps", "-buildvcs=false", fields}, flags...)
		if on.cgo == "0" {
			argv = append(argv, "-race=false") // which needs cgo
		}
		answers[i], errs[i] = tool.Ask(ctx, dir, []string{"GOOS=" + on.os, "GOARCH=" + on.arch, "CGO_ENABLED=" + on.cgo}, slices.Concat(argv, []string{"--"}, patterns)...)
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	seen := map[string]bool{}
	for stream := json.NewDecoder(bytes.NewReader(slices.Concat(answers...))); stream.More(); {
		var pkg listed
		if err := stream.Decode(&pkg); err != nil {
			return fmt.Errorf("the answer of go list cannot be read: %w", err)
		}
		if _, absent := os.Stat(pkg.Dir); absent != nil && pkg.Error != nil {
			return fmt.Errorf("%w: %s", suite.ErrInputsUnknown, pkg.Error.Err)
		}
		if key := fmt.Sprint(pkg.Dir, pkg.DepOnly, pkg.CgoFiles, pkg.SFiles, pkg.TestGoFiles, pkg.XTestGoFiles, pkg.embedded(), pkg.cgoFlags()); !pkg.Standard && !seen[key] {
			seen[key] = true
			c.addPackage(pkg)
		}
	}
	c.AddAbove(dir, "go.work", "go.work.sum")
	return c.addWorkspace(dir)
}

func (pkg listed) embedded() []string {
	if pkg.DepOnly {
		return pkg.EmbedPatterns
	}
	return slices.Concat(pkg.EmbedPatterns, pkg.TestEmbedPatterns, pkg.XTestEmbedPatterns)
}

func (pkg listed) cgoFlags() []string {
	return slices.Concat(pkg.CgoCFLAGS, pkg.CgoCPPFLAGS, pkg.CgoCXXFLAGS, pkg.CgoLDFLAGS)
}

// pathFlag is what comes before a path in a flag of the C compiler or the linker.
var pathFlag = regexp.MustCompile(`^-(?:[ILF]|isystem|iquote|include)`)

func (c *closure) addPackage(pkg listed) {
	for m := pkg.Module; m != nil; m = m.Replace {
		c.uses[m.Path] = true
	}
	if !pkg.Module.isLocal() {
		return
	}
	code := toolchain.Input{Path: pkg.Dir, Glob: compiled, Workplace: !pkg.DepOnly}
	if pkg.DepOnly {
		code.Except = []string{"*_test.go"}
	} else {
		c.AddIn(pkg.Dir, "testdata")
	}
	if len(pkg.CgoFiles)+len(pkg.SFiles) > 0 { // an #include may lead anywhere
		code.Glob = ""
	}
	c.Add(code)
	for _, flag := range pkg.cgoFlags() {
		top, _ := files.FindAbove(c.Root, ".git")
		path := files.Resolve(pkg.Dir, pathFlag.ReplaceAllString(flag, ""))
		if _, inside := files.Within(cmp.Or(top, c.Root), path); inside {
			c.Add(toolchain.Input{Path: path})
		}
	}
	for _, pattern := range pkg.embedded() {
		c.Add(toolchain.Input{Path: pkg.Dir, Glob: strings.TrimPrefix(pattern, "all:")})
		c.Add(toolchain.Input{Path: pkg.Dir, Glob: strings.TrimPrefix(pattern, "all:") + "/**"})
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
	} else if !c.main[pkg.Module.Dir] {
		c.main[pkg.Module.Dir] = true
		c.AddIn(pkg.Module.Dir, "vendor/modules.txt")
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
	c.AddIn(filepath.Dir(path), filepath.Base(path), "vendor/modules.txt")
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
func setting(s suite.Suite, mentions []string) string {
	config, _ := os.UserConfigDir()
	workspace, _ := os.ReadFile(workspaceOf(tool.Dir(s)))
	defaults, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	return fmt.Sprint(os.Getenv("GOFLAGS"), os.Getenv("GOWORK"), string(workspace), string(defaults), programsOf(s, mentions))
}
