package sources

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// Touched names one of the files of the unit's tests that was written, added or removed since the sources were read, even
// if it was put back. It gives "" if there is none.
func (c *Checkout) Touched(unit plan.Unit) string {
	tree, err := c.treeOf(unit)
	if err != nil {
		return ""
	}
	return c.reader.touched(tree)
}

// TouchedInStack is Touched for a stack's files. The stack may be nil.
func (c *Checkout) TouchedInStack(stack *plan.Stack) string {
	files, _ := c.filesOf(stack)
	for i := 0; files != nil && i < len(files.parts); i++ {
		if name := c.reader.touched(files.parts[i].tree); name != "" {
			return name
		}
	}
	return ""
}

func (r *reader) touched(t *tree) string {
	now := r.afresh()
	written := iter.Map(t.entries, func(e *entry) string {
		if now.wasWritten(*e) {
			return e.name
		}
		return ""
	})
	if name := cmp.Or(cmp.Or(written...), r.movedFolder(t)); name != "" {
		return name
	}
	var added []string
	taken, _ := now.choose(t.rules)
	for f := range taken {
		if !t.has(f.name) && (now.look(f) != nil || f.seen.Hash != "") {
			added = append(added, f.name)
		}
	}
	if added = append(added, r.passedThrough(t)...); len(added) == 0 {
		return ""
	}
	return slices.Min(added)
}

func (r *reader) wasWritten(e entry) bool {
	info, stamp, _ := inspect(e.path)
	switch {
	case e.nameOnly:
		return info == nil
	case stamp != e.seen.Stamp:
		return true
	case !e.seen.recent:
		return false
	}
	again, _ := r.sight(e.file)
	return again.Hash != e.seen.Hash
}

// movedFolder names a file whose folder was moved since the tree was read, which leaves the file's own stamp as it was.
// A folder that only gained or lost an entry has changed at the very time at which it was modified.
func (r *reader) movedFolder(t *tree) string {
	repository, seen := r.repository(), map[string]bool{}
	for _, e := range t.entries {
		for folder := filepath.Dir(e.path); !e.nameOnly && !seen[folder] && len(folder) > len(repository.top); folder = filepath.Dir(folder) {
			seen[folder] = true
			if _, now, _ := inspect(folder); now.Touched > repository.opened.UnixNano() && now.Touched > now.Modified && now.Touched < time.Now().UnixNano() {
				return e.name
			}
		}
	}
	return ""
}

// passedThrough names the tree's files that git has put into the working tree and taken out again since it was read,
// as a visit to another branch does. Such a file leaves no other trace.
func (r *reader) passedThrough(t *tree) (names []string) {
	repository := r.repository()
	reflog, err := os.Open(repository.reflog)
	if err != nil {
		return nil
	}
	defer reflog.Close()
	moves, _ := io.ReadAll(io.NewSectionReader(reflog, repository.reflogSize, 1<<20))
	for move := range strings.Lines(string(moves)) {
		// A move reads as "old new who when\twhat", and a commit changes no file.
		commits, what, _ := strings.Cut(move, "\t")
		if fields := strings.Fields(commits); len(fields) > 1 && !strings.HasPrefix(what, "commit") {
			gone, _ := git.Output(context.Background(), repository.top, "diff-index", "-z", "--name-only", "--diff-filter=D", "--end-of-options", fields[1], "--")
			for name := range strings.SplitSeq(gone, "\x00") {
				if path := filepath.Join(repository.top, name); name != "" && r.takes(t.rules, path) && !r.isOutput(path, nil) {
					within, _ := files.Within(r.root, path)
					names = append(names, within)
				}
			}
		}
	}
	return names
}
