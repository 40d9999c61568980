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

	"github.com/confrun/confrun/internal/scaffold/lists"
)

var (
	goProject = Project{Runner: "go", tree: func(dir string) string { return "./" + dir + "/..." }, placeOf: goPlaceOf}

	goModule = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	goTest   = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)(?:[^\p{Ll}(][\pL\pN_]*)?)\(`)
	goImport = regexp.MustCompile(`(?m)^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w.~/-]+)"\r?$`)
)

func goPlace(dir string) Place { return Place{Package: strings.TrimSuffix("./"+dir, "/."), path: dir} }

func goPlaceOf(r *Repository, dir, name string) (Place, bool) {
	module, pkg := captured(goModule, r.Read(path.Join(dir, "go.mod"))), captured(goReportedName, name)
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
		module := captured(goModule, r.Read(path.Join(project.Dir, "go.mod")))
		source := Source{file: file, strip: path.Join(module, dir) + ".", tags: tags, optional: len(tags) > 0, builds: builds}
		tests := lists.Kept(allCaptured(goTest, text), func(name string) bool { return name != "TestMain" })
		source.listed = goListed(text, tests)
		for _, test := range tests {
			source.scopes = append(source.scopes, source.strip+test)
		}
		place := ps.add(project, goPlace(dir), source)
		// Tests often get their broker from a package of helpers.
		for _, imported := range append(allCaptured(goImport, text), path.Join(module, dir)) {
			if own := within(module, imported); inside(module, imported) && helperFolder.MatchString(own) {
				place.support = lists.Added(place.support, code[path.Join(project.Dir, own)]...)
			}
		}
	}
	return ps.all
}

// goListed gives those of a file's tests that can have no subtests but those which it spells out.
func goListed(text string, tests []string) []string {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	var listed []string
	for _, declaration := range file.Decls {
		if f, is := declaration.(*ast.FuncDecl); is && f.Recv == nil && f.Body != nil && strings.HasPrefix(f.Name.Name, "Test") && slices.Contains(tests, f.Name.Name) {
			listed = append(listed, goSubtests(f.Name.Name, f.Body)...)
		}
	}
	return listed
}

var goRunsSubtests = regexp.MustCompile(`^(?i:run|test)|Suite|Conformance`)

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
