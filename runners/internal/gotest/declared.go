package gotest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// declared holds the names that the suite's code gives to tests. Go cannot list subtests without running them, so
// these are read from the source, and serve only as suggestions.
type declared struct{ tests, subtests []string }

// filteredOut gives, for each pattern that took nothing, what may lie where the run stopped following it.
func (b *binaries) filteredOut(unit plan.Unit, ran []driver.Test) (names []string) {
	unmatched := driverkit.Unmatched(unit, ran)
	if len(unmatched) == 0 {
		return nil
	}
	found := b.readDeclared()
	for _, pattern := range unmatched {
		segments := pattern.Segments()
		parent, depth := deepestAbove(segments, ran)
		titles := found.subtests
		if depth == 0 {
			titles = found.tests
		}
		for _, title := range titles {
			name := strings.Join(slices.Concat([]string{parent + title}, segments[depth+1:]), "/")
			if !pattern.Match(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// deepestAbove finds the test that ran furthest along a pattern. It gives its name with a slash after it, and its depth.
func deepestAbove(segments []string, ran []driver.Test) (parent string, depth int) {
	for _, test := range ran {
		own := strings.Count(test.Name, "/") + 1
		if own > depth && own < len(segments) && (plan.Pattern{Text: strings.Join(segments[:own], "/"), Separator: "/"}).Match(test.Name) {
			parent, depth = test.Name+"/", own
		}
	}
	return parent, depth
}

// readDeclared reads the packages' tests, and the project's own packages that these import, where a shared suite may lie.
func (b *binaries) readDeclared() (d declared) {
	var imported []string
	for _, pkg := range b.packages {
		imported = append(imported, d.readFolder(pkg.dir, true)...)
	}
	driverkit.Reach(imported, func(path string) []string {
		for module, dir := range b.project.Modules {
			if beneath, inside := strings.CutPrefix(path+"/", module+"/"); inside && module != "" {
				return d.readFolder(filepath.Join(dir, beneath), false)
			}
		}
		return nil
	})
	return d
}

// readFolder gives what the files import.
func (d *declared) readFolder(dir string, withTests bool) (imports []string) {
	entries, _ := os.ReadDir(dir) // what cannot be read suggests nothing
	for _, entry := range entries {
		isTest := strings.HasSuffix(entry.Name(), "_test.go")
		if filepath.Ext(entry.Name()) != ".go" || isTest && !withTests {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, entry.Name()), nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for _, spec := range file.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, `"`))
		}
		d.readFile(file, isTest)
	}
	return imports
}

func (d *declared) readFile(file *ast.File, isTest bool) {
	var inTables []string
	runsTable := false
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if name := node.Name.Name; testName.MatchString(name) && node.Recv != nil { // as in a testify suite
				d.subtests = append(d.subtests, name)
			} else if testName.MatchString(name) && isTest && name != "TestMain" {
				d.tests = append(d.tests, name)
			}
		case *ast.CallExpr:
			if method, is := node.Fun.(*ast.SelectorExpr); is && method.Sel.Name == "Run" && len(node.Args) == 2 {
				title := titleIn(node.Args[0])
				d.subtests, runsTable = append(d.subtests, title...), runsTable || title == nil
			}
		case *ast.CompositeLit:
			for _, element := range node.Elts {
				if pair, is := element.(*ast.KeyValueExpr); is {
					inTables, element = append(inTables, titleIn(pair.Key)...), pair.Value
				}
				inTables = append(inTables, titleIn(element)...)
			}
		}
		return true
	})
	if runsTable {
		d.subtests = append(d.subtests, inTables...)
	}
}

// titleIn gives a string literal as Go names a subtest by it, and nothing for any other expression.
func titleIn(expression ast.Expr) []string {
	if literal, is := expression.(*ast.BasicLit); is && literal.Kind == token.STRING {
		if text, err := strconv.Unquote(literal.Value); err == nil && text != "" {
			return []string{strings.ReplaceAll(text, " ", "_")}
		}
	}
	return nil
}
