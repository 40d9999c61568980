package survey

import (
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// Locator finds the file that a reported test comes from.
type Locator map[string]*Source

// NewLocator looks in the projects. Where two files claim one name, the first has it.
func NewLocator(projects ...*Project) Locator {
	l := Locator{}
	for _, p := range projects {
		for _, s := range p.Sources() {
			for _, scope := range s.scopes {
				if l[scope] == nil {
					l[scope] = s
				}
			}
		}
	}
	return l
}

// Find gives a test's file, or nil, and its name under confrun's runner. A Go test's name starts with its
// package and a dot, as in a JUnit report.
func (l Locator) Find(reported string) (source *Source, name string) {
	for end := len(reported); end > 0; end = strings.LastIndexAny(reported[:end], "./:$+([") {
		if source = l[reported[:end]]; source == nil {
			continue
		}
		method, _, _ := strings.Cut(reported[end:], "(")
		if titled := source.Place.Project.titled; titled != nil && strings.Contains(method, " ") && titled() {
			return source, reported[:end] + ".*"
		}
		return source, strings.TrimPrefix(reported, source.strip)
	}
	return nil, reported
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
		p.keep(func(s *Source) bool { return reported && (seen[s] || !s.optional) })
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
	module := captured(goModule, r.read("go.mod"))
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
