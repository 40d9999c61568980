package survey

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	pytestProject = Project{Runner: "pytest", Rows: true, tree: func(dir string) string { return dir }}
	pytestFiles   = strings.Fields("pytest.ini pytest.toml pyproject.toml tox.ini setup.cfg setup.py")
	pytestWord    = regexp.MustCompile(`[^\s"',\[\]]+`)
)

// pytestOption gives the words of a list in the folder's settings, in either INI or TOML.
func (r *Repository) pytestOption(dir, name string) []string {
	option := regexp.MustCompile(`(?m)^` + name + `\s*=[ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)`)
	for _, file := range pytestFiles {
		if value := captured(option, r.read(path.Join(dir, file))); value != "" {
			return pytestWord.FindAllString(value, -1)
		}
	}
	return nil
}

func findPytest(r *Repository) []*Project {
	type settings struct{ globs, paths []string }
	var ps projects
	known := map[string]settings{}
	helpers := map[string][]string{} // by folder
	for _, file := range r.files {
		if path.Ext(file) != ".py" {
			continue
		}
		project := pytestProject
		project.Dir = append(r.holders(file, pytestFiles...), ".")[0]
		s, read := known[project.Dir]
		if !read {
			s = settings{r.pytestOption(project.Dir, "python_files"), r.pytestOption(project.Dir, "testpaths")}
			if len(s.globs) == 0 {
				s.globs = []string{"test_*.py", "*_test.py"}
			}
			known[project.Dir] = s
		}
		own := within(project.Dir, file)
		isTest := slices.ContainsFunc(s.globs, func(glob string) bool { is, _ := path.Match(path.Base(glob), path.Base(file)); return is })
		if !isTest || path.Base(file) == "conftest.py" || path.Base(file) == "__init__.py" {
			helpers[path.Dir(file)] = append(helpers[path.Dir(file)], file)
			continue
		}
		usual := len(s.paths) == 0 || slices.ContainsFunc(s.paths, func(dir string) bool { return inside(path.Clean(dir), own) || strings.Contains(dir, "*") })
		scope := strings.ReplaceAll(strings.TrimSuffix(own, ".py"), "/", ".")
		ps.add(project, Place{Package: own, path: own, Group: project.Dir}, Source{file: file, scopes: []string{scope}, optional: !usual})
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
