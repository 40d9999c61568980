package survey

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

// toolchain says how to recognise one kind of suite.
type toolchain struct {
	find func(*Repository) []*Project
	// runner is the guess for a report whose sources are not at hand, if its names look like this.
	runner string
	names  *regexp.Regexp
}

var toolchains = []toolchain{
	{findGo, "go", goReportedName},
	{findCargo, "nextest", regexp.MustCompile(`^[\w-]+(::[\w/-]+)?\.\w+::|^[\w-]+::[\w/-]+\.`)},
	{findPytest, "pytest", regexp.MustCompile(`^[\w.]*\b(test_\w+|\w+_test|tests?)\.([\w.]+\.)?test_\w*(\[|$)`)},
	{findDotnet, "dotnet", regexp.MustCompile(`^\p{Lu}\w*\.[\w.+]+\.\p{Lu}\w*(\(|$)`)},
	{findJVM, "maven", regexp.MustCompile(`^([a-z]\w*\.)+\p{Lu}[\w$]*\.`)},
	{findJavaScript, "vitest", jsReportedName},
}

// Project is tests that one toolchain runs from one folder.
type Project struct {
	Runner, Dir          string
	Args, Command, Build []string
	Env                  map[string]string
	Framework, Platform  string
	Places               []*Place

	// Rows says that the runner can select one parameter row of a test.
	Rows bool

	// explicit is set if the runner's default for `packages` is not these places.
	explicit bool
	// tree gives what `packages` calls a folder and all beneath it. It is nil if there is no such thing.
	tree func(dir string) string
	// titled reports whether a report may hold titles in place of its methods' names. It may be nil.
	titled func() bool
	// placeOf gives the place that a test's name spells, if there is one. It is nil where names spell none.
	placeOf func(r *Repository, dir, name string) (Place, bool)
	// byFile gives what `packages` calls one file, where the tool's config chooses the files. It is nil elsewhere.
	byFile func(file string) string
	// left are the places whose tests the config will not run.
	left []*Place
}

// Place is the least that `packages` can name.
type Place struct {
	Project *Project
	Package string
	// Group is the same for places whose tests one transport may take together.
	Group   string
	Sources []*Source

	// Brokers are those that its tests need a stack for.
	Brokers []*broker.Broker
	// Exclusive says that its tests start their own server or own a port.
	Exclusive bool
	// Reads are the brokers whose address its own files take from a variable.
	Reads []*broker.Broker

	path    string   // its folder or file, from the project's
	support []string // the other files that its tests are built from
}

// Source is a file of tests.
type Source struct {
	Place *Place
	// Mocked says that its path calls its tests unit tests or mocks.
	Mocked bool
	// Apart says that a second build of its package has tests of these names, so they can be no behaviours.
	Apart bool

	file   string
	scopes []string // what the names of its tests start with in a report
	strip  string   // the start of those names that confrun's runner does not report
	// optional is set if the toolchain runs it only when asked to, as with tags.
	optional bool
	tags     []string
	// profiles, unless it is nil, are those of Maven that add its module to the build.
	profiles []string
	builds   func(tags ...string) bool // nil outside Go
	listed   []string                  // the tests whose whole names the file shows
}

// projects gathers sources into places and projects.
type projects struct {
	all    []*Project
	places map[[3]string]*Place
}

// add gives the place of a package, and first makes it or its project from the patterns if they are new.
func (ps *projects) add(project Project, place Place, source Source) *Place {
	key := [3]string{project.Runner, project.Dir, place.Package}
	if ps.places[key] == nil {
		at := slices.IndexFunc(ps.all, func(p *Project) bool { return p.Runner == project.Runner && p.Dir == project.Dir })
		if at < 0 {
			at, ps.all = len(ps.all), append(ps.all, &project)
		}
		if ps.places == nil {
			ps.places = map[[3]string]*Place{}
		}
		place.Project, place.Group = ps.all[at], cmp.Or(place.Group, path.Join(project.Dir, place.path))
		ps.places[key], place.Project.Places = &place, append(place.Project.Places, &place)
	}
	source.Place = ps.places[key]
	source.Place.Sources = append(source.Place.Sources, &source)
	return source.Place
}

// Sources lists the project's files of tests.
func (p *Project) Sources() []*Source {
	var all []*Source
	for _, place := range p.Places {
		all = append(all, place.Sources...)
	}
	return all
}

// LeftOut names the packages whose tests the config will not run.
func (p *Project) LeftOut() []string {
	return lists.Mapped(p.spell(p.left), func(name string) string { return path.Join(p.Dir, name) })
}

// LeftPackages gives the value of `left-out`: the places that the tool would run by itself, and the config does not.
func (p *Project) LeftPackages() []string {
	return p.spell(lists.Kept(p.left, (*Place).isUsual))
}

func (p *Place) isUsual() bool {
	return len(p.Sources) == 0 || slices.ContainsFunc(p.Sources, func(s *Source) bool { return !s.optional })
}

// Path gives the place's folder or file, from the top.
func (p *Place) Path() string { return path.Join(p.Project.Dir, p.path) }

// File gives the source's path, or "" if it is not at hand.
func (s *Source) File() string { return s.file }

// Listed gives the tests whose whole names the file shows.
func (s *Source) Listed() []string { return s.listed }

// Mocked reports whether all its tests are.
func (p *Place) Mocked() bool {
	return len(p.Sources) > 0 && !slices.ContainsFunc(p.Sources, func(s *Source) bool { return !s.Mocked })
}

// Packages gives the shortest value of `packages` that takes these places and no others. It names whole
// folders where it can, so that new tests in them run too.
func (p *Project) Packages(places []*Place) []string {
	if len(places) == len(p.Places) && !p.explicit {
		return nil
	}
	return p.spell(places)
}

func (p *Project) spell(places []*Place) []string {
	others := slices.DeleteFunc(slices.Concat(p.Places, p.left), func(other *Place) bool { return slices.Contains(places, other) })
	var packages []string
	for _, place := range places {
		name := place.Package
		for dir := path.Dir(place.path); p.tree != nil && dir != "."; dir = path.Dir(dir) {
			if !slices.ContainsFunc(others, func(other *Place) bool { return p.takes(dir, other.path) }) && (p.byFile == nil || strings.Contains(dir, "/")) {
				name = p.tree(dir)
			}
		}
		packages = lists.Added(packages, name)
	}
	return lists.Kept(packages, func(name string) bool { return !slices.Contains(packages, name+"/...") })
}

// takes reports whether a folder in `packages` would take a file. Jest and Vitest look for it anywhere in the file's path, so
// they are given no folder of one word.
func (p *Project) takes(dir, file string) bool {
	return inside(dir, file) || p.byFile != nil && strings.Contains(file, dir+"/")
}

// helperFolder matches the path of code that only tests use.
var helperFolder = regexp.MustCompile(`test|conformance|integration|e2e|harness|fixture`)
