package sources

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// treeKey is the same for units that depend on the same files.
type treeKey struct {
	transport *plan.Transport // nil for the whole repository
	// answersForDir is set for a rest unit that has to run again when a test may have been added to its dir.
	answersForDir bool
}

// treeOf gives the content of the files that a unit's tests may depend on.
func (c *Checkout) treeOf(unit plan.Unit) (*tree, error) {
	transport := unit.Transport
	if info, absent := os.Stat(c.plan.Path(transport.Dir)); absent != nil || !info.IsDir() {
		return nil, c.configError(transport, "the dir of transport %s, %s, is not a folder; give one relative to the config", transport.Name, transport.Dir)
	}
	key := treeKey{transport: transport}
	if transport.Sources != nil && unit.Rest != nil {
		// Without `packages` it runs a new test wherever that lies, and only `auto` is sure to see one.
		key.answersForDir = unit.Rest.Claims != nil || transport.Packages == nil && !slices.Contains(transport.Sources, plan.AutoSources)
	}
	if transport.Sources == nil && c.reader.lists(transport.Dir) {
		key.transport = nil
	}
	tree, err := c.trees.Get(key, func() (*tree, error) { return c.readTree(unit, key.answersForDir) })
	if _, isConfigs := errors.AsType[*plan.Error](err); err != nil && !isConfigs {
		err = fmt.Errorf("cannot read the sources of %s: %w", transport.Name, err)
	}
	return tree, err
}

func (c *Checkout) readTree(unit plan.Unit, answersForDir bool) (*tree, error) {
	transport := unit.Transport
	if transport.Sources == nil {
		return c.reader.read(c.everything(transport))
	}
	var rules []rule
	for _, entry := range transport.Sources {
		next, err := c.ruleFor(transport, entry)
		if err != nil {
			return nil, err
		}
		rules = append(rules, next)
	}
	tree, err := c.reader.readThroughLinks(rules)
	if err == nil && answersForDir {
		tree, err = c.reader.read(append(newTestRules(unit), tree.rules...))
	}
	if err == nil && c.current == nil && !slices.ContainsFunc(tree.entries, func(e entry) bool { return !e.nameOnly }) {
		err = c.configError(transport, "the sources of transport %s hold no file that git does not ignore, so no edit would ever run it again; check its globs", transport.Name)
	}
	return tree, err
}

var testFile = regexp.MustCompile(`(^|/)(test_[^/]*\.py|conftest\.py)$|_test\.(go|py)$|\.(test|spec)\.\w+$`)

// newTestRules take what shows that a test has appeared in a rest unit's dir: the name of each file, and the content of
// the test files that no transport claims.
func newTestRules(unit plan.Unit) []rule {
	dir := unit.Transport.Dir
	unclaimed := []rule{{path: dir, only: testFile.MatchString}}
	for _, claim := range unit.Rest.Claims {
		for _, entry := range claim.Packages {
			claimed := rule{path: path.Join(claim.Dir, strings.TrimSuffix(entry, "...")), leavesOut: true}
			if runnerinfo.Named(unit.Transport.Runner).GoNames && !strings.HasSuffix(entry, "...") {
				claimed.only = func(name string) bool { return !strings.Contains(name, "/") }
			}
			unclaimed = append(unclaimed, claimed)
		}
	}
	return []rule{{group: []rule{{path: dir, nameOnly: true}, {path: dir, only: isProse, leavesOut: true}}}, {group: unclaimed}}
}

// everything takes the repository, and the transport's dir even if that lies outside it or is ignored as a whole.
func (c *Checkout) everything(transport *plan.Transport) []rule {
	top, _ := files.Within(c.plan.Root, c.reader.repository().top)
	if c.reader.lists(transport.Dir) {
		return []rule{{path: top}}
	}
	return []rule{{path: top}, {path: transport.Dir, evenIfIgnored: true}}
}

func (c *Checkout) ruleFor(transport *plan.Transport, entry string) (rule, error) {
	if entry == plan.AutoSources {
		rules, err := c.autoRules(transport)
		return rule{group: rules}, err
	}
	glob := globRule(entry)
	if !glob.leavesOut && c.current == nil && !c.reader.matches(glob) {
		return glob, c.configError(transport, "%q, in the sources of transport %s, matches no file that git does not ignore; write it from the config's folder, or remove it",
			entry, transport.Name)
	}
	return glob, nil
}

func (c *Checkout) configError(transport *plan.Transport, format string, args ...any) error {
	return &plan.Error{File: files.Nearby(c.plan.File), Line: transport.Line, Message: fmt.Sprintf(format, args...)}
}
