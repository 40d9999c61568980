package survey

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

var (
	integrationWords = slices.Concat(broker.Words, words.Of("integration integrationtest integ it e2e functional acceptance conformance contract docker"))
	sampleWords      = words.Of("example examples sample samples docs demo demos benchmark benchmarks tools")
)

// inPaths reports whether a file is among those that init was told to look at.
func (r *Repository) inPaths(file string) bool {
	return len(r.Paths) == 0 || slices.ContainsFunc(r.Paths, func(dir string) bool { return inside(dir, file) })
}

// ChooseSuite keeps the projects that make up the repository's test job: those of one runner, apart from examples.
// It adds the optional tests that the project's commands or args ask for, or that are named like integration tests.
func (r *Repository) ChooseSuite(args []string) {
	chosen := lists.Kept(r.Projects, func(p *Project) bool {
		return slices.ContainsFunc(p.Sources(), func(s *Source) bool { return r.inPaths(s.file) })
	})
	if own := lists.Kept(chosen, func(p *Project) bool {
		return !sampleWords.In(p.Dir) && (!p.explicit || !sampleWords.In(p.Places[0].Package))
	}); len(own) > 0 {
		chosen = own
	}
	if len(chosen) > 0 {
		chosen = slices.MaxFunc(lists.Grouped(chosen, func(p *Project) string { return p.Runner }), func(a, b []*Project) int {
			return slices.Compare(r.standing(a), r.standing(b))
		})
	}
	var unasked []string
	for _, p := range chosen {
		wanted := r.wanted(p, args)
		for _, s := range p.Sources() {
			if r.inPaths(s.file) && !wanted(s) {
				unasked = lists.Added(unasked, s.tags...)
			}
		}
		r.keep(p, wanted)
	}
	if len(unasked) > 0 {
		r.Notef("Left out the tests with the build tags %s; name a tag after `--` to take them, as in `-- -tags %s`.", strings.Join(unasked, ", "), unasked[0])
	}
	r.narrow(chosen)
}

// standing orders the languages of a repository: by whether its own commands run their tests, then by the files that
// are named for a broker or as integration tests, and then by all their files.
func (r *Repository) standing(projects []*Project) []int {
	sources := slices.Concat(lists.Mapped(projects, (*Project).Sources)...)
	called := lists.Count(projects, func(p *Project) bool { return len(r.callsFor(p)) > 0 })
	return []int{min(called, 1), lists.Count(sources, func(s *Source) bool { return integrationWords.In(s.file) }), len(sources)}
}

// wanted gives a test of whether a file of the project's is to run.
func (r *Repository) wanted(p *Project, args []string) func(*Source) bool {
	calls := r.callsFor(p)
	ownTags, _ := cutTags(args)
	if ownTags == nil {
		args = slices.Concat(args, declaredTags(calls))
	}
	for _, c := range calls {
		args = slices.Concat(args, slices.Concat(c.options(rulesOf[p.Runner].widening)...))
	}
	asked := strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return strings.ContainsRune(" ,=", r) })
	return func(s *Source) bool {
		switch own := within(p.Dir, s.file); {
		case s.profiles != nil:
			return slices.ContainsFunc(s.profiles, func(id string) bool { return slices.Contains(asked, id) || slices.Contains(asked, "-P"+id) })
		case len(s.tags) == 0:
			return !s.optional || len(r.Paths) > 0 || declares(calls, s.file) || integrationWords.In(own) && !sampleWords.In(path.Dir(own))
		}
		return !slices.ContainsFunc(s.tags, func(tag string) bool {
			return (ownTags != nil || !integrationWords.In(tag)) && !slices.Contains(asked, tag)
		})
	}
}

// keep narrows a project to the wanted sources under the Paths, and asks for the optional ones among them.
func (r *Repository) keep(p *Project, wanted func(*Source) bool) {
	if len(r.Paths) > 0 && slices.ContainsFunc(p.Sources(), func(s *Source) bool { return !r.inPaths(s.file) }) {
		p.splitByFile()
	}
	var tags []string
	p.Places = slices.DeleteFunc(p.Places, func(place *Place) bool {
		if !slices.ContainsFunc(place.Sources, func(s *Source) bool { return r.inPaths(s.file) && wanted(s) }) {
			p.left, p.explicit = append(p.left, place), p.explicit || place.isUsual()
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

// narrow keeps those of the projects that still have tests, and names the others.
func (r *Repository) narrow(chosen []*Project) {
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(p *Project) bool { return len(p.Places) == 0 })
	var others []string
	for _, p := range r.Projects {
		if !slices.Contains(chosen, p) {
			folder := path.Join(p.Dir, p.onlyPackage())
			others, r.dropped = lists.Added(others, folder+" ("+p.Runner+")"), append(r.dropped, folder)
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

// Account takes what the tool would run by itself and the project's places lack, each spelled as an entry of `packages`.
// It is left out if init passed over its folder on purpose, and otherwise becomes a place.
func (r *Repository) Account(p *Project, untaken []string) {
	for _, entry := range untaken {
		place := &Place{Project: p, Package: entry, path: path.Clean(entry), Group: cmp.Or(p.Places[0].Group, entry)}
		switch file := path.Join(p.Dir, place.path); {
		case slices.ContainsFunc(slices.Concat(p.Places, p.left), place.is):
		case !r.inPaths(file) || slices.ContainsFunc(r.dropped, func(dir string) bool { return dir != p.Dir && inside(dir, file) }):
			p.left = append(p.left, place)
		default:
			p.Places = append(p.Places, place)
		}
	}
}
