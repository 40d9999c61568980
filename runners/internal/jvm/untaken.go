package jvm

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// parts is what the plugins tell of a whole build, as values by kind and key. Each kind is described where it is used.
type parts map[string]map[string][]string

func partsFile(a driverkit.Attempt) string { return filepath.Join(a.Results, "parts") }

// partsFlag asks a plugin for the build's parts, if the unit answers for them all.
func partsFlag(a driverkit.Attempt, flag string) []string {
	if !a.Unit.Accounts() {
		return nil
	}
	return []string{flag + partsFile(a)}
}

// untakenBy reads what the attempt's own run of the tool has told, and hands it to find with the transport's folder.
func untakenBy(find func(parts, string, []plan.Claim) []string) driverkit.FindUntaken {
	return func(_ context.Context, a driverkit.Attempt, claims []plan.Claim) ([]string, error) {
		text, err := os.ReadFile(partsFile(a))
		all := parts{}
		for line := range strings.Lines(string(text)) {
			kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			key, value, _ := strings.Cut(rest, "\t")
			if all[kind] == nil {
				all[kind] = map[string][]string{}
			}
			all[kind][key] = append(all[kind][key], value)
		}
		return find(all, a.RealDir(), claims), err
	}
}

var (
	// A framework finds a test by an annotation, or by what its class extends.
	signOfTests  = regexp.MustCompile(`@[\w.]*(?:Test|RunWith|Suite|Property|Example|Theory|Factory|Nested|Cucumber)|\b(?:extends|implements)\b|\bclass\b[^{]*:`)
	firstType    = regexp.MustCompile(`(?m)^[\w \t]*?\b(abstract class|interface|trait|class|object|enum|record) \w`)
	nestedStatic = regexp.MustCompile(`\bstatic (?:final )?class [^{]*\bextends\b`)
)

// hasTests reports whether any of a part's test sources is more than a helper or a base class.
func (p parts) hasTests(part string) bool {
	return slices.ContainsFunc(p["test"][part], func(path string) bool {
		text, err := os.ReadFile(path)
		if err != nil || !slices.Contains([]string{".java", ".kt", ".groovy", ".scala"}, filepath.Ext(path)) {
			return true // the build's own file stands for tests that come from elsewhere
		}
		types := firstType.FindAllSubmatch(text, -1)
		isBase := len(types) > 0 && slices.Contains([]string{"abstract class", "interface", "trait"}, string(types[0][1]))
		holdsOthers := nestedStatic.Match(text) || slices.ContainsFunc(types[min(1, len(types)):], func(match [][]byte) bool {
			return match[0][0] != ' ' && match[0][0] != '\t'
		})
		return signOfTests.Match(text) && (!isBase || holdsOthers)
	})
}

// untakenModules goes by each module's folder: its "module" coordinates, and the modules that it "holds" or, since
// Maven 4, also "selects" when it is named.
func untakenModules(p parts, dir string, claims []plan.Claim) (untaken []string) {
	for _, module := range p.reactor(dir) {
		taken := slices.ContainsFunc(claims, func(claim plan.Claim) bool { return p.takesModule(claim, module) })
		if !taken && p.hasTests(module) {
			name, _ := filepath.Rel(dir, module) // both are absolute
			untaken = append(untaken, name)
		}
	}
	return untaken
}

// reactor gives the modules that Maven builds in dir.
func (p parts) reactor(dir string) (modules []string) {
	if p["module"][dir] != nil {
		return driverkit.Reach([]string{dir}, func(module string) []string { return slices.Concat(p["holds"][module], p["selects"][module]) })
	}
	for module := range p["module"] {
		if _, inside := files.Within(dir, module); inside {
			modules = append(modules, module)
		}
	}
	return modules
}

func (p parts) takesModule(claim plan.Claim, module string) bool {
	named, excluded, onlyExcludes := false, false, true
	for selector := range strings.SplitSeq(strings.Join(claim.Packages, ","), ",") {
		if name := strings.TrimLeft(selector, "!-"); name != selector {
			excluded = excluded || p.selects(claim.Dir, name, module)
		} else if selector != "" {
			named, onlyExcludes = named || p.selects(claim.Dir, strings.TrimLeft(selector, "+?"), module), false
		}
	}
	return !excluded && (named || onlyExcludes && slices.Contains(p.reactor(claim.Dir), module))
}

// selects reports whether a selector of --projects, given in dir, takes the module.
func (p parts) selects(dir, selector, module string) bool {
	folder := files.Real(files.Resolve(dir, selector))
	if files.IsRegular(folder) {
		folder = filepath.Dir(folder)
	}
	for named, ids := range p["module"] {
		byID := strings.Contains(selector, ":") && (ids[0] == selector || selector[0] == ':' && strings.HasSuffix(ids[0], selector))
		if (byID || named == folder) && slices.Contains(driverkit.Reach([]string{named}, func(m string) []string { return p["selects"][m] }), module) {
			return true
		}
	}
	return false
}

// untakenTasks goes by each project's path: its "project" folder, and the tasks that its `test` "runs".
func untakenTasks(p parts, dir string, claims []plan.Claim) (untaken []string) {
	start := p.projectIn(dir)
	for project, tasks := range p["runs"] {
		if start != "" && !strings.HasPrefix(asPrefix(project), start) {
			continue
		}
		for _, task := range tasks {
			if !slices.ContainsFunc(claims, func(claim plan.Claim) bool { return p.takesTask(claim, task) }) && p.hasTests(task) {
				untaken = append(untaken, task)
			}
		}
	}
	return untaken
}

// projectIn gives what the paths of a folder's tasks start with, or nothing if it is no project of this build.
func (p parts) projectIn(dir string) string {
	for project, folders := range p["project"] {
		if folders[0] == dir {
			return asPrefix(project)
		}
	}
	return ""
}

func asPrefix(project string) string { return strings.TrimSuffix(project, ":") + ":" }

// takesTask follows Gradle: a bare name stands for the tasks of a project and of all those beneath it.
func (p parts) takesTask(claim plan.Claim, task string) bool {
	start := p.projectIn(claim.Dir)
	return start != "" && slices.ContainsFunc(driverkit.Packages(&plan.Transport{Packages: claim.Packages}, "test"), func(name string) bool {
		if strings.Contains(name, ":") {
			return task == name || task == start+name
		}
		return strings.HasPrefix(task, start) && strings.HasSuffix(task, ":"+name)
	})
}
