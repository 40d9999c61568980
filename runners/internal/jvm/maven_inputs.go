package jvm

import (
	"context"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// pom is what a POM says of other modules, under any profile.
type pom struct {
	Artifact string `xml:"artifactId"`
	Parent   struct {
		Artifact string  `xml:"artifactId"`
		Path     *string `xml:"relativePath"`
	} `xml:"parent"`
	Modules        []string `xml:"modules>module"`
	ProfileModules []string `xml:"profiles>profile>modules>module"`
	Subprojects    []string `xml:"subprojects>subproject"`

	leadsOut bool     // it names a path above its folder, as for more sources, other than a parent's or a module's
	named    []string // each artifact that it may use, as a glob
}

var (
	xmlPreamble = regexp.MustCompile(`^[^<]*<\?xml[^>]*>`)
	managed     = regexp.MustCompile(`(?s)<dependencyManagement>.*?</dependencyManagement>`)
	dependency  = regexp.MustCompile(`(?s)<dependency>.*?</dependency>`)
	artifactID  = regexp.MustCompile(`<artifactId>\s*([^<]*?)\s*</artifactId>`)
	otherPOM    = regexp.MustCompile(`<(relativePath|module|subproject)>[^<]*`)
	property    = regexp.MustCompile(`\$\{[^}]*\}`)
)

// reactor holds POMs by their paths.
type reactor map[string]*pom

// mavenInputs reads the POMs by itself, so it needs no JDK, and takes a module that any profile or plugin names.
func mavenInputs(_ context.Context, s driver.Suite) ([]runnerinfo.Input, error) {
	poms := reactor{}
	if err := poms.read(pomIn(driverkit.Dir(s), ".")); err != nil {
		return nil, err
	}
	all := slices.Sorted(maps.Keys(poms))
	reached := driverkit.Reach(poms.chosen(s, all), func(file string) []string {
		used := slices.DeleteFunc(slices.Clone(all), func(other string) bool {
			return !slices.ContainsFunc(poms[file].named, func(glob string) bool { return sameArtifact(glob, poms[other].Artifact) })
		})
		if parent := poms.parentOf(file); poms[parent] != nil {
			used = append(used, parent)
		}
		return used
	})
	found := driverkit.Found{Root: s.Root}
	var needed, folders []string
	for _, file := range all {
		if folders = append(folders, filepath.Dir(file)); slices.Contains(reached, file) {
			needed = append(needed, filepath.Dir(file))
		}
	}
	if slices.ContainsFunc(reached, func(file string) bool { return poms[file].leadsOut }) {
		needed = folders
	}
	found.SortModules(needed, folders, jvmCode)
	return found.Inputs, nil
}

func sameArtifact(a, b string) bool {
	a, b = property.ReplaceAllString(a, "*"), property.ReplaceAllString(b, "*")
	first, _ := path.Match(a, b)
	second, _ := path.Match(b, a)
	return first || second
}

func (p *pom) modules() []string { return slices.Concat(p.Modules, p.ProfileModules, p.Subprojects) }

func pomIn(dir, name string) string {
	if file := files.Resolve(dir, strings.TrimSpace(name)); files.IsRegular(file) {
		return file
	}
	return filepath.Join(dir, strings.TrimSpace(name), "pom.xml")
}

func (r reactor) parentOf(file string) string {
	if where := r[file].Parent.Path; where != nil {
		return pomIn(filepath.Dir(file), *where)
	} else if r[file].Parent.Artifact == "" {
		return ""
	}
	return pomIn(filepath.Dir(file), "..")
}

// read adds a POM, its modules and its parents.
func (r reactor) read(file string) error {
	if r[file] != nil {
		return nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("%w: %w", driver.ErrInputsUnknown, err)
	}
	// Names and paths are ASCII, whatever the encoding.
	text := strings.ToValidUTF8(xmlPreamble.ReplaceAllString(string(content), ""), "")
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict, r[file] = false, new(pom)
	if err := decoder.Decode(r[file]); err != nil {
		return fmt.Errorf("%w: %s: %w", driver.ErrInputsUnknown, file, err)
	}
	r[file].leadsOut = strings.Contains(otherPOM.ReplaceAllString(text, ""), "../")
	// To manage a version uses no module, but to import a bill of materials does.
	text = managed.ReplaceAllStringFunc(text, func(section string) string {
		return strings.Join(slices.DeleteFunc(dependency.FindAllString(section, -1), func(d string) bool { return !strings.Contains(d, "import") }), "")
	})
	for _, match := range artifactID.FindAllStringSubmatch(text, -1) {
		r[file].named = append(r[file].named, match[1])
	}
	for _, module := range r[file].modules() {
		if err := r.read(pomIn(filepath.Dir(file), module)); err != nil {
			return err
		}
	}
	if parent := r.parentOf(file); files.IsRegular(parent) {
		return r.read(parent)
	}
	return nil
}

// chosen gives the POMs that `packages` selects, or dir where there is none, with all the modules beneath them.
func (r reactor) chosen(s driver.Suite, all []string) []string {
	var selected []string
	for _, selector := range driverkit.Packages(s.Transport, ".") {
		before := len(selected)
		for _, file := range all {
			if artifact := selector[strings.LastIndex(selector, ":")+1:]; file == pomIn(driverkit.Dir(s), selector) || artifact != selector && sameArtifact(artifact, r[file].Artifact) {
				selected = append(selected, file)
			}
		}
		if len(selected) == before {
			return all
		}
	}
	return driverkit.Reach(selected, func(file string) (modules []string) {
		for _, module := range r[file].modules() {
			modules = append(modules, pomIn(filepath.Dir(file), module))
		}
		return modules
	})
}
