package gotest

import (
	"context"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// untaken gives the packages whose tests `go test ./...` would run, and that no claim takes.
func (b *binaries) untaken(ctx context.Context, a driverkit.Attempt, claims []plan.Claim) ([]string, error) {
	const format = "\tpackage\t{{.ImportPath}}\t{{.Dir}}\t{{join .TestGoFiles \"/\"}}/{{join .XTestGoFiles \"/\"}}/{{join .InvalidGoFiles \"/\"}}"
	argv := slices.Concat([]string{"go", "list", "-e", "-find", "-f", format}, b.options.listFlags(), []string{"./..."})
	output, err := a.Ask(ctx, a.RealDir(), argv, "GOFLAGS= ", "PWD="+a.RealDir())
	if err != nil {
		return nil, err
	}
	var untaken []string
	for line := range strings.SplitSeq(output, "\n") {
		row := strings.Split(line, "\t")
		if len(row) != 5 || row[1] != "package" {
			continue
		}
		pkg := testPackage{importPath: row[2], dir: row[3]}
		isClaimed := slices.ContainsFunc(claims, func(claim plan.Claim) bool { return b.takes(claim, pkg) })
		holds := func(name string) bool {
			return strings.HasSuffix(name, "_test.go") && holdsTests(filepath.Join(pkg.dir, name))
		}
		if !isClaimed && slices.ContainsFunc(strings.Split(row[4], "/"), holds) {
			name, _ := files.Within(a.RealDir(), pkg.dir)
			untaken = append(untaken, strings.TrimSuffix("./"+name, "/."))
		}
	}
	return untaken, nil
}

// takes heeds that a pattern of folders reaches into no other module, unless a workspace joins the two.
func (b *binaries) takes(claim plan.Claim, pkg testPackage) bool {
	patterns := claim.Packages
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	module, _ := files.FindAbove(pkg.dir, "go.mod")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		start, _, _ := strings.Cut(pattern, "...")
		_, inModule := files.Within(module, filepath.Join(claim.Dir, start))
		return (inModule || b.goWork || !strings.HasPrefix(pattern, ".")) && pkg.among([]string{pattern}, claim.Dir)
	})
}

var runByDefault = regexp.MustCompile(`^(?:Test|Fuzz)(?:$|\P{Ll})`)

// holdsTests tells a file of tests from one of helpers or benchmarks. One that cannot be parsed fails go test too.
func holdsTests(path string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		return true
	}
	isTest := func(declaration ast.Decl) bool {
		function, is := declaration.(*ast.FuncDecl)
		return is && function.Recv == nil && function.Name.Name != "TestMain" && runByDefault.MatchString(function.Name.Name)
	}
	isChecked := func(example *doc.Example) bool { return example.Output != "" || example.EmptyOutput }
	return slices.ContainsFunc(file.Decls, isTest) || slices.ContainsFunc(doc.Examples(file), isChecked)
}
