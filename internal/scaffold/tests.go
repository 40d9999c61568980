package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners"
)

// test is one that was seen, under the name that confrun's runner gives it.
type test struct {
	testSeen
	source *survey.Source // nil if its file is unknown
	unsure bool           // a file in another place may be its source
}

func (t test) passed() bool { return t.Status == runners.Passed }

func (t test) group() string {
	if t.source == nil {
		return ""
	}
	return t.source.Place.Group
}

// isLeaf keeps a parent that skipped, since no behaviour that takes it can pass.
func isLeaf(t runners.Test) bool { return !t.Parent || t.Status == runners.Skipped }

// fullName gives a Go test's name after its package, and a JavaScript test's after its file.
func fullName(t runners.Test) string {
	if t.Package == "" {
		return t.Name
	}
	return t.Package + "." + t.Name
}

// locate deals out the results of a name that several places claim, as modules with a class of one name do.
func locate(seen []testSeen, places []*survey.Place) []test {
	locator, dealt := survey.NewLocator(places), map[string]int{}
	_, uses := lists.Tally(seen, func(t testSeen) []string { return []string{fullName(t.Test)} })
	return lists.Mapped(seen, func(t testSeen) test {
		located, name := test{testSeen: t}, fullName(t.Test)
		var sources []*survey.Source
		if sources, located.Name = locator.Find(name); len(sources) > 0 {
			located.source, located.unsure = sources[dealt[name]%len(sources)], uses[name]%len(sources) != 0
			dealt[name]++
		}
		return located
	})
}

// reported reads the reports, and narrows the repository to the suite that they come from.
func (s *scaffolding) reported() ([]test, error) {
	var all []runners.Test
	known := survey.NewLocator(s.repo.Places())
	for _, path := range s.Reports {
		own, err := readReport(path, known)
		if err != nil {
			return nil, fmt.Errorf("%w; pass the report of one whole run of the suite, or use --discover", err)
		}
		all = append(all, own...)
	}
	if len(s.repo.Projects) == 0 {
		s.repo.Assume(lists.Mapped(all, fullName))
		s.repo.Notef("Found no sources of tests here, so the runner and its packages are guessed from the names. Check them, and add the stacks.")
	}
	tests := locate(lists.Mapped(all, func(t runners.Test) testSeen { return testSeen{Test: t} }), s.repo.Places())
	var sources []*survey.Source
	var strangers []string
	for _, t := range tests {
		if t.source == nil {
			strangers = append(strangers, t.Name)
		} else {
			sources = append(sources, t.source)
		}
	}
	if len(strangers) > len(sources) {
		return nil, fmt.Errorf("the report seems to be of another project, since this folder has no sources for %s; run init in that project, or use --discover", lists.Some(strangers))
	}
	s.repo.KeepReported(sources)
	if len(s.repo.Projects) == 0 {
		return nil, errors.New("the report has no test under " + strings.Join(s.Paths, ", "))
	}
	s.repo.Adopt(strangers, s.repo.Projects...)
	places := s.repo.Places()
	return lists.Kept(tests, func(t test) bool { return t.source == nil || slices.Contains(places, t.source.Place) }), nil
}

func readReport(path string, known survey.Locator) ([]runners.Test, error) {
	tests, err := runners.ReadReport(path)
	if err != nil {
		return nil, err
	}
	tests = lists.Mapped(lists.Kept(tests, isLeaf), func(t runners.Test) runners.Test {
		t.Name, t.Package = survey.JoinTitles(fullName(t)), ""
		return t
	})
	// The rows of a table may share a name. Without sources to show that they are, most names must be a test's own.
	names, uses := lists.Tally(tests, func(t runners.Test) []string { return []string{t.Name} })
	switch repeated := lists.Kept(names, func(name string) bool { sources, _ := known.Find(name); return uses[name] > 1 && sources == nil }); {
	case len(tests) == 0:
		return nil, errors.New(path + " lists no tests")
	case 2*len(repeated) > len(names):
		return nil, fmt.Errorf("the tests in %s cannot be told apart, since several share each of the names %s", path, lists.Some(repeated))
	}
	return tests, nil
}

// listed gives the tests whose whole names the sources show.
func (s *scaffolding) listed() []test {
	var tests []test
	for _, p := range s.repo.Projects {
		for _, source := range p.Sources() {
			for _, name := range source.Listed() {
				tests = append(tests, test{testSeen: testSeen{Test: runners.Test{Name: name}}, source: source})
			}
		}
	}
	return tests
}

// infer finds the matrix, and the other candidates. It gives all the tests, in the order in which those refer to them.
func (s *scaffolding) infer(tests []test) (matrix infer.Matrix, others []infer.Matrix, _ []test) {
	placed := func(t test) bool { return t.source != nil && !t.unsure && !t.source.Apart }
	eligible := func(t test) bool { return placed(t) && !t.source.Mocked }
	if s.watched() || s.suitePath != "" || !slices.ContainsFunc(tests, eligible) {
		eligible = placed
	}
	chosen, project := lists.Kept(tests, eligible), s.repo.Projects[0]
	suite := infer.Suite{GoNames: runnerinfo.Named(project.Runner).GoNames, Rows: project.Rows, Settled: s.Discover, Tests: lists.Mapped(chosen, s.described)}
	if s.watched() {
		suite.Watched = s.seen.Up
	}
	if s.suitePath != "" {
		text, known := strings.Join(lists.Mapped(s.repo.Under(s.suitePath), s.repo.Read), "\n"), map[string]bool{}
		suite.Spells = func(name string) bool {
			if _, asked := known[name]; !asked {
				known[name] = spells(text, name)
			}
			return known[name]
		}
	}
	matrix, others = infer.Infer(suite)
	return matrix, others, append(chosen, slices.DeleteFunc(tests, eligible)...)
}

func (s *scaffolding) described(t test) infer.Test {
	place := t.source.Place
	described := infer.Test{
		Name: t.Name, Group: place.Group, File: t.source.File(), Defined: s.definition(t), Needs: brokerNames(place.Brokers),
		SelfServed: place.Exclusive, Skipped: t.Status == runners.Skipped, Imposed: t.Imposed, Duration: t.Duration,
	}
	if s.watched() && t.Status != runners.Skipped {
		described.Needs = strings.Join(slices.Sorted(slices.Values(t.Talked)), "-")
	}
	if place.Project.ByFile() && s.watched() && len(place.Project.Places) > 1 {
		described.Group += " " + brokerNames(place.Brokers) // its name does not tell its file
	}
	described.Chosen = s.suitePath != "" && isWithin(s.suitePath, cmp.Or(described.Defined.File, described.File))
	if s.suitePath != "" && described.Defined.File == "" {
		described.InOwnFile = spells(s.repo.Read(described.File), infer.Leaf(t.Name, runnerinfo.Named(place.Project.Runner).GoNames))
	}
	return described
}

// definition gives where a test is written, if its runner told. A path outside the tree stays absolute.
func (s *scaffolding) definition(t test) infer.Definition {
	file := t.Trace.File
	if name, inside := files.Within(s.realRoot, file); inside && file != "" {
		file = name
	}
	return infer.Definition{File: file, Class: t.Trace.Group, Line: t.Trace.Line}
}

// spells reports whether a text holds a test's name as a whole, or as Go reports it.
func spells(text, name string) bool {
	inName := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '_' || unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "_", " ")} {
		for from := 0; spelling != ""; from++ {
			at := strings.Index(text[from:], spelling)
			if at < 0 {
				break
			}
			if from += at; !inName(from-1) && !inName(from+len(spelling)) {
				return true
			}
		}
	}
	return false
}

// ran reports whether the tests are known from a run.
func (s *scaffolding) ran() bool { return s.Discover || len(s.Reports) > 0 }
