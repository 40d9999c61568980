package survey

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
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
	Runner, Dir         string
	Args, Command       []string
	Framework, Platform string
	Places              []*Place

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

	path    string   // its folder or file, from the project's
	support []string // the other files that its tests are built from
}

// Source is a file of tests.
type Source struct {
	Place *Place
	// Mocked says that its tests use no real broker.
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
	return lists.Mapped(p.left, func(place *Place) string { return path.Join(p.Dir, place.path) })
}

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
	others := slices.DeleteFunc(slices.Concat(p.Places, p.left), func(other *Place) bool { return slices.Contains(places, other) })
	var packages []string
	for _, place := range places {
		name := place.Package
		for dir := path.Dir(place.path); p.tree != nil && dir != "."; dir = path.Dir(dir) {
			if !slices.ContainsFunc(others, func(other *Place) bool { return inside(dir, other.path) }) {
				name = p.tree(dir)
			}
		}
		packages = lists.Added(packages, name)
	}
	return lists.Kept(packages, func(name string) bool { return !slices.Contains(packages, name+"/...") })
}

// keep narrows the project to some of its sources, and asks for the optional ones among them.
func (p *Project) keep(wanted func(*Source) bool) {
	var tags []string
	p.Places = slices.DeleteFunc(p.Places, func(place *Place) bool {
		usual := slices.ContainsFunc(place.Sources, func(s *Source) bool { return !s.optional })
		if !slices.ContainsFunc(place.Sources, wanted) {
			p.left, p.explicit = append(p.left, place), p.explicit || usual
			return true
		}
		place.Sources = slices.DeleteFunc(place.Sources, func(s *Source) bool { return s.optional && !wanted(s) })
		for _, s := range place.Sources {
			tags, p.explicit = lists.Added(tags, s.tags...), p.explicit || s.optional && len(s.tags) == 0
		}
		return false
	})
	if len(tags) > 0 {
		p.Args = tagsFlag(tags)
	}
}

var (
	integrationWords = slices.Concat(broker.Words, words.Of("integration integrationtest integ it e2e functional acceptance conformance contract docker"))
	sampleWords      = words.Of("example examples sample samples docs demo demos benchmark benchmarks tools")
	suiteWords       = slices.Concat(integrationWords, words.Of("requeue nack reject delay pubsub gateway transport driver broker queue"))
)

// ChooseSuite keeps the projects that most likely make up the repository's test job: those of one runner,
// apart from examples. It adds the optional tests that look like integration tests, or that args name.
func (r *Repository) ChooseSuite(args []string) {
	isSample := func(p *Project) bool {
		return sampleWords.In(p.Dir) || p.explicit && sampleWords.In(p.Places[0].Package)
	}
	chosen := slices.DeleteFunc(slices.Clone(r.Projects), isSample)
	if len(chosen) == 0 {
		chosen = slices.Clone(r.Projects)
	}
	scores := map[string]int{}
	for _, p := range chosen {
		for _, s := range p.Sources() {
			scores[p.Runner] += 1 + 3*len(suiteWords.Find(s.file))
		}
	}
	if len(chosen) > 0 {
		runner := slices.MaxFunc(chosen, func(a, b *Project) int { return cmp.Compare(scores[a.Runner], scores[b.Runner]) }).Runner
		chosen = slices.DeleteFunc(chosen, func(p *Project) bool { return p.Runner != runner })
	}
	asked := strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return strings.ContainsRune(" ,=", r) })
	var unasked []string
	ownTags, _ := cutTags(args)
	for _, p := range chosen {
		wanted := func(s *Source) bool {
			switch own := within(p.Dir, s.file); {
			case s.profiles != nil:
				return slices.ContainsFunc(s.profiles, func(id string) bool { return slices.Contains(asked, id) || slices.Contains(asked, "-P"+id) })
			case len(s.tags) == 0:
				return !s.optional || integrationWords.In(own) && !sampleWords.In(path.Dir(own))
			}
			return !slices.ContainsFunc(s.tags, func(tag string) bool {
				return (ownTags != nil || !integrationWords.In(tag)) && !slices.Contains(asked, tag)
			})
		}
		for _, s := range p.Sources() {
			if !wanted(s) {
				unasked = lists.Added(unasked, s.tags...)
			}
		}
		p.keep(wanted)
	}
	if len(unasked) > 0 {
		r.Notef("Left out the tests with the build tags %s; name a tag after `--` to take them, as in `-- -tags %s`.", strings.Join(unasked, ", "), unasked[0])
	}
	r.narrow(chosen)
}

// narrow keeps those of the projects that still have tests, and names the others.
func (r *Repository) narrow(chosen []*Project) {
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(p *Project) bool { return len(p.Places) == 0 })
	var others []string
	for _, p := range r.Projects {
		if !slices.Contains(chosen, p) {
			others = lists.Added(others, path.Join(p.Dir, p.onlyPackage())+" ("+p.Runner+")")
		}
	}
	if r.Projects = chosen; len(others) > 0 {
		r.Notef("Left out the tests in %s.", lists.Some(others))
	}
}

// onlyPackage gives the package of a project that is known by it, or "".
func (p *Project) onlyPackage() string {
	if all := slices.Concat(p.Places, p.left); len(all) == 1 && p.tree == nil && p.explicit {
		return all[0].path
	}
	return ""
}

// helperFolder matches the path of code that only tests use.
var helperFolder = regexp.MustCompile(`test|conformance|integration|e2e|harness|fixture`)
