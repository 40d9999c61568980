package survey

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/confrun/confrun/internal/scaffold/declared"
)

var (
	pytestProject = Project{Runner: "pytest", Rows: true, tree: func(dir string) string { return dir }, placeOf: pytestPlaceOf}
	// pytestFiles may hold settings, and pytest tries them in this order. Those that are not its own need a section.
	pytestFiles   = strings.Fields("pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg")
	pytestSection = regexp.MustCompile(`(?m)^\s*\[(tool[.:])?pytest[.\]]`)
)

// pytestRoot is the folder that names start from, and its settings.
type pytestRoot struct {
	dir          string
	globs, paths []string
	options      []string // addopts
}

// pytestRootOf follows pytest's rule: the nearest folder with settings, or else with a project's file.
func (r *Repository) pytestRootOf(file string) pytestRoot {
	for _, dir := range r.holders(file, pytestFiles...) {
		for _, name := range pytestFiles {
			if text := r.Read(path.Join(dir, name)); r.has[path.Join(dir, name)] && (strings.Contains(name, "pytest") || pytestSection.MatchString(text)) {
				return pytestRoot{dir, pytestOption(text, "python_files"), pytestOption(text, "testpaths"), pytestOption(text, "addopts")}
			}
		}
	}
	return pytestRoot{dir: slices.Concat(r.holders(file, "pyproject.toml"), r.holders(file, "setup.py"), r.holders(file, pytestFiles...), []string{"."})[0]}
}

// pytestOption gives the words of a setting: a shell's words in INI or in a string of TOML, or else a list of TOML.
func pytestOption(settings, name string) []string {
	value := strings.TrimSpace(captured(regexp.MustCompile(`(?m)^`+name+`\s*=[ \t]*(\[[^\]]*\]|"""(?s:.*?)"""|.*(?:\n[ \t]+\S.*)*)`), settings))
	switch {
	case strings.HasPrefix(value, "["):
		return declared.Words(strings.ReplaceAll(strings.Trim(value, "[]"), ",", " "))
	case strings.HasPrefix(value, `"""`):
		value = strings.TrimSuffix(value[3:], `"""`)
	case strings.HasPrefix(value, `"`), strings.HasPrefix(value, "'"):
		value = strings.Join(declared.Words(value), " ")
	}
	return declared.Words(value)
}

func (r *Repository) isPytestFile(root pytestRoot, file string) bool {
	name, globs := path.Base(file), root.globs
	if len(globs) == 0 {
		globs = []string{"test_*.py", "*_test.py"}
	}
	named := slices.ContainsFunc(globs, func(glob string) bool { is, _ := path.Match(path.Base(glob), name); return is })
	return named && name != "conftest.py" && name != "__init__.py" || slices.Contains(root.options, "--doctest-modules") && root.reaches(file) && strings.Contains(r.Read(file), ">>> ")
}

// reaches reports whether pytest looks at a file when it is given no paths.
func (root pytestRoot) reaches(file string) bool {
	return len(root.paths) == 0 ||
		slices.ContainsFunc(root.paths, func(glob string) bool {
			return doublestar.MatchUnvalidated(path.Join(glob, "**"), within(root.dir, file))
		})
}

func pytestPlace(dir, own string) Place { return Place{Package: own, path: own, Group: dir} }

// pytestPlaceOf finds a file that a plugin collects: a module, or one whose extension is part of the name.
func pytestPlaceOf(r *Repository, dir, name string) (Place, bool) {
	parts := strings.Split(name, ".")
	for end := 1; end < len(parts); end++ {
		for _, extension := range []string{"py", parts[end]} {
			own := path.Join(parts[:end]...) + "." + extension
			if _, err := os.Stat(filepath.Join(r.root, dir, own)); err == nil {
				return pytestPlace(dir, own), true
			}
		}
	}
	return Place{}, false
}

func findPytest(r *Repository) []*Project {
	var ps projects
	roots, helpers := map[string]pytestRoot{}, map[string][]string{} // by folder
	for _, file := range r.files {
		if path.Ext(file) != ".py" {
			continue
		}
		root, known := roots[path.Dir(file)]
		if !known {
			root = r.pytestRootOf(file)
			roots[path.Dir(file)], roots[root.dir] = root, root
		}
		if !r.isPytestFile(root, file) {
			helpers[path.Dir(file)] = append(helpers[path.Dir(file)], file)
			continue
		}
		project, own := pytestProject, within(root.dir, file)
		project.Dir = root.dir
		source := Source{file: file, scopes: []string{strings.ReplaceAll(strings.TrimSuffix(own, ".py"), "/", ".")}}
		if !root.reaches(file) {
			// A member of a workspace that testpaths does not reach is tested from its own folder.
			if members := r.holders(file, "pyproject.toml", "setup.py"); len(members) > 0 && inside(root.dir, members[0]) {
				project.Dir = members[0]
			}
			source.optional = project.Dir == root.dir
		}
		ps.add(project, pytestPlace(project.Dir, within(project.Dir, file)), source)
	}
	// `packages` replaces testpaths, in which plugins may collect any file.
	for _, p := range ps.all {
		for _, glob := range roots[p.Dir].paths {
			found, _ := doublestar.Glob(os.DirFS(filepath.Join(r.root, p.Dir)), path.Clean(glob))
			for _, own := range found {
				if roots[p.Dir].dir == p.Dir && !slices.ContainsFunc(p.Places, func(place *Place) bool { return inside(own, place.path) || inside(place.path, own) }) {
					ps.add(*p, pytestPlace(p.Dir, own), Source{file: path.Join(p.Dir, own)})
				}
			}
		}
	}
	for _, place := range ps.places {
		for dir := place.path; dir != "."; {
			dir = path.Dir(dir)
			for _, helper := range helpers[path.Join(place.Project.Dir, dir)] {
				if path.Base(helper) == "conftest.py" || dir != "." && helperFolder.MatchString(dir) {
					place.support = append(place.support, helper)
				}
			}
		}
	}
	return ps.all
}

var pytestAddOption = regexp.MustCompile(`(?s)addoption\(\s*((?:["']-[\w-]+["'],?\s*)+)([^)]*)`)

// conftestFlags gives the flags that the project's conftest files define, in the form of flagRules: those that may be
// repeated or take no value, and the others.
func (r *Repository) conftestFlags(p *Project) (repeatable, single string) {
	for _, file := range r.Under(p.Dir) {
		if path.Base(file) != "conftest.py" {
			continue
		}
		for _, option := range pytestAddOption.FindAllStringSubmatch(r.Read(file), -1) {
			for _, flag := range declared.Words(strings.ReplaceAll(option[1], ",", " ")) {
				switch {
				case strings.Contains(option[2], "store_true"):
					repeatable += " " + flag
				case strings.Contains(option[2], "append"):
					repeatable += " " + flag + "="
				default:
					single += " " + flag + "="
				}
			}
		}
	}
	return repeatable, single
}
