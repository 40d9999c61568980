package survey

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	jvmTestFile = regexp.MustCompile(`^(.*/)?src/(test|\w+Test)/(?:(resources)|java|kotlin|groovy|scala)/.*\.(?:java|kt|groovy|scala|properties|ya?ml|conf)$`)
	jvmPackage  = regexp.MustCompile(`(?m)^\s*package\s+([\w.]+)`)
	jvmClass    = regexp.MustCompile(`\b(?:class|object)\s+(\w+)`)

	pomComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	pomProfile = regexp.MustCompile(`(?s)<profile>.*?</profile>`)
	pomID      = regexp.MustCompile(`<id>\s*([^<\s]+)`)
	pomModule  = regexp.MustCompile(`<(?:module|subproject)>\s*([^<]+?)(?:/[^</]*\.xml)?\s*<`)
)

// reactor gives the profiles that add each module to a Maven build, with "" where it needs none.
type reactor map[string][]string

func (modules reactor) add(r *Repository, dir, profile string) {
	if slices.Contains(modules[dir], profile) || !r.has[path.Join(dir, "pom.xml")] {
		return
	}
	modules[dir] = append(modules[dir], profile)
	pom := pomComment.ReplaceAllString(r.Read(path.Join(dir, "pom.xml")), "")
	for i, part := range append([]string{pomProfile.ReplaceAllString(pom, "")}, pomProfile.FindAllString(pom, -1)...) {
		needed := profile
		if i > 0 && !strings.Contains(part, "<activeByDefault>true") {
			needed = captured(pomID, part+"<id>default")
		}
		for _, module := range allCaptured(pomModule, part) {
			modules.add(r, path.Join(dir, module), needed)
		}
	}
}

// findJVM finds Gradle's test tasks and Maven's modules.
func findJVM(r *Repository) []*Project {
	var ps projects
	resources, reactors := map[string][]string{}, map[string]reactor{}
	for _, file := range r.files {
		parts := jvmTestFile.FindStringSubmatch(file)
		if parts == nil {
			continue
		}
		module, sourceSet := path.Clean(parts[1]), parts[2]
		if parts[3] != "" {
			resources[module] = append(resources[module], file)
			continue
		}
		text := r.Read(file)
		classes := append(allCaptured(jvmClass, text), strings.TrimSuffix(path.Base(file), path.Ext(file)))
		source := Source{file: file, scopes: qualified(captured(jvmPackage, text), classes)}
		gradle := slices.Concat(r.holders(file, "settings.gradle", "settings.gradle.kts"), r.holders(file, "build.gradle", "build.gradle.kts"))
		switch maven := r.holders(file, "pom.xml"); {
		case len(gradle) > 0:
			dir := within(gradle[0], module)
			task := path.Join(dir, sourceSet)
			source.optional = sourceSet != "test"
			place := Place{Package: ":" + strings.ReplaceAll(task, "/", ":"), path: dir, Group: path.Join(gradle[0], strings.TrimSuffix(task, "test"))}
			ps.add(Project{Runner: "gradle", Dir: gradle[0]}, place, source)
		case len(maven) > 0:
			top := maven[len(maven)-1]
			if reactors[top] == nil {
				reactors[top] = reactor{}
				reactors[top].add(r, top, "")
			}
			if profiles := reactors[top][module]; !slices.Contains(profiles, "") {
				source.optional, source.profiles = true, append([]string{}, profiles...)
			}
			ps.add(Project{Runner: "maven", Dir: top}, Place{Package: within(top, module), path: within(top, module)}, source)
		}
	}
	for _, p := range ps.all {
		p.titled = sync.OnceValue(func() bool { // a class may inherit its titles from any module
			return slices.ContainsFunc(r.Under(p.Dir), func(file string) bool {
				return (path.Ext(file) == ".java" || path.Ext(file) == ".kt") && strings.Contains(r.Read(file), "@DisplayName")
			})
		})
	}
	for _, place := range ps.places {
		place.support = resources[path.Join(place.Project.Dir, place.path)]
	}
	return ps.all
}
