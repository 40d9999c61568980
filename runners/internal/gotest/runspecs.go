package gotest

import (
	"bytes"
	"cmp"
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/runners/internal/driverkit"
)

const ginkgoPackage = "github.com/onsi/ginkgo/v2"

var testName = regexp.MustCompile(`^Test(?:$|\P{Ll})`)

// findGinkgoTests notes in each package the tests that call RunSpecs, by themselves or through a helper of any package.
func (b builder) findGinkgoTests(ctx context.Context, patterns []string) error {
	if !slices.ContainsFunc(slices.Collect(maps.Values(b.project.Modules)), requiresGinkgo) {
		return nil
	}
	const format = `{{range .Deps}}{{if eq . "` + ginkgoPackage + `"}}` + "\tpackage\t{{$.ImportPath}}\t{{$.Name}}\t{{$.Dir}}\t{{join $.GoFiles \"/\"}}{{end}}{{end}}"
	output, err := b.Builder.Run(ctx, slices.Concat([]string{"go", "list", "-e", "-deps", "-test", "-f", format}, b.options.listFlags(), []string{"--"}, patterns)...)
	code := references{names: map[string]string{ginkgoPackage: "ginkgo"}, users: map[string][]string{}}
	for line := range strings.SplitSeq(output, "\n") { // a package comes after those that it imports
		if row := strings.Split(line, "\t"); len(row) == 6 && row[1] == "package" {
			path, _, _ := strings.Cut(row[2], " ")
			code.names[path] = row[3]
			for file := range strings.SplitSeq(row[5], "/") {
				code.addFile(path, filepath.Join(row[4], file))
			}
		}
	}
	for _, user := range driverkit.Reach([]string{ginkgoPackage + " RunSpecs"}, func(used string) []string { return code.users[used] }) {
		path, name, _ := strings.Cut(user, " ")
		for i, pkg := range b.packages {
			if (path == pkg.importPath || path == pkg.importPath+"_test") && testName.MatchString(name) && name != "TestMain" {
				b.packages[i].ginkgoTests = append(b.packages[i].ginkgoTests, name)
			}
		}
	}
	return err
}

func requiresGinkgo(moduleDir string) bool {
	content, _ := os.ReadFile(filepath.Join(moduleDir, "go.mod"))
	return bytes.Contains(content, []byte(ginkgoPackage))
}

// references says which top-level declarations use which. Each is named "import/path Name", and a method counts as its type.
type references struct {
	names map[string]string // of packages, by import path
	users map[string][]string
}

func (r references) addFile(pkg, path string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		return // the build reports it
	}
	imported := map[string][]string{".": {pkg}}
	for _, spec := range file.Imports {
		path := strings.Trim(spec.Path.Value, "\"`")
		name := cmp.Or(spec.Name, &ast.Ident{Name: r.names[path]}).Name
		imported[name] = append(imported[name], path)
	}
	var visit func(user string, node ast.Node)
	visit = func(user string, node ast.Node) {
		use := func(qualifier, name string) {
			for _, path := range imported[qualifier] {
				r.users[path+" "+name] = append(r.users[path+" "+name], pkg+" "+user)
			}
		}
		ast.Inspect(node, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Ident:
				use(".", node.Name)
			case *ast.SelectorExpr:
				if qualifier, is := node.X.(*ast.Ident); is {
					use(qualifier.Name, node.Sel.Name)
				}
				visit(user, node.X)
				return false
			}
			return true
		})
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			visit(declaredName(node), node)
		case *ast.ValueSpec:
			visit(node.Names[0].Name, node)
		case *ast.TypeSpec:
			visit(node.Name.Name, node)
		default:
			return true
		}
		return false
	})
}

func declaredName(function *ast.FuncDecl) string {
	if function.Recv != nil && len(function.Recv.List) > 0 {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if receiver, is := node.(*ast.Ident); is {
				return receiver.Name
			}
		}
	}
	return function.Name.Name
}
