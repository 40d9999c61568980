package survey

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/modfile"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

var goProject = Project{Runner: "go", tree: func(dir string) string { return "./" + dir + "/..." }, placeOf: goPlaceOf}

func (r *Repository) goModule(dir string) string {
	return modfile.ModulePath([]byte(r.Read(path.Join(dir, "go.mod"))))
}

func goPlace(dir string) Place { return Place{Package: strings.TrimSuffix("./"+dir, "/."), path: dir} }

func goPlaceOf(r *Repository, dir, name string) (Place, bool) {
	module, pkg := r.goModule(dir), captured(goReportedName, name)
	own := within(module, pkg)
	return goPlace(own), pkg != "" && inside(module, pkg) && r.holds(path.Join(dir, own), "*_test.go") &&
		slices.Index(r.holders(path.Join(dir, own, "x_test.go"), "go.mod"), dir) == 0
}

func findGo(r *Repository) []*Project {
	var ps projects
	code := map[string][]string{} // each folder's files that are no tests
	for _, file := range r.files {
		if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
			code[path.Dir(file)] = append(code[path.Dir(file)], file)
		}
	}
	for _, file := range r.files {
		modules := r.holders(file, "go.mod")
		if !strings.HasSuffix(file, "_test.go") || len(modules) == 0 || strings.Contains("/"+within(modules[0], file), "/_") {
			continue
		}
		text := r.Read(file)
		tags, builds := goTags(file, text)
		if !builds(tags...) {
			continue
		}
		project, dir := goProject, within(modules[0], path.Dir(file))
		project.Dir = modules[0]
		module := r.goModule(project.Dir)
		source := Source{file: file, strip: path.Join(module, dir) + ".", tags: tags, optional: len(tags) > 0, builds: builds}
		syntax, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution) // it gives what it could read
		for _, test := range goTests(syntax) {
			source.scopes = append(source.scopes, source.strip+test.Name.Name)
			if strings.HasPrefix(test.Name.Name, "Test") {
				source.listed = append(source.listed, goSubtests(test.Name.Name, test.Body)...)
			}
		}
		place := ps.add(project, goPlace(dir), source)
		imports := lists.Mapped(syntax.Imports, func(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, `"`) })
		// Tests often get their broker from a package of helpers.
		for _, imported := range append(imports, path.Join(module, dir)) {
			if own := within(module, imported); inside(module, imported) && helperFolder.MatchString(own) {
				place.support = lists.Added(place.support, code[path.Join(project.Dir, own)]...)
			}
		}
	}
	return ps.all
}

// goTests gives the functions that go test would run.
func goTests(file *ast.File) (tests []*ast.FuncDecl) {
	for _, declaration := range file.Decls {
		f, is := declaration.(*ast.FuncDecl)
		if !is || f.Recv != nil || f.Body == nil || f.Name.Name == "TestMain" {
			continue
		}
		for _, kind := range []string{"Test", "Example", "Fuzz"} {
			rest, isKind := strings.CutPrefix(f.Name.Name, kind)
			if next, _ := utf8.DecodeRuneInString(rest); isKind && !unicode.IsLower(next) {
				tests = append(tests, f)
			}
		}
	}
	return tests
}

var goRunsSubtests = regexp.MustCompile(`^(?i:run|test)|Suite|Conformance`)

// goSubtests gives the whole names that a test spells out: none if a helper may run subtests of its own.
func goSubtests(name string, body ast.Node) []string {
	var below []string
	hidden := false
	ast.Inspect(body, func(node ast.Node) bool {
		call, is := node.(*ast.CallExpr)
		if !is {
			return true
		}
		called := call.Fun
		if selector, is := called.(*ast.SelectorExpr); is {
			called = selector.Sel
		}
		function, is := called.(*ast.Ident)
		if !is || !goRunsSubtests.MatchString(function.Name) || len(call.Args) == 0 {
			return true
		}
		literal, is := call.Args[0].(*ast.BasicLit)
		if !is || function.Name != "Run" || len(call.Args) != 2 {
			hidden = true
			return false
		}
		subtest, _ := strconv.Unquote(literal.Value)
		subtests := goSubtests(name+"/"+strings.ReplaceAll(subtest, " ", "_"), call.Args[1])
		below, hidden = append(below, subtests...), hidden || len(subtests) == 0
		return false
	})
	if len(below) == 0 && !hidden {
		return []string{name}
	}
	return below
}
