package survey

import (
	"cmp"
	"encoding/xml"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

var (
	jvmTestFile = regexp.MustCompile(`^(.*/)?src/(test|\w+Test)/(?:(resources)|java|kotlin|groovy|scala)/.*\.(?:java|kt|groovy|scala|properties|ya?ml|conf)$`)
	jvmPackage  = regexp.MustCompile(`(?m)^\s*package\s+([\w.]+)`)
	jvmClass    = regexp.MustCompile(`\b(?:class|object)\s+(\w+)`)
)

// reactor gives the profiles that add each module to a Maven build, with "" where it needs none.
type reactor map[string][]string

func (modules reactor) add(r *Repository, dir, profile string) {
	if slices.Contains(modules[dir], profile) || !r.has[path.Join(dir, "pom.xml")] {
		return
	}
	modules[dir] = append(modules[dir], profile)
	var pom struct {
		pomModules
		Profiles []struct {
			pomModules
			ID     string `xml:"id"`
			Active bool   `xml:"activation>activeByDefault"`
		} `xml:"profiles>profile"`
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(r.Read(path.Join(dir, "pom.xml")), "?")))
	decoder.Strict, decoder.CharsetReader = false, func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	_ = decoder.Decode(&pom) // it keeps what comes before any damage
	for _, module := range pom.folders() {
		modules.add(r, path.Join(dir, module), profile)
	}
	for _, own := range pom.Profiles {
		needed := cmp.Or(strings.TrimSpace(own.ID), "default")
		if own.Active {
			needed = profile
		}
		for _, module := range own.folders() {
			modules.add(r, path.Join(dir, module), needed)
		}
	}
}

type pomModules struct {
	Modules     []string `xml:"modules>module"`
	Subprojects []string `xml:"subprojects>subproject"`
}

func (m pomModules) folders() []string {
	return lists.Mapped(slices.Concat(m.Modules, m.Subprojects), func(module string) string {
		if module = strings.TrimSpace(module); path.Ext(module) == ".xml" {
			return path.Dir(module)
		}
		return module
	})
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
		place.support = resources[place.Path()]
		if place.Project.Runner == "maven" { // it may pass a variable on to the tests
			place.support = append(place.support, path.Join(place.Path(), "pom.xml"))
		}
	}
	return ps.all
}
