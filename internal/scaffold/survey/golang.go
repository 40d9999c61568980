package survey

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

var (
	goProject = Project{Runner: "go", tree: func(dir string) string { return "./" + dir + "/..." }}

	goModule     = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	goTest       = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`)
	goConstraint = regexp.MustCompile(`(?m)^(//go:build .*?|// \+build .*?)\r?$`)
	goImport     = regexp.MustCompile(`(?m)^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w.~/-]+)"\r?$`)
	// goGivenTags are those that the go command sets by itself.
	goGivenTags = regexp.MustCompile(`^(` + runtime.GOOS + `|` + runtime.GOARCH + `|unix|cgo|gc|go1\.\d+)$`)
	goOtherTags = words.Of("ignore race linux darwin windows freebsd js wasm plan9 arm arm64 amd64 386 tools")
)

func goPlace(dir string) Place { return Place{Package: strings.TrimSuffix("./"+dir, "/."), path: dir} }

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
		text := r.read(file)
		tags, builds := goTags(text)
		if !builds {
			continue
		}
		project, dir := goProject, within(modules[0], path.Dir(file))
		project.Dir = modules[0]
		module := captured(goModule, r.read(path.Join(project.Dir, "go.mod")))
		source := Source{file: file, strip: path.Join(module, dir) + ".", tags: tags, optional: len(tags) > 0, listed: goListed(text)}
		for _, test := range allCaptured(goTest, text) {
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

// goTags gives the fewest tags that a file needs, and whether any that a user could give will do.
func goTags(text string) (tags []string, builds bool) {
	header, _, _ := strings.Cut(text, "\npackage ")
	expression, err := constraint.Parse(captured(goConstraint, header))
	if err != nil {
		return nil, true
	}
	var named []string
	with := func(tags ...string) bool {
		return expression.Eval(func(tag string) bool {
			if !goGivenTags.MatchString(tag) && !slices.Contains(goOtherTags, tag) {
				named = lists.Added(named, tag)
			}
			return goGivenTags.MatchString(tag) || slices.Contains(tags, tag)
		})
	}
	if with() {
		return nil, true
	}
	if at := slices.IndexFunc(named, func(tag string) bool { return with(tag) }); at >= 0 {
		return named[at : at+1], true
	}
	return named, with(named...)
}

// goListed gives the tests of a file that can have no subtests but those which it spells out.
func goListed(text string) []string {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	var listed []string
	for _, declaration := range file.Decls {
		if f, is := declaration.(*ast.FuncDecl); is && f.Recv == nil && f.Body != nil && strings.HasPrefix(f.Name.Name, "Test") && f.Name.Name != "TestMain" {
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
