package scaffold

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/internal/toolchain"
	"github.com/confrun/confrun/runners"
)

// test is one that was seen, under the name that confrun's runner gives it.
type test struct {
	runners.Test
	source *survey.Source // nil if its file is unknown
	unsure bool           // a file in another place may be its source
}

// leaves gives the tests that have none beneath them, a Go test with its package in its name and a JavaScript test with its file.
// It keeps a parent that skipped, since no behaviour that takes it can pass.
func leaves(reported []runners.Test) []runners.Test {
	return lists.Mapped(lists.Kept(reported, func(t runners.Test) bool { return !t.Parent || t.Status == runners.Skipped }), func(t runners.Test) runners.Test {
		if t.Package != "" {
			t.Name = t.Package + "." + t.Name
		}
		return t
	})
}

// locate deals out the results of a name that several places claim, as modules with a class of one name do.
func locate(reported []runners.Test, places []*survey.Place) []test {
	locator, dealt := survey.NewLocator(places), map[string]int{}
	_, uses := lists.Tally(reported, func(t runners.Test) []string { return []string{t.Name} })
	return lists.Mapped(reported, func(t runners.Test) test {
		located := test{Test: t}
		var sources []*survey.Source
		if sources, located.Name = locator.Find(t.Name); len(sources) > 0 {
			located.source, located.unsure = sources[dealt[t.Name]%len(sources)], uses[t.Name]%len(sources) != 0
			dealt[t.Name]++
		}
		return located
	})
}

func nameOf(t runners.Test) string { return t.Name }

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
		s.repo.Assume(lists.Mapped(all, nameOf))
		s.repo.Notef("Found no sources of tests here, so the runner and its packages are guessed from the names. Check them, and add the stacks.")
	}
	tests := locate(all, s.repo.Places())
	var files []*survey.Source
	var strangers []string
	for _, t := range tests {
		if t.source == nil {
			strangers = append(strangers, t.Name)
		} else {
			files = append(files, t.source)
		}
	}
	if len(strangers) > len(files) {
		return nil, fmt.Errorf("the report seems to be of another project, since this folder has no sources for %s; run init in that project, or use --discover", lists.Some(strangers))
	}
	s.repo.KeepReported(files)
	s.repo.Adopt(strangers, s.repo.Projects...)
	return lists.Kept(tests, func(t test) bool { return t.source == nil || slices.Contains(s.repo.Projects, t.source.Place.Project) }), nil
}

func readReport(path string, known survey.Locator) ([]runners.Test, error) {
	tests, err := runners.ReadWholeReport(path)
	if err != nil {
		return nil, err
	}
	tests = lists.Mapped(leaves(tests), func(t runners.Test) runners.Test {
		t.Name = survey.JoinTitles(t.Name)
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
				tests = append(tests, test{Test: runners.Test{Name: name}, source: source})
			}
		}
	}
	return tests
}

// infer finds the matrix in the tests that could use a broker. It gives all the tests, those first.
func (s *scaffolding) infer(tests []test) (infer.Matrix, []test) {
	placed := func(t test) bool { return t.source != nil && !t.unsure && !t.source.Apart }
	eligible := func(t test) bool { return placed(t) && !t.source.Mocked }
	if !slices.ContainsFunc(tests, eligible) {
		eligible = placed
	}
	chosen, project := lists.Kept(tests, eligible), s.repo.Projects[0]
	matrix := infer.Infer(infer.Suite{
		GoNames: toolchain.Named(project.Runner).GoNames, Rows: project.Rows, Settled: s.Discover,
		Tests: lists.Mapped(chosen, func(t test) infer.Test {
			return infer.Test{
				Name: t.Name, Group: t.source.Place.Group, Needs: brokerNames(t.source.Place.Brokers),
				Skipped: t.Status == runners.Skipped, Imposed: t.Imposed, Duration: t.Duration,
			}
		}),
	})
	// The sources show only a part of a suite, which may be the least important one.
	if !s.ran() && !matrix.Convincing() {
		matrix = infer.Matrix{}
	}
	return matrix, append(chosen, slices.DeleteFunc(tests, eligible)...)
}

// ran reports whether the tests are known from a run.
func (s *scaffolding) ran() bool { return s.Discover || len(s.Reports) > 0 }

// explain says what was inferred, and what is unsure.
func (s *scaffolding) explain(d draft, matrix infer.Matrix, tests []test) {
	isTest := func(t test) bool { return !t.Parent }
	behaviours, taken, total := 0, 0, lists.Count(tests, isTest)
	classes := lists.Mapped(d.Classes, func(c infer.Class) string {
		behaviours += len(c.Behaviours)
		return fmt.Sprintf("%s (%d)", c.Name, len(c.Behaviours))
	})
	for _, t := range d.Transports {
		taken += lists.Count(t.Tests, func(i int) bool { return isTest(tests[i]) })
		s.repo.Notef("Transport %s %s.", t.ID, t.describe())
	}
	if slices.ContainsFunc(d.Transports, func(t *transport) bool { return len(t.places) < len(t.Places) }) {
		s.repo.Notef("The suite is split by `packages`, so add each new package or file of tests that those do not hold.")
		if len(s.repo.Unplaced) > 0 {
			s.repo.Notef("Found no sources for %s. They run only if a transport's `packages` hold them, so check that.", lists.Some(s.repo.Unplaced))
		}
	}
	if left := slices.Concat(lists.Mapped(s.repo.Projects, (*survey.Project).LeftOut)...); len(left) > 0 {
		s.repo.Notef("Left out the tests in %s, which the runner takes only when asked to.", lists.Some(left))
	}
	if unsure := lists.Kept(tests, func(t test) bool { return t.unsure }); len(unsure) > 0 {
		s.repo.Notef("Left to rest, since several packages could hold them: %s.", lists.Some(lists.Mapped(unsure, func(t test) string { return t.Name })))
	}
	switch {
	case behaviours == 0 && s.ran():
		s.repo.Notef("None of the %d tests can be a behaviour, which needs a stable name and a test that runs. Rest units run them all.", total)
	case behaviours == 0:
		s.repo.Notef("The sources alone show no behaviours, so rest units run all the tests.")
	case s.ran():
		s.repo.Notef("Behaviours, by class: %s. They take %d of the %d tests, and rest units run the others.", strings.Join(classes, ", "), taken, total)
	default:
		s.repo.Notef("Behaviours, by class: %s. Rest units run the other tests.", strings.Join(classes, ", "))
	}
	if behaviours > 0 && !matrix.Recurs {
		s.repo.Notef("Unsure of the behaviours: no names recur under several parents, so the likeliest tests became one row. Remove any that do not belong in the ledger.")
	}
	if matrix.Gaps > 0 {
		s.repo.Notef("Cells whose tests are skipped or absent: %d. For each, `confrun exec` prints the `confrun exempt` line that makes it N/A.", matrix.Gaps)
	}
	s.repo.Notes = append(s.repo.Notes, matrix.Doubts...)
	if failed := lists.Kept(tests, func(t test) bool { return t.Status == runners.Failed }); len(failed) > 0 {
		s.repo.Notef("Failed in that run: %s. A failure may have hidden the tests beneath it.", lists.Some(lists.Mapped(failed, func(t test) string { return t.Name })))
	}
}
