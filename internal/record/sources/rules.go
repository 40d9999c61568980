package sources

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/toolchain"
)

// Rule takes some files into a transport's sources, or leaves them out. A later rule wins.
type Rule struct {
	toolchain.Input
	LeavesOut bool
	// Part, unless it is nil, gives what counts of each file.
	Part func(name string, content []byte) []byte
}

// RuleFor reads one glob of a config. A plain name takes a file, or all that is beneath a folder.
func RuleFor(glob string) (rule Rule) {
	rule.Path, rule.LeavesOut = strings.CutPrefix(glob, "!")
	if strings.ContainsAny(rule.Path, "*?[{") {
		rule.Path, rule.Glob = doublestar.SplitPattern(rule.Path)
	}
	return rule
}

// covers takes a name from the rule's Path.
func (rule Rule) covers(rest string) bool {
	return (rule.Glob == "" || matches(rule.Glob, rest)) && !slices.ContainsFunc(rule.Except, func(glob string) bool { return matches(glob, rest) })
}

func matches(glob, name string) bool {
	// Most files of a large tree lie too deep for most globs.
	if strings.Contains(name, "/") && !strings.Contains(glob, "/") && glob != "**" {
		return false
	}
	return glob == "**" || doublestar.MatchUnvalidated(glob, name)
}

// Matches reports whether the rule names any file.
func (r *Reader) Matches(rule Rule) (found bool) {
	_ = r.each(rule.Path, func(rest string) { found = found || rule.covers(rest) }) // reading the tree reports an error
	return found
}

// Select hashes the files that the rules take, and the folders of the repository to which links among them lead.
// id names the selection from one run to the next.
func (r *Reader) Select(id string, rules []Rule) (*Tree, error) {
	for followed := map[string]bool{}; ; {
		tree := &Tree{reader: r, dir: r.Root, rules: rules}
		err := tree.read(id)
		for _, f := range tree.files {
			if !f.isLink() {
				continue
			}
			for _, path := range files.Route(f.path) {
				if name, _ := files.Within(r.Root, path); !followed[name] && r.Lists(name) {
					// It comes first, so that the config can still leave a part of it out.
					followed[name], rules = true, append([]Rule{{Input: toolchain.Input{Path: name}}}, rules...)
				}
			}
		}
		if err != nil || len(rules) == len(tree.rules) {
			return tree, err
		}
	}
}

// choose gives the names that the rules take, sorted, and the part that counts of those that do not count whole.
func (r *Reader) choose(rules []Rule) (names []string, parts map[string]func(string, []byte) []byte, err error) {
	whole, parts := map[string]bool{}, map[string]func(string, []byte) []byte{}
	for _, rule := range rules {
		if err := r.each(rule.Path, func(rest string) {
			if !rule.covers(rest) {
				return
			}
			switch name := r.nameOf(rule.Path, rest); {
			case rule.LeavesOut:
				delete(whole, name)
				delete(parts, name)
			case rule.Part == nil:
				whole[name] = true
				delete(parts, name)
			case !whole[name]:
				parts[name] = rule.Part
			}
		}); err != nil {
			return nil, nil, err
		}
	}
	names = slices.AppendSeq(slices.Collect(maps.Keys(whole)), maps.Keys(parts))
	slices.Sort(names)
	return names, parts, nil
}

// Takes reports whether a file at that path would be in the tree, were it there.
func (t *Tree) Takes(path string) bool {
	if t.rules == nil {
		_, inside := files.Within(t.dir, path)
		return inside
	}
	for _, rule := range slices.Backward(t.rules) {
		if rest, inside := files.Within(files.Resolve(t.dir, rule.Path), path); inside && rule.covers(rest) {
			return !rule.LeavesOut
		}
	}
	return false
}

// Lacks gives the glob that would take in a file or folder that the tests read. It gives "" if the tree holds that,
// or it is no source in any case.
func (t *Tree) Lacks(name string) string {
	path := files.Resolve(t.dir, name)
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return ""
	case info.IsDir():
		// What a folder holds is known only if any new file in it would count.
		if t.reader.Lists(name) && !t.Takes(filepath.Join(path, "a new file")) {
			return strings.TrimPrefix(escape(name)+"/**", "./")
		}
	case t.reader.Lists(name) && !t.Takes(path) && !t.reader.LeaveOut(path, info):
		return escape(name)
	}
	return ""
}

var escape = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]").Replace
