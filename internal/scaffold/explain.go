package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// explain says what was inferred, and what is unsure.
func (s *scaffolding) explain(d draft, matrix infer.Matrix, tests []test) {
	for _, service := range s.services {
		if d.uses(service) {
			s.repo.Notes = append(s.repo.Notes, service.Notes...)
		}
	}
	isTest := func(t test) bool { return !t.Parent }
	taken, total := lists.Count(matrix.Tests(), func(i int) bool { return isTest(tests[i]) }), lists.Count(tests, isTest)
	classes := strings.Join(lists.Mapped(d.Classes, func(c infer.Class) string { return fmt.Sprintf("%s (%d)", c.Name, len(c.Behaviours)) }), ", ")
	for _, t := range d.Transports {
		s.repo.Notef("Transport %s %s.", t.ID, t.describe())
	}
	if slices.ContainsFunc(d.Transports, func(t *transport) bool { return len(t.places) < len(t.Places) }) {
		s.repo.Notef("The suite is split by `packages`. `exec` names any new test that those do not hold.")
		if len(s.repo.Unplaced) > 0 {
			s.repo.Notef("Found no sources for %s. They run only if a transport's `packages` hold them, so check that.", lists.Some(s.repo.Unplaced))
		}
	}
	if left := slices.Concat(lists.Mapped(s.repo.Projects, (*survey.Project).LeftOut)...); len(left) > 0 {
		s.repo.Notef("Left out the tests in %s, which were not asked for.", lists.Some(left))
	}
	if unsure := lists.Kept(tests, func(t test) bool { return t.unsure }); len(unsure) > 0 {
		s.repo.Notef("Left to rest, since several packages could hold them: %s.", lists.Some(lists.Mapped(unsure, func(t test) string { return t.Name })))
	}
	switch {
	case classes == "" && s.ran():
		s.repo.Notef("Found no shared suite among the %d tests, so there are no behaviours, and rest units run them all.", total)
	case classes == "":
		s.repo.Notef("The sources alone show no behaviours, so rest units run all the tests.")
	case s.ran():
		s.repo.Notef("Behaviours, by class: %s. They take %d of the %d tests, and rest units run the others.", classes, taken, total)
	default:
		s.repo.Notef("Behaviours, by class: %s. Rest units run the other tests.", classes)
	}
	if classes != "" && s.Discover && len(d.Stacks) == 0 {
		s.repo.Notef("No test was seen to talk to a broker. Remove any row whose tests only mock theirs.")
	}
	if matrix.Gaps > 0 {
		s.repo.Notef("Cells whose tests are skipped or absent: %d. For each, `confrun exec` prints the `confrun exempt` line that makes it N/A.", matrix.Gaps)
	}
	s.repo.Notes = append(s.repo.Notes, matrix.Doubts...)
	s.explainFailures(tests)
}

func (s *scaffolding) explainFailures(tests []test) {
	failures := slices.Concat(lists.Mapped(s.seen.Parts, func(part partSeen) []string { return part.Failures })...)
	if !s.Discover {
		failures = lists.Mapped(lists.Kept(tests, func(t test) bool { return t.Status == runners.Failed }), func(t test) string { return t.Name })
	}
	if len(failures) > 0 {
		s.repo.Notef("Failed in that run, which may have hidden tests beneath them:")
	}
	for _, failure := range failures {
		s.repo.Notef("  %s", failure)
	}
}

// offer lists the suites that were found, and the command that picks each of the others.
func (s *scaffolding) offer(chosen infer.Matrix, others []infer.Matrix, tests []test) {
	const most = 5
	describe := func(m infer.Matrix) (where, text string) {
		text = fmt.Sprintf("%d behaviours", len(m.Behaviours()))
		if len(m.Behaviours()) == 1 {
			text = "1 behaviour"
		}
		if labels := lists.Mapped(m.Transports, func(t infer.Transport) string { return t.Label }); !slices.Contains(labels, "") {
			text += " for " + strings.Join(labels, ", ")
		}
		if len(m.Brokers) == 0 && s.watched() {
			text += ", with no broker"
		}
		where = s.definedIn(lists.Mapped(m.Tests(), func(i int) test { return tests[i] }), m.Origin)
		return where, where + ": " + text
	}
	suite := ""
	if len(chosen.Classes) > 0 {
		if where, text := describe(chosen); where != "" {
			suite = where
			s.repo.Notef("The suite is %s.", text)
		}
	}
	var offered []string
	for _, m := range others {
		where, text := describe(m)
		picksTheSame := suite != "" && isWithin(where, suite)
		if where == "" || picksTheSame || slices.Contains(offered, where) || len(offered) == most {
			continue
		}
		if offered = append(offered, where); len(offered) == 1 {
			s.repo.Notef("Other candidates:")
		}
		s.repo.Notef("  %s\n    %s", text, s.commandWith("--force", "--suite", path.Join(s.root, where)))
	}
}

// definedIn gives the file or folder that defines some tests. Where the runner does not tell, and their own files do not
// spell out all their names, that is the first file which does.
func (s *scaffolding) definedIn(tests []test, origin infer.Origin) string {
	own, _ := lists.Tally(tests, func(t test) []string { return []string{cmp.Or(s.definition(t).File, t.source.File())} })
	if origin == infer.Recurring && own[0] != "" && tests[0].Trace.File == "" {
		goNames := runnerinfo.Named(tests[0].source.Place.Project.Runner).GoNames
		leaves, _ := lists.Tally(tests, func(t test) []string { return []string{infer.Leaf(t.Name, goNames)} })
		spellsAll := func(files ...string) bool {
			text := strings.Join(lists.Mapped(files, s.repo.Read), "\n")
			return !slices.ContainsFunc(leaves, func(leaf string) bool { return !spells(text, leaf) })
		}
		if !spellsAll(own...) {
			for _, file := range s.repo.Under(".") {
				if path.Ext(file) == path.Ext(own[0]) && spellsAll(file) {
					return file
				}
			}
		}
	}
	where := own[0]
	for where != "" && slices.ContainsFunc(own, func(file string) bool { return !isWithin(where, file) }) {
		where = path.Dir(where)
	}
	return where
}

// commandWith spells this run's command line, with more words.
func (s *scaffolding) commandWith(more ...string) string {
	words := []string{"confrun", "init"}
	if s.Config != plan.FileName {
		words = append(words, "--config", s.Config)
	}
	if s.Discover {
		words = append(words, "--discover")
	}
	for _, report := range s.Reports {
		words = append(words, "--report", report)
	}
	for _, b := range s.recipes {
		words = append(words, "--recipe", b.Name)
	}
	if s.Suite != "" && !slices.Contains(more, "--suite") {
		words = append(words, "--suite", s.Suite)
	}
	if s.Force && !slices.Contains(more, "--force") {
		words = append(words, "--force")
	}
	if words = slices.Concat(words, more, s.Paths); len(s.Args) > 0 {
		words = slices.Concat(words, []string{"--"}, s.Args)
	}
	return strings.Join(lists.Mapped(words, survey.Quoted), " ")
}
