package runners

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/plan"
)

const (
	// goDriversFormat lists the files of every package that can start a test: a shared suite is often a dependency.
	goDriversFormat = `{{$p := .}}{{if not .Standard}}{{range .Imports}}{{if eq . "testing"}}` +
		"{{range $p.GoFiles}}\tfile\t{{$p.Dir}}/{{.}}\n{{end}}{{end}}{{end}}{{end}}"
	goLongestGuess = 100
)

// goNames are words of the sources that may name a test.
type goNames struct {
	top   []string // functions
	lower []string // subtests
}

// guess swaps each candidate into the first segment of the pattern that no reported test reached.
func (s *goSuite) guess(ctx context.Context, pattern plan.Pattern, reported []Test) []string {
	segments := pattern.Segments()
	depth := 0
	for ; depth < len(segments); depth++ {
		reached := plan.Pattern{Text: strings.Join(segments[:depth+1], "/"), Separator: "/"}
		if !slices.ContainsFunc(reported, func(test Test) bool { return reached.Match(test.Name) }) {
			break
		}
	}
	if depth == len(segments) {
		return nil
	}
	s.guessing.Do(func() { s.guesses = s.readNames(ctx) })
	words, missing := s.guesses.lower, segments[depth]
	if depth == 0 {
		words = s.guesses.top
	}
	var names []string
	for _, word := range words {
		if segments[depth] = word; word != missing {
			names = append(names, strings.Join(segments, "/"))
		}
	}
	return names
}

// readNames gives nothing if the go command fails: there is then no hint, and no harm.
func (s *goSuite) readNames(ctx context.Context) goNames {
	log, err := os.CreateTemp(s.suite.Scratch, "names")
	if err != nil {
		return goNames{}
	}
	defer log.Close()
	args := append([]string{"list", "-deps", "-test", "-f", goDriversFormat}, s.options.listFlags()...)
	for _, pkg := range s.packages {
		args = append(args, pkg.importPath)
	}
	lines, _ := goBuilder{suite: s.suite, log: log, env: []string{goNoInheritedFlags}}.run(ctx, args...)
	slices.Sort(lines)
	var names goNames
	for _, line := range slices.Compact(lines) {
		if path, isFile := strings.CutPrefix(line, "\tfile\t"); isFile && filepath.Ext(path) == ".go" {
			if file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution); err == nil {
				names.collect(file, strings.HasSuffix(path, "_test.go"))
			}
		}
	}
	slices.Sort(names.top)
	slices.Sort(names.lower)
	return goNames{slices.Compact(names.top), slices.Compact(names.lower)}
}

// collect takes the first argument of a Run, the strings in tables, and the functions and methods
// named Test…, after which some suites name their subtests.
func (n *goNames) collect(file *ast.File, isTestFile bool) {
	add := func(expression ast.Expr) {
		if literal, is := expression.(*ast.BasicLit); is && literal.Kind == token.STRING && len(literal.Value) <= goLongestGuess {
			if word, _ := strconv.Unquote(literal.Value); word != "" && strconv.CanBackquote(word) {
				n.lower = append(n.lower, strings.ReplaceAll(word, " ", "_"))
			}
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			switch name := node.Name.Name; {
			case !strings.HasPrefix(name, "Test") || name == "TestMain":
			case node.Recv == nil && isTestFile:
				n.top = append(n.top, name)
			default:
				n.lower = append(n.lower, name)
			}
		case *ast.CallExpr:
			if method, is := node.Fun.(*ast.SelectorExpr); is && method.Sel.Name == "Run" && len(node.Args) > 0 {
				add(node.Args[0])
			}
		case *ast.CompositeLit:
			for _, element := range node.Elts {
				add(element)
			}
		case *ast.KeyValueExpr:
			add(node.Key)
			add(node.Value)
		}
	}
}
