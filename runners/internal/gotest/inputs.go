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

func findInputs(ctx context.Context, s suite.Suite) ([]toolchain.Input, error) {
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
	for _, program := range stackPrograms(s) {
		if err := c.add(ctx, program.dir, program.flags, program.packages); err != nil {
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

// add asks for both systems that confrun runs on, so that a result from one is fresh on the other.
func (c *closure) add(ctx context.Context, dir string, flags, patterns []string) error {
	platforms := [][2]string{{"linux", "amd64"}, {"darwin", "arm64"}}
	if slices.Contains(flags, "-msan") || slices.Contains(flags, "-asan") {
		platforms = nil // only Linux has them
	}
	if own := [2]string{runtime.GOOS, runtime.GOARCH}; !slices.Contains(platforms, own) {
		platforms = append(platforms, own)
	}
	const fields = "-json=Dir,Standard,DepOnly,Module,Error,CgoFiles,SFiles,TestGoFiles,XTestGoFiles,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns"
	answers, errs := make([][]byte, len(platforms)), make([]error, len(platforms))
	iter.ForEachIdx(platforms, func(i int, platform *[2]string) {
		answers[i], errs[i] = tool.Ask(ctx, dir, []string{"GOOS=" + platform[0], "GOARCH=" + platform[1], "CGO_ENABLED=1"},
			slices.Concat([]string{"go", "list", "-e", "-deps", "-buildvcs=false", fields}, flags, []string{"--"}, patterns)...)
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
		if key := fmt.Sprint(pkg.Dir, pkg.DepOnly, pkg.CgoFiles, pkg.SFiles, pkg.TestGoFiles, pkg.XTestGoFiles, pkg.embedded()); !pkg.Standard && !seen[key] {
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
func setting(s suite.Suite) string {
	config, _ := os.UserConfigDir()
	workspace, _ := os.ReadFile(workspaceOf(tool.Dir(s)))
	defaults, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	return fmt.Sprint(os.Getenv("GOFLAGS"), os.Getenv("GOWORK"), string(workspace), string(defaults), stackPrograms(s))
}

// program is Go code that one of the transport's stacks builds or runs, such as an embedded broker.
type program struct {
	dir             string
	flags, packages []string
}

func stackPrograms(s suite.Suite) (programs []program) {
	for _, stack := range s.Transport.Stacks() {
		for _, command := range [][]string{stack.Build, stack.Process} {
			p := programIn(files.Resolve(s.Root, stack.Dir), strings.Fields(strings.Join(command, " ")))
			if p.packages != nil && !slices.ContainsFunc(programs, func(other program) bool { return fmt.Sprint(other) == fmt.Sprint(p) }) {
				programs = append(programs, p)
			}
		}
	}
	return programs
}

func programIn(dir string, words []string) program {
	p := program{dir: dir}
	for i := slices.Index(words, "go") + 1; i > 0 && i < len(words); i++ {
		folder := strings.Trim(words[i], `"';`)
		if strings.HasSuffix(folder, ".go") {
			folder = "./" + filepath.Dir(folder)
		}
		code, _ := filepath.Glob(filepath.Join(p.dir, folder, "*.go"))
		switch name, value, _ := cutFlag(words[i]); {
		case words[i-1] == "-C":
			p.dir = files.Resolve(p.dir, words[i])
		case words[i-1] == "-tags" || name == "tags" && value != "":
			p.flags = []string{"-tags=" + cmp.Or(value, words[i])}
		case strings.HasPrefix(folder, ".") && len(code) > 0:
			p.packages = append(p.packages, folder)
		}
	}
	return p
}
