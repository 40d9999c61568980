package survey

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// Locator finds the files that a reported test may come from.
type Locator map[string][]*Source

// NewLocator looks in the places. Where two files of one place claim a name, the first has it.
func NewLocator(places []*Place) Locator {
	l := Locator{}
	for _, place := range places {
		for _, s := range place.Sources {
			for _, scope := range s.scopes {
				if !slices.ContainsFunc(l[scope], func(other *Source) bool { return other.Place == place }) {
					l[scope] = append(l[scope], s)
				}
			}
		}
	}
	return l
}

// Find gives a test's file in each place that has one, and its name under confrun's runner. A Go test's name starts
// with its package and a dot, as in a JUnit report.
func (l Locator) Find(reported string) (sources []*Source, name string) {
	for end := len(reported); end > 0; end = strings.LastIndexAny(reported[:end], "./:$+([") {
		if sources = l[reported[:end]]; sources == nil {
			continue
		}
		method, _, _ := strings.Cut(reported[end:], "(")
		if titled := sources[0].Place.Project.titled; titled != nil && strings.Contains(method, " ") && titled() {
			return sources, reported[:end] + ".*"
		}
		return sources, strings.TrimPrefix(reported, sources[0].strip)
	}
	return nil, reported
}

// Places lists those of all the projects.
func (r *Repository) Places() []*Place {
	return slices.Concat(lists.Mapped(r.Projects, func(p *Project) []*Place { return p.Places })...)
}

// Adopt adds to the projects each place that they lack although a test was seen in it, since a list of `packages`
// would drop that test. It gives those places.
func (r *Repository) Adopt(seen []string, among ...*Project) (added []*Place) {
	known := NewLocator(slices.Concat(lists.Mapped(among, func(p *Project) []*Place { return slices.Concat(p.Places, p.left) })...))
	for _, name := range seen {
		switch place := r.placeOf(name, known, among); {
		case place == nil:
			r.Unplaced = append(r.Unplaced, name)
		case !slices.ContainsFunc(place.Project.Places, place.is):
			p := place.Project
			p.Places, p.left, added = append(p.Places, place), slices.DeleteFunc(p.left, place.is), append(added, place)
		}
	}
	return added
}

func (p *Place) is(other *Place) bool { return p.Package == other.Package }

func (r *Repository) placeOf(name string, known Locator, among []*Project) *Place {
	if sources, _ := known.Find(name); len(sources) > 0 {
		return sources[0].Place
	}
	for _, p := range lists.Kept(among, func(p *Project) bool { return p.placeOf != nil }) {
		if place, found := p.placeOf(r, p.Dir, name); found {
			place.Project, place.Group = p, cmp.Or(place.Group, path.Join(p.Dir, place.path))
			return &place
		}
	}
	return nil
}

// KeepReported narrows the repository to the projects that hold the files, under the runner of most of them.
// Of their optional tests it keeps those in the files.
func (r *Repository) KeepReported(files []*Source) {
	seen, scores := map[*Source]bool{}, map[string]int{}
	runner := ""
	for _, s := range files {
		own := s.Place.Project.Runner
		if seen[s], scores[own] = true, scores[own]+1; scores[own] > scores[runner] {
			runner = own
		}
	}
	for _, p := range r.Projects {
		reported := p.Runner == runner && slices.ContainsFunc(p.Sources(), func(s *Source) bool { return seen[s] })
		r.keep(p, func(s *Source) bool { return reported && (seen[s] || !s.optional) })
	}
	r.narrow(r.Projects)
}

// Assume stands in for sources that are not at hand, with one project whose runner is guessed from the names.
func (r *Repository) Assume(reported []string) {
	project := Project{Runner: "command", Dir: ".", Command: []string{"./run-tests.sh", "{{results}}"}}
	for _, t := range toolchains {
		if lists.Share(reported, t.names.MatchString) > 0.5 {
			project = Project{Runner: t.runner, Dir: ".", Rows: t.runner == pytestProject.Runner}
			break
		}
	}
	var ps projects
	module := r.goModule(".")
	named := project.Runner == goProject.Runner || project.Runner == "dotnet" && lists.Share(reported, dotnetAssembly.MatchString) > 0.5
	for _, name := range reported {
		place, source := Place{path: "."}, Source{scopes: []string{name}}
		if pkg := captured(goReportedName, name); pkg != "" && project.Runner == goProject.Runner {
			place, source.strip = Place{Package: pkg, path: pkg}, pkg+"."
			if module != "" && inside(module, pkg) {
				place = goPlace(within(module, pkg))
			}
		} else if file := jsReportedName.FindString(name); project.Runner == "vitest" {
			source.strip = file
		} else if assembly := captured(dotnetAssembly, name); assembly != "" && named {
			place = Place{Package: assembly, path: assembly}
		}
		if place.Package != "" || !named { // among packages with names, a test without one is left to rest
			ps.add(project, place, source)
		}
	}
	if len(ps.all) == 0 {
		ps.all = []*Project{&project}
		project.Places = []*Place{{Project: &project, Group: ".", path: "."}}
	}
	r.Projects = ps.all
}

var dotnetAssembly = regexp.MustCompile(`^([\w.]+?Tests)\.[\w.+]+\.`)

var goReportedName = regexp.MustCompile(`^([\w.~/-]*?(?:/[\w.~-]+?|^[\w-]+))\.(?:Test|Example|Fuzz)\w*(?:/|$)`)
