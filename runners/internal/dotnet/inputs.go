package dotnet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// imported are the files that MSBuild reads into each project beneath them.
var imported = []string{"Directory.Build.props", "Directory.Build.targets", "Directory.Packages.props"}

var (
	reference  = regexp.MustCompile(`(?i)<(ProjectReference|Import|Compile)\b[^>]*?\s(?:Include|Project)\s*=\s*(?:"([^"]*)"|'([^']*)')`)
	definition = regexp.MustCompile(`<(\w+)(?:\s[^>]*)?>([^<]+)</`)
	use        = regexp.MustCompile(`\$\((\w+)\)`)
)

// findInputs reads the project files by itself, so it follows a reference under any condition and needs no SDK.
func findInputs(ctx context.Context, s driver.Suite) ([]runnerinfo.Input, error) {
	var projects []string
	for _, name := range driverkit.Packages(s.Transport, ".") {
		path := files.Resolve(driverkit.Dir(s), name)
		within, _ := filepath.Glob(filepath.Join(path, "*.*proj"))
		if files.IsRegular(path) {
			within = []string{path}
		} else if within == nil {
			return nil, fmt.Errorf("%w: there is no project in %s", driver.ErrInputsUnknown, name)
		}
		projects = append(projects, within...)
	}
	found, linked := driverkit.Found{Root: s.Root}, driverkit.Found{Root: s.Root}
	var failure error
	reached := driverkit.Reach(projects, func(project string) []string {
		references, err := referencesOf(project, &linked)
		failure = cmp.Or(failure, err)
		return references
	})
	var needed, all []string
	for _, project := range reached {
		needed = append(needed, filepath.Dir(project))
	}
	for _, project := range git.Files(ctx, found.Top(), "--cached", "--others", "--exclude-standard", "--", "*.csproj", "*.fsproj", "*.vbproj") {
		// A project compiles all the code beneath it, even another project's.
		dir := filepath.Join(found.Top(), filepath.Dir(project))
		if !slices.ContainsFunc(needed, func(outer string) bool { _, inside := files.Within(outer, dir); return inside }) {
			all = append(all, dir)
		}
	}
	found.SortModules(needed, all, "cs,fs,vb")
	return append(found.Inputs, linked.Inputs...), failure
}

// referencesOf gives the projects that one refers to, and adds the code that it compiles from other folders.
func referencesOf(project string, found *driverkit.Found) (references []string, err error) {
	var first []string
	for _, dir := range slices.Backward(driverkit.Above(filepath.Dir(project))) {
		for _, name := range imported {
			first = append(first, filepath.Join(dir, name))
		}
	}
	values := map[string][]string{"MSBuildProjectDirectory": {filepath.Dir(project)}}
	driverkit.Reach(append(first, project), func(file string) (imports []string) {
		content, _ := os.ReadFile(file) // most of the first ones do not exist
		values["MSBuildThisFileDirectory"] = []string{filepath.Dir(file) + "/"}
		for _, match := range definition.FindAllStringSubmatch(string(content), -1) {
			values[match[1]] = append(values[match[1]], expand(strings.TrimSpace(match[2]), values)...)
		}
		for _, match := range reference.FindAllStringSubmatch(string(content), -1) {
			isImport := strings.EqualFold(match[1], "Import")
			for _, list := range expand(match[2]+match[3], values) {
				for name := range strings.SplitSeq(strings.ReplaceAll(list, `\`, "/"), ";") {
					switch name = strings.TrimSpace(name); {
					case name == "", isImport && strings.Contains(name, "$("): // the SDK's own, or a file above
					case strings.ContainsAny(name, "$@%"):
						err = fmt.Errorf("%w: only MSBuild can tell where %s leads", driver.ErrInputsUnknown, name)
					case isImport:
						imports = append(imports, filepath.Clean(files.Resolve(filepath.Dir(file), name)))
					case strings.EqualFold(match[1], "Compile"):
						folder, _ := doublestar.SplitPattern(filepath.Clean(files.Resolve(filepath.Dir(project), name)))
						if _, own := files.Within(filepath.Dir(project), folder); !own {
							found.AddIn(folder, ".")
						}
					default:
						matches, _ := doublestar.FilepathGlob(filepath.Clean(files.Resolve(filepath.Dir(project), name)))
						if references = append(references, matches...); matches == nil {
							err = cmp.Or(err, fmt.Errorf("%w: there is no project %s", driver.ErrInputsUnknown, name))
						}
					}
				}
			}
		}
		return imports
	})
	return references, err
}

// expand gives each text that the known values of properties can make of one.
func expand(text string, values map[string][]string) []string {
	const most = 100
	texts := []string{text}
	for _, match := range use.FindAllStringSubmatch(text, -1) {
		var next []string
		for _, partial := range texts {
			for _, value := range values[match[1]] {
				next = append(next, strings.ReplaceAll(partial, match[0], value))
			}
		}
		if len(next) > 0 && len(next) <= most {
			texts = next
		}
	}
	return texts
}
