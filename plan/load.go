package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/sys/files"
)

// FileName is the config's usual name.
const FileName = "confrun.yaml"

// Find gives the absolute path of the config in dir, or in the nearest folder above it.
func Find(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	folder, found := files.FindAbove(start, FileName)
	// Ignoring a misnamed config might run the one in a folder above in its place.
	if nearer, misnamed := files.FindAbove(start, "confrun.yml"); misnamed && len(nearer) > len(folder) {
		return "", fmt.Errorf("found %s; rename it to %s, or name it with --config", filepath.Join(nearer, "confrun.yml"), FileName)
	}
	if !found {
		return "", fmt.Errorf("there is no %s in %s or above; write one with `confrun init`, or name it with --config", FileName, start)
	}
	return filepath.Join(folder, FileName), nil
}

// reader turns YAML into a plan. It keeps its first error and hands out zero values after one, so
// that reading code needs no check at each step.
type reader struct {
	file  string
	lines []string
	err   *Error
	plan  *Plan

	inStack        placeholders         // those of the stack that is being read
	stacks         map[string]*Stack    // by folded name
	classes        []classKeys          // those that have behaviours
	testKeys       map[*Behaviour]value // where each behaviour names its test
	mutantTargets  []mutantTarget
	configurations []configurationKeys
	withRest       []*transportKeys
	behaviours     map[string]*Behaviour // by folded id
	rows           map[string]value      // by rowKey
	expectations   int
}

// Load reads and checks a config. A mistake in it is an *Error. Load reads no other file: whether the
// config's paths exist is found when they are used.
func Load(file string) (*Plan, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	absolute = filepath.Join(files.Real(filepath.Dir(absolute)), filepath.Base(absolute)) // so that ".." leads where it does for the tests
	text, err := readText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; check the path, or write a config with `confrun init`", err)
	} else if err != nil {
		return nil, err
	}
	r := &reader{
		file: file, plan: &Plan{File: absolute, Root: filepath.Dir(absolute)},
		stacks: map[string]*Stack{}, testKeys: map[*Behaviour]value{}, rows: map[string]value{},
		behaviours: map[string]*Behaviour{},
	}
	if root := r.document(text); root != nil {
		r.readPlan(value{r: r, key: root, node: root}.section("the config"))
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.plan, nil
}

// topKeys are the keys at the top of the config.
type topKeys struct {
	Version int           `key:"version,version,required" example:"1"` // The version of this format.
	Budget  time.Duration `key:"timeout,duration" default:"20m"`       // A unit's budget, unless its class or transport sets one.
	*Plan
}

func (r *reader) readPlan(s *section) {
	s.values = slices.DeleteFunc(s.values, holdsAnchors)
	// A newer config's new keys are not the user's mistake, so its version is checked first.
	if s.has("version") {
		readVersion(s.get("version"))
	}
	p := r.plan
	top := topKeys{Plan: p}
	s.decode(&top)
	if len(r.configurations) > 0 {
		s.need("classes")
	} else {
		s.refuse("no transport has a name for the behaviours' tests", "classes")
	}
	p.Evidence = strings.TrimSuffix(p.Ledger, path.Ext(p.Ledger)) + EvidenceSuffix
	if p.Path(p.Ledger) == p.File || p.Ledger == "." {
		s.get("ledger").fail("ledger must name a Markdown file of its own, such as conformance-status.md")
	}
	if slices.Contains([]string{p.Path(p.Ledger), p.Path(p.Evidence), p.File}, p.Path(p.Durations)) {
		s.get("durations").fail("durations must name a file of its own, such as confrun-durations.json")
	}
	r.resolveMutants()
	if r.split(top.Budget); r.err == nil && r.withRest != nil {
		r.addRestUnits(top.Budget)
	}
}

// holdsAnchors reports whether a top-level entry is only there for aliases to refer to.
func holdsAnchors(v value) bool { return strings.HasPrefix(v.name, "x-") && anchored(v.node) }

func anchored(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, anchored)
}

func readVersion(v value) int {
	const version = 1
	switch n, err := strconv.ParseFloat(v.text(), 64); {
	case err == nil && n > version:
		v.fail("this config is version %s, and this confrun knows only version %d; install a newer confrun", v.text(), version)
	case err != nil || n != version:
		v.fail("version must be %d, not %s", version, describe(v.node))
	}
	return version
}

func readHarnessError(v value) *regexp.Regexp {
	expression := v.regexp()
	if expression.MatchString("") {
		v.fail("this pattern matches any error, so no failure would ever count; name the harness's own words")
	}
	return expression
}

func readHandle(v value) string {
	handle := strings.TrimPrefix(v.line(), "@")
	if handle == "" || strings.ContainsAny(handle, " ,@") {
		v.fail(`sign-off takes a list of handles, such as ["@messaging-team"], not %s`, describe(v.node))
	}
	return "@" + handle
}
