package project

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/internal/record/sources"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// Tree gives the content of the transport's files: its sources, or else those under its dir.
func (p *Project) Tree(transport *plan.Transport) (*sources.Tree, error) {
	dir := p.Plan.Path(transport.Dir)
	key := dir
	if transport.Sources != nil {
		key = "transport " + transport.Name
	}
	return p.trees.get(key, func() (tree *sources.Tree, err error) {
		switch info, absent := os.Stat(dir); {
		case absent != nil || !info.IsDir():
			return nil, p.configError(transport, "the dir of transport %s, %s, is not a folder; give one relative to the config", transport.Name, transport.Dir)
		case transport.Sources == nil:
			tree, err = p.reader.Folder(dir)
		default:
			tree, err = p.listedTree(transport)
		}
		if _, isConfigs := err.(*plan.Error); err != nil && !isConfigs { //nolint:errorlint // it is never wrapped
			err = fmt.Errorf("cannot read the sources of %s: %w", transport.Name, err)
		}
		return tree, err
	})
}

// ReadSources reads the units' files side by side, since a toolchain may take a while to name them.
func (p *Project) ReadSources(units []plan.Unit) error {
	units = slices.CompactFunc(slices.Clone(units), func(a, b plan.Unit) bool { return a.Transport == b.Transport && a.Stack == b.Stack })
	return cmp.Or(iter.Map(units, func(unit *plan.Unit) error {
		_, err := p.Sources(*unit)
		return err
	})...)
}

func (p *Project) configError(transport *plan.Transport, format string, args ...any) error {
	return &plan.Error{File: files.Nearby(p.Plan.File), Line: transport.Line, Message: fmt.Sprintf(format, args...)}
}

func (p *Project) listedTree(transport *plan.Transport) (*sources.Tree, error) {
	for _, glob := range transport.Sources {
		if rule := sources.RuleFor(glob); glob != plan.AutoSources && !rule.LeavesOut && p.later == nil && !p.reader.Matches(rule) {
			return nil, p.configError(transport, "%q, in the sources of transport %s, matches no file that git does not ignore; write it from the config's folder, or remove it",
				glob, transport.Name)
		}
	}
	var auto []sources.Rule
	var err error
	if slices.Contains(transport.Sources, plan.AutoSources) {
		if auto, err = p.autoRules(transport); err != nil {
			return nil, err
		}
	}
	tree, err := p.reader.Select(transport.Name, rulesOf(transport, auto))
	if err == nil && len(tree.Paths()) == 0 && p.later == nil {
		err = p.configError(transport, "the sources of transport %s hold no file that git does not ignore, so no edit would ever run it again; check its globs", transport.Name)
	}
	return tree, err
}

func rulesOf(transport *plan.Transport, auto []sources.Rule) (rules []sources.Rule) {
	for _, glob := range transport.Sources {
		if glob == plan.AutoSources {
			rules = append(rules, auto...)
		} else {
			rules = append(rules, sources.RuleFor(glob))
		}
	}
	return rules
}

// Undeclared says which files the unit's tests read outside its sources, and what to add; or it gives "".
// The paths are those of a run in root, which is the config's folder or its place in a copy.
func (p *Project) Undeclared(unit plan.Unit, root string, opened []string) string {
	tree, err := p.Tree(unit.Transport)
	if err != nil || len(opened) == 0 {
		return ""
	}
	stack, _ := p.stackFiles(unit.Stack)
	ofStack, realRoot := stack.Manifest(), files.Real(root)
	var globs []string
	for _, path := range opened {
		// The first link on the way stands for the file, since a link among the sources brings in what it leads to.
		var name string
		for _, step := range files.Route(path) {
			if name, _ = files.Within(realRoot, step); p.reader.Lists(name) {
				break
			}
		}
		if glob := tree.Lacks(name); glob != "" && ofStack[name] == "" && !slices.Contains(globs, fmt.Sprintf("%q", glob)) {
			globs = append(globs, fmt.Sprintf("%q", glob))
		}
	}
	if globs == nil {
		return ""
	}
	const named = 10
	var listed []string
	for _, glob := range unit.Transport.Sources {
		listed = append(listed, fmt.Sprintf("%q", glob))
	}
	return fmt.Sprintf("the tests read files that are not among their sources, so an edit to those would go unseen. Give transport %s the line\nsources: [%s]",
		unit.Transport.Name, strings.Join(append(listed, globs[:min(len(globs), named)]...), ", "))
}
