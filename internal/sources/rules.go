package sources

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/confrun/confrun/internal/sys/files"
)

// rule takes some files into a transport's sources, or leaves them out. A later rule wins.
type rule struct {
	path      string                 // a file or a folder, from the config's folder
	only      func(name string) bool // narrows a folder, by names from there; nil for all of it
	leavesOut bool
	// evenIfIgnored takes a folder that git ignores as a whole.
	evenIfIgnored bool

	// part, unless it is nil, gives what counts of each file. With nameOnly it only counts that the file is there.
	part     func(name string, content []byte) []byte
	nameOnly bool

	// group makes the rule take what these come to, so that they leave out nothing that an earlier rule took.
	group []rule
}

// globRule reads one glob of a config. A plain name takes a file, or all that is beneath a folder.
func globRule(glob string) (r rule) {
	r.path, r.leavesOut = strings.CutPrefix(glob, "!")
	if strings.ContainsAny(r.path, "*?[{") {
		r.path, glob = doublestar.SplitPattern(r.path)
		r.only = func(name string) bool { return matchesGlob(glob, name) }
	}
	return r
}

func (r *rule) covers(name string) bool { return r.only == nil || r.only(name) }

// share ranks how much of a file the rule takes.
func (r *rule) share() int {
	switch {
	case r.nameOnly:
		return 0
	case r.part != nil:
		return 1
	}
	return 2
}

func matchesGlob(glob, name string) bool {
	// Most files of a large tree lie too deep for most globs.
	if strings.Contains(name, "/") && !strings.Contains(glob, "/") && glob != "**" {
		return false
	}
	return glob == "**" || doublestar.MatchUnvalidated(glob, name)
}

// matches reports whether the rule names any file.
func (r *reader) matches(one rule) (found bool) {
	_ = r.each(&one, func(*file) { found = true }) // reading the tree reports an error
	return found
}

// choose gives the files that the rules take, each with the rule that takes the most of it.
func (r *reader) choose(rules []rule) (map[*file]*rule, error) {
	taken := map[*file]*rule{}
	take := func(f *file, by *rule) {
		if earlier := taken[f]; earlier == nil || by.share() >= earlier.share() {
			taken[f] = by
		}
	}
	for i := range rules {
		one := &rules[i]
		var err error
		switch {
		case one.group != nil && len(taken) == 0:
			taken, err = r.choose(one.group)
		case one.group != nil:
			var inGroup map[*file]*rule
			inGroup, err = r.choose(one.group)
			for f, by := range inGroup {
				take(f, by)
			}
		case one.leavesOut:
			err = r.each(one, func(f *file) { delete(taken, f) })
		default:
			err = r.each(one, func(f *file) { take(f, one) })
		}
		if err != nil {
			return nil, err
		}
	}
	return taken, nil
}

// takes reports whether the rules would take the content of a file at that path, were it there.
func (r *reader) takes(rules []rule, path string) bool {
	for _, one := range slices.Backward(rules) {
		if one.group != nil {
			if r.takes(one.group, path) {
				return true
			}
		} else if name, inside := files.Within(files.Resolve(r.root, one.path), path); inside && one.covers(name) {
			return !one.leavesOut && !one.nameOnly
		}
	}
	return false
}

// readThroughLinks is read, with the folders of the repository to which links among the rules' files lead. They come first, so
// that a glob can still leave a part of one out.
func (r *reader) readThroughLinks(rules []rule) (*tree, error) {
	for followed := map[string]bool{}; ; {
		tree, err := r.read(rules)
		if err != nil {
			return nil, err
		}
		targets := map[string]bool{}
		for _, e := range tree.entries {
			if !e.isLink() {
				continue
			}
			for _, path := range files.Route(e.path) {
				if name, _ := files.Within(r.root, path); !followed[name] && r.lists(name) {
					followed[name], targets[name] = true, true
				}
			}
		}
		if len(targets) == 0 {
			return tree, nil
		}
		for name := range targets {
			rules = slices.Insert(rules, 0, rule{path: name})
		}
	}
}
