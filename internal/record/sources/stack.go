package sources

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// Stack is a stack's definition, and the content of its files at one moment.
type Stack struct {
	spec  *plan.Stack
	parts []stackPart
}

// stackPart is one file or folder, by its name from the config's folder.
type stackPart struct {
	name string
	file file
	tree *Tree // nil for a file
}

// Stack hashes the compose files, and the files and folders that a stack names. Of those, what git ignores
// belongs to one machine, as a .env of passwords does.
func (r *Reader) Stack(spec *plan.Stack) (*Stack, error) {
	stack := &Stack{spec: spec}
	for _, name := range compose.SourceFiles(r.Root, spec) {
		path := files.Resolve(r.Root, name)
		if !slices.Contains(spec.Compose, name) && git.Ignores(context.Background(), path) {
			continue
		}
		part := stackPart{name: name}
		var err error
		if info, absent := os.Stat(path); absent == nil && info.IsDir() {
			part.tree, err = r.Folder(path)
		} else {
			part.file, err = file{path: path}.reread(nil)
		}
		if err != nil {
			return nil, err
		}
		stack.parts = append(stack.parts, part)
	}
	return stack, nil
}

func (s *Stack) hash(name string) string {
	var hashes []string
	for _, part := range s.parts {
		if part.tree != nil {
			hashes = append(hashes, part.tree.Hash)
		} else if part.file.hash != "" {
			hashes = append(hashes, part.file.hash)
		}
	}
	settings := stackSettings(s.spec)
	settings["name"], settings["files"] = name, hashes
	return hashSettings(settings)
}

// Edited names one of the stack's files that has changed, appeared or gone since it was read, or gives "".
func (s *Stack) Edited() string {
	for _, part := range s.parts {
		if part.tree == nil && part.file.changed(nil) {
			return part.name
		}
		if part.tree != nil {
			if name := part.tree.Edited(); name != "" {
				return path.Join(part.name, name)
			}
		}
	}
	return ""
}

// Manifest gives each file's hash, by its name from the config's folder. A nil Stack has none.
func (s *Stack) Manifest() Manifest {
	manifest := Manifest{}
	for i := 0; s != nil && i < len(s.parts); i++ {
		part := s.parts[i]
		if part.tree == nil {
			manifest[part.name] = part.file.hash
			continue
		}
		for name, hash := range part.tree.Manifest() {
			manifest[path.Join(part.name, name)] = hash
		}
	}
	return manifest
}
