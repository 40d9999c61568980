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
)

// findJVM finds Gradle's test tasks and Maven's modules.
func findJVM(r *Repository) []*Project {
	var ps projects
	resources := map[string][]string{}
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
		text := r.read(file)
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
			ps.add(Project{Runner: "maven", Dir: top}, Place{Package: within(top, module), path: within(top, module)}, source)
		}
	}
	for _, p := range ps.all {
		p.titled = sync.OnceValue(func() bool { // a class may inherit its titles from any module
			return slices.ContainsFunc(r.under(p.Dir), func(file string) bool {
				return (path.Ext(file) == ".java" || path.Ext(file) == ".kt") && strings.Contains(r.read(file), "@DisplayName")
			})
		})
	}
	for _, place := range ps.places {
		place.support = resources[path.Join(place.Project.Dir, place.path)]
	}
	return ps.all
}
