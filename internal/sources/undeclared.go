package sources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// Undeclared says which files the unit's tests read outside its sources, and what to add; or it gives "".
// The paths are those of a run in root, which is the config's folder or its place in a copy.
func (c *Checkout) Undeclared(unit plan.Unit, root string, opened []string) string {
	tree, err := c.treeOf(unit)
	if err != nil || len(opened) == 0 {
		return ""
	}
	stack, _ := c.filesOf(unit.Stack)
	ofStack, realRoot := stack.manifest(), files.Real(root)
	var globs []string
	for _, path := range opened {
		// The first link on the way stands for the file, since a link among the sources brings in what it leads to.
		var name string
		for _, step := range files.Route(path) {
			if name, _ = files.Within(realRoot, step); c.reader.lists(name) {
				break
			}
		}
		if glob := c.lacks(tree, name); glob != "" && ofStack[name] == "" && !slices.Contains(globs, glob) {
			globs = append(globs, glob)
		}
	}
	if globs == nil {
		return ""
	}
	const named = 10
	var quoted []string
	for _, glob := range slices.Concat(unit.Transport.Sources, globs[:min(len(globs), named)]) {
		quoted = append(quoted, strconv.Quote(glob))
	}
	return fmt.Sprintf("the tests read files that are not among their sources, so an edit to those would go unseen. Give transport %s the line\nsources: [%s]",
		unit.Transport.Name, strings.Join(quoted, ", "))
}

// lacks gives the glob that would take in a file or folder that the tests read. It gives "" if the tree holds that,
// or it is no source in any case.
func (c *Checkout) lacks(t *tree, name string) string {
	path := c.plan.Path(name)
	info, err := os.Lstat(path)
	switch {
	case err != nil || !c.reader.lists(name):
	case info.IsDir():
		// What a folder holds is known only if any new file in it would count.
		if !c.reader.takes(t.rules, filepath.Join(path, "a new file")) {
			return strings.TrimPrefix(escapeGlob(name)+"/**", "./")
		}
	case !c.reader.takes(t.rules, path) && !c.isOutput(path, info):
		return escapeGlob(name)
	}
	return ""
}

var escapeGlob = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]").Replace
