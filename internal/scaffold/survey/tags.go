package survey

import (
	"go/build"
	"go/build/constraint"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

var goOtherTags = words.Of("ignore race linux darwin windows freebsd js wasm plan9 arm arm64 amd64 386 tools")

// goTags gives the fewest tags that a file needs, and a test of whether go builds it on this machine with some.
func goTags(file, text string) (tags []string, builds func(tags ...string) bool) {
	header, _, _ := strings.Cut(text, "\npackage ")
	line := ""
	for own := range strings.Lines(header) {
		if own = strings.TrimSpace(own); line == "" && (constraint.IsGoBuild(own) || constraint.IsPlusBuild(own)) {
			line = strings.Clone(own)
		}
	}
	matches := func(name, line string, tags ...string) bool {
		context := build.Default
		context.BuildTags, context.CgoEnabled = tags, true
		context.OpenFile = func(string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(line + "\n\npackage x")), nil
		}
		is, _ := context.MatchFile("", name)
		return is
	}
	builds = func(tags ...string) bool { return matches(path.Base(file), line, tags...) }
	expression, err := constraint.Parse(line)
	if err != nil || builds() {
		return nil, builds
	}
	expression.Eval(func(tag string) bool {
		if !slices.Contains(goOtherTags, tag) && !matches("x.go", "//go:build "+tag) {
			tags = lists.Added(tags, tag)
		}
		return false
	})
	if at := slices.IndexFunc(tags, func(tag string) bool { return builds(tag) }); at >= 0 {
		return tags[at : at+1], builds
	}
	return tags, builds
}

// cutTags parts the build tags, which are nil if no flag gives them, from the other flags.
func cutTags(args []string) (tags, others []string) {
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if flag != "-tags" && flag != "--tags" {
			others = append(others, args[i])
			continue
		}
		if !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		tags = strings.Split(strings.ReplaceAll(value, " ", ","), ",")
	}
	return tags, others
}

func tagsFlag(tags []string) []string {
	if len(tags) == 0 {
		return nil
	}
	return []string{"-tags", strings.Join(tags, ",")}
}

// Pass adds to each project's flags those that the repository declares, and then the user's own. The user's build tags replace its own.
func (r *Repository) Pass(args []string) {
	for _, p := range r.Projects {
		if tags, _ := cutTags(args); tags != nil {
			p.Args = nil
		}
		r.follow(p)
		p.Args = append(p.Args, args...)
		r.buildAgain(p)
	}
}

// buildAgain moves the tests that a project's tags shut out, as with !integration, to projects with the tags that they need.
func (r *Repository) buildAgain(p *Project) {
	tags, flags := cutTags(p.Args)
	isShut := func(s *Source) bool { return s.builds != nil && !s.builds(tags...) }
	shut := lists.Kept(p.Sources(), func(s *Source) bool { return isShut(s) && len(s.scopes) > 0 })
	for _, sources := range lists.Grouped(shut, func(s *Source) string { return strings.Join(s.tags, ",") }) {
		var ps projects
		again := Project{Runner: p.Runner, Dir: p.Dir, Env: p.Env, Args: append(tagsFlag(sources[0].tags), flags...), explicit: true}
		places, _ := lists.Tally(sources, func(s *Source) []*Place { return []*Place{s.Place} })
		for _, place := range places {
			for _, s := range lists.Kept(place.Sources, func(s *Source) bool { return s.builds(sources[0].tags...) }) {
				source := *s
				source.Apart = true
				ps.add(again, Place{Package: place.Package, path: place.path, support: place.support}, source)
			}
		}
		r.Projects = append(r.Projects, ps.all...)
		r.Notef("With -tags %s, go does not build %s. A rest unit builds those packages again, so their other tests may run twice.",
			strings.Join(tags, ","), lists.Some(lists.Mapped(sources, func(s *Source) string { return s.file })))
	}
	for _, s := range shut {
		// That rest unit would leave out a test for having the name of a behaviour's.
		for _, other := range s.Place.Sources {
			clashes := slices.ContainsFunc(other.scopes, func(scope string) bool { return slices.Contains(s.scopes, scope) })
			if other.Apart = other.Apart || clashes; clashes && !isShut(other) {
				r.Notef("Left to rest, since %s has a test of the same name: the tests in %s.", s.file, other.file)
			}
		}
	}
	p.Places = slices.DeleteFunc(p.Places, func(place *Place) bool {
		had := len(place.Sources)
		place.Sources = slices.DeleteFunc(place.Sources, isShut)
		return had > 0 && len(place.Sources) == 0
	})
}
