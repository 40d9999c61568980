package gotest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
)

// program is Go code that runs beside the tests, such as an embedded broker.
type program struct {
	dir             string
	flags, packages []string
}

// programsOf gives the programs that the transport's stacks build or run.
func programsOf(s driver.Suite) (programs []program) {
	add := func(p program) {
		if p.packages != nil && !slices.ContainsFunc(programs, func(other program) bool { return fmt.Sprint(other) == fmt.Sprint(p) }) {
			programs = append(programs, p)
		}
	}
	for _, stack := range s.Transport.Stacks() {
		for _, command := range [][]string{stack.Build, stack.Process} {
			add(programIn(files.Resolve(s.Root, stack.Dir), strings.Fields(strings.Join(command, " "))))
		}
	}
	return programs
}

func programIn(dir string, words []string) program {
	p := program{dir: dir}
	for i := slices.Index(words, "go") + 1; i > 0 && i < len(words); i++ {
		word := strings.Trim(words[i], `"';`)
		if strings.HasSuffix(word, ".go") {
			word = "./" + filepath.Dir(word)
		}
		switch name, value, _ := cutFlag(words[i]); {
		case words[i-1] == "-C":
			p.dir = files.Resolve(p.dir, words[i])
		case words[i-1] == "-tags" || name == "tags" && value != "":
			p.flags = []string{"-tags=" + cmp.Or(value, words[i])}
		case words[i-1] == "go" && word == "tool", namesPackages(p.dir, word):
			p.packages = append(p.packages, word)
		}
	}
	return p
}

// namesPackages reports whether the go command, run in dir, takes the word for a folder, a wildcard or an import path.
func namesPackages(dir, word string) bool {
	if strings.HasPrefix(word, ".") {
		code, _ := filepath.Glob(filepath.Join(dir, word, "*.go"))
		return len(code) > 0 || strings.HasSuffix(word, "...")
	}
	root, _ := files.FindAbove(dir, "go.mod")
	content, _ := os.ReadFile(filepath.Join(root, "go.mod"))
	file, err := modfile.ParseLax("go.mod", content, nil)
	if err != nil || file.Module == nil || strings.Contains(word, "@") {
		return false
	}
	holds := func(module string) bool { return strings.HasPrefix(word+"/", module+"/") }
	return holds(file.Module.Mod.Path) || slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return holds(r.Mod.Path) })
}
