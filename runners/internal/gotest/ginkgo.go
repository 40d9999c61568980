package gotest

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/ginkgo"
	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
)

// ginkgoTest gives the test that runs a package's Ginkgo specs: the one that calls RunSpecs, or else the only one.
// uses says whether the files import Ginkgo at all.
func ginkgoTest(dir string, files []string) (name string, uses bool) {
	var tests []string
	for _, file := range files {
		source, _ := os.ReadFile(filepath.Join(dir, file)) // the build reports a file that cannot be read or parsed
		parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		imports := slices.ContainsFunc(parsed.Imports, func(spec *ast.ImportSpec) bool { return strings.Contains(spec.Path.Value, "github.com/onsi/ginkgo/v2") })
		uses = uses || imports
		for _, declaration := range parsed.Decls {
			if function, is := declaration.(*ast.FuncDecl); is && function.Recv == nil && testName.MatchString(function.Name.Name) && function.Name.Name != "TestMain" {
				tests = append(tests, function.Name.Name)
				for node := range ast.Preorder(function) {
					if called, is := node.(*ast.Ident); is && imports && called.Name == "RunSpecs" {
						name = function.Name.Name
					}
				}
			}
		}
	}
	if uses && len(tests) == 1 {
		name = tests[0]
	}
	return name, uses
}

var testName = regexp.MustCompile(`^Test(?:$|\P{Ll})`)

// ginkgoRun is one package's specs in one attempt.
type ginkgoRun struct {
	pkg       testPackage
	selection tool.Selection
	report    string // the file
}

// selectSpecs gives the flags that leave out the other specs, and how the listing ended. Ginkgo's own filters join
// a spec's titles with spaces, and could not tell "requeue" from "requeue with delay", so a dry run lists the specs.
func (b *binaries) selectSpecs(ctx context.Context, run ginkgoRun, spec proc.Spec) ([]string, proc.Result, error) {
	flags := []string{"-ginkgo.json-report=" + run.report, "-ginkgo.no-color", "-ginkgo.timeout=0"}
	spec.Argv = slices.Concat(b.options.wrapper, []string{run.pkg.binary, "-test.run=^" + run.pkg.ginkgoTest + "$", "-ginkgo.dry-run"}, flags, b.options.custom)
	spec.Output, spec.LogLimit = nil, 0
	result, err := proc.Run(ctx, spec)
	// If that failed, the real run fails in the same way, and its log says why.
	skips := ginkgo.SkipFlags(run.report, run.pkg.ginkgoTest, run.selection.Takes)
	_ = os.Remove(run.report)
	return slices.Concat(flags, []string{"-ginkgo.v"}, skips), result, err
}

// entersGinkgo reports whether the selection could hold one of the package's specs.
func entersGinkgo(s tool.Selection, pkg testPackage) bool {
	leadsThere := func(p plan.Pattern) bool {
		return plan.Pattern{Text: p.Segments()[0], Separator: "/"}.Match(pkg.ginkgoTest)
	}
	return pkg.ginkgoTest != "" && (s.All() || slices.ContainsFunc(s.Take, leadsThere)) && !tool.Matches(s.Skip, pkg.ginkgoTest)
}

// addSpecs puts the specs beneath the test that ran them.
func (run ginkgoRun) addSpecs(request suite.Request, root string, report *suite.Report) {
	defer os.Remove(run.report)
	at := slices.IndexFunc(report.Tests, func(test suite.Test) bool {
		return test.Package == run.pkg.importPath && test.Name == run.pkg.ginkgoTest
	})
	if at < 0 {
		return
	}
	test := &report.Tests[at]
	specs, failedItself, err := ginkgo.Read(run.report, *test, root, run.selection.Takes, request.Sought)
	switch {
	case test.Status == suite.Open:
		report.OpenKnown = false // Ginkgo writes its report at the end
		return
	case os.IsNotExist(err) && test.Status != suite.Passed:
		return // it skipped or failed before it reached Ginkgo
	case err != nil:
		report.Crashed = cmp.Or(report.Crashed, fmt.Sprintf("Ginkgo's report for %s cannot be used; leave its json-report and dry-run to confrun: %v", test.Name, err))
		return
	}
	test.Parent = true
	if failedItself.Status == suite.Failed {
		test.File, test.Line, test.Message, test.Gist = failedItself.File, failedItself.Line, failedItself.Message, ""
	} else if slices.ContainsFunc(specs.Tests, func(spec suite.Test) bool { return spec.Status == suite.Failed || spec.Overran }) {
		*test = suite.Test{Name: test.Name, Package: test.Package, Parent: true, Status: suite.Passed, Duration: test.Duration}
	}
	tool.Add(report, specs)
}
