package api

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

const sample = `package p
const Name = "a"
type Status int
const Open Status = 0
type Pair struct{ Key string }
func (Pair) Len() int { return 0 }
type Runner interface{ Run() }
var Default Pair
func Load(file string) error { return nil }
`

type oneImport struct{ *types.Package }

func (i oneImport) Import(string) (*types.Package, error) { return i.Package, nil }

func compile(path, text string, imported *types.Package) (*types.Package, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", text, 0)
	if err != nil {
		return nil, err
	}
	return (&types.Config{Importer: oneImport{imported}}).Check(path, files, []*ast.File{file}, nil)
}

func TestTheUsesCompileUnlessAChangeBreaksAnImporter(t *testing.T) {
	released, err := compile("p", sample, nil)
	if err != nil {
		t.Fatal(err)
	}
	uses, err := usesOf([]*types.Package{released})
	if err != nil {
		t.Fatal(err)
	}
	for title, c := range map[string]struct {
		old, new string
		breaks   bool
	}{
		"a new field":         {"Key string", "Key, Value string", false},
		"a move behind alias": {"type Pair struct", "type Pair = moved\ntype moved struct", false},
		"a removed name":      {"func Load", "func load", true},
		"a new signature":     {"file string", "file string, more ...int", true},
		"a removed field":     {"Key string", "key string", true},
		"a field's type":      {"Key string", "Key any", true},
		"a removed method":    {"Len()", "Size()", true},
		"a pointer receiver":  {"(Pair)", "(*Pair)", true},
		"not comparable":      {"Key string", "Key string; more []int", true},
		"a wider interface":   {"Run()", "Run(); Stop()", true},
		"a constant's value":  {"Status = 0", "Status = 1", true},
		"constant to var":     {"const Name", "var Name", true},
		"an underlying type":  {"Status int", "Status int8", true},
		"a variable's type":   {"Default Pair", "Default *Pair", true},
	} {
		changed, err := compile("p", strings.Replace(sample, c.old, c.new, 1), nil)
		if err != nil {
			t.Fatalf("%s: %v", title, err)
		}
		if _, err := compile("api", string(uses), changed); (err != nil) != c.breaks {
			t.Errorf("%s: breaks should be %v, and the compiler says: %v", title, c.breaks, err)
		}
	}
}
