package gotest

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"go/version"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

var moduleFiles = []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}

// outline gives what decides which packages a file brings in: its constraints, its imports and what it embeds.
func outline(name string, read func() []byte) []byte {
	switch extension := strings.ToLower(path.Ext(name)); {
	case slices.Contains(moduleFiles, path.Base(name)):
		return read()
	case extension != ".go":
		return nil
	}
	content := read()
	file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return content
	}
	parts := []byte(file.Name.Name)
	for _, imported := range file.Imports {
		parts = append(parts, imported.Path.Value...)
	}
	for line := range bytes.Lines(content) {
		if bytes.Contains(line, []byte("//go:")) || bytes.Contains(line, []byte("+build")) {
			parts = append(parts, line...)
		}
	}
	return parts
}

// usedPart leaves out of a go.mod or a go.sum the modules that the tests do not use. Since Go 1.17 a go.mod names
// the very version of each module that is built from, so no other line can change one.
func usedPart(name string, content []byte, uses []string) (part []byte) {
	if path.Base(name) == "go.sum" {
		for line := range strings.Lines(string(content)) {
			if row := strings.Fields(line); len(row) == 3 && slices.Contains(uses, row[0]) && !strings.HasSuffix(row[1], "/go.mod") {
				part = fmt.Appendln(part, row)
			}
		}
		return part
	}
	file, err := modfile.Parse(name, content, nil)
	if err != nil || file.Module == nil || file.Go == nil || version.Compare("go"+file.Go.Version, "go1.17") < 0 {
		return content
	}
	lines := []string{file.Module.Mod.Path, file.Go.Version}
	if file.Toolchain != nil {
		lines = append(lines, file.Toolchain.Name)
	}
	for _, debug := range file.Godebug {
		lines = append(lines, debug.Key+"="+debug.Value)
	}
	for _, ignored := range file.Ignore {
		lines = append(lines, "ignore "+ignored.Path)
	}
	keep := func(module string, line ...any) {
		if slices.Contains(uses, module) {
			lines = append(lines, fmt.Sprint(line...))
		}
	}
	for _, required := range file.Require {
		keep(required.Mod.Path, required.Mod)
	}
	for _, replaced := range file.Replace {
		keep(replaced.Old.Path, replaced.Old, "=>", replaced.New)
	}
	for _, excluded := range file.Exclude {
		keep(excluded.Mod.Path, "exclude", excluded.Mod)
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, "\n"))
}
