package sources

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// stackFiles is a stack's definition, and the content of its files at one moment.
type stackFiles struct {
	spec  *plan.Stack
	parts []stackPart
}

// stackPart is one file or folder, by its name from the config's folder.
type stackPart struct {
	name     string
	isFolder bool
	tree     *tree
}

// filesOf hashes the compose files, and the files and folders that a stack names. Of those, what git ignores
// belongs to one machine, as a .env of passwords does. It gives nil for no stack.
func (c *Checkout) filesOf(spec *plan.Stack) (*stackFiles, error) {
	if spec == nil {
		return nil, nil
	}
	return c.stacks.Get(spec, func() (*stackFiles, error) {
		stack := &stackFiles{spec: spec}
		for _, name := range compose.SourceFiles(c.plan.Root, spec) {
			isListed := c.reader.lists(name)
			if !isListed && !slices.Contains(spec.Compose, name) && git.Ignores(context.Background(), c.plan.Path(name)) {
				continue
			}
			tree, err := c.reader.read([]rule{{path: name, evenIfIgnored: !isListed}})
			if err != nil {
				return nil, err
			}
			info, absent := os.Stat(c.plan.Path(name))
			stack.parts = append(stack.parts, stackPart{name, absent == nil && info.IsDir(), tree})
		}
		return stack, nil
	})
}

func (s *stackFiles) hash(name string) string {
	var hashes []string
	for _, part := range s.parts {
		if part.isFolder {
			hashes = append(hashes, part.tree.hashFrom(part.name+"/"))
		} else if len(part.tree.entries) > 0 {
			hashes = append(hashes, part.tree.entries[0].hash)
		}
	}
	settings := stackSettings(s.spec)
	settings["name"], settings["files"] = name, hashes
	return hashSettings(settings)
}

// manifest is empty for a nil stack.
func (s *stackFiles) manifest() manifest {
	hashes := manifest{}
	for i := 0; s != nil && i < len(s.parts); i++ {
		maps.Copy(hashes, s.parts[i].tree.manifest())
	}
	return hashes
}
