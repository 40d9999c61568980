package sources

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/confrun/confrun/compose"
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

// ReadStack hashes the compose files, and the files and folders that a stack names. Of those, what git ignores
// belongs to one machine, as a .env of passwords does.
func ReadStack(ctx context.Context, p *plan.Plan, spec *plan.Stack, leaveOut func(path string) bool) (*Stack, error) {
	stack := &Stack{spec: spec}
	for _, name := range compose.SourceFiles(p.Root, spec) {
		path := p.Path(name)
		if !slices.Contains(spec.Compose, name) && git.Ignores(ctx, path) {
			continue
		}
		part := stackPart{name: name}
		var err error
		if info, absent := os.Stat(path); absent == nil && info.IsDir() {
			part.tree, err = ReadTree(ctx, path, leaveOut)
		} else {
			part.file, err = hashFile(path)
		}
		if err != nil {
			return nil, err
		}
		stack.parts = append(stack.parts, part)
	}
	return stack, nil
}

func (s *Stack) hash(name string) string {
	var files []string
	for _, part := range s.parts {
		if part.tree != nil {
			files = append(files, part.tree.Hash)
		} else if part.file.hash != "" {
			files = append(files, part.file.hash)
		}
	}
	settings := stackSettings(s.spec)
	settings["name"], settings["files"] = name, files
	return hashSettings(settings)
}

// Edited names one of the stack's files that has changed, appeared or gone since it was read, or gives "".
func (s *Stack) Edited() string {
	for _, part := range s.parts {
		if part.tree == nil && part.file.changed() {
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
