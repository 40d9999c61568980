package survey

import (
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/declared"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

var (
	jsExtensions   = strings.Fields(".js .jsx .cjs .mjs .ts .tsx .cts .mts")
	jsTestFile     = regexp.MustCompile(`[._-](?:test|spec)\.[cm]?[jt]sx?$|(?:^|/)(?:tests?|spec|__tests__)/`)
	jsReportedName = regexp.MustCompile(`^\S+?\.[cm]?[jt]sx?\.`)
	jsDeclaration  = regexp.MustCompile(`\b(?:describe|suite|it|test)\b[\w.]*[(,]`)
	jsTestLine     = regexp.MustCompile(`(?m)^\s*(?:describe|it|test)(?:\.\w+)*\(['"` + "`]")

	// A script's other flags concern its reports, or are refused.
	jsKeptWithValue = strings.Fields("--config -c --require -r --import --loader --file --extension --timeout --ui --project --test-concurrency --test-timeout")
	jsKept          = strings.Fields("--exit --forceExit --runInBand --recursive --no-file-parallelism --test-force-exit --experimental-strip-types --experimental-test-module-mocks")
)

// JoinTitles gives the runner's name for a test of Vitest's JUnit report, after its file. Other names stay as they are.
func JoinTitles(reported string) string {
	if jsReportedName.MatchString(reported) {
		return strings.ReplaceAll(reported, " > ", ".")
	}
	return reported
}

// findJavaScript gives each package as one place, since its own config chooses the files.
func findJavaScript(r *Repository) []*Project {
	var ps projects
	known := map[string]Project{}
	helpers := map[string][]string{} // by package
	for _, file := range r.files {
		if !slices.Contains(jsExtensions, path.Ext(file)) || slices.Contains(strings.Split(file, "/"), "dist") {
			continue
		}
		text := r.Read(file)
		if !jsTestFile.MatchString(file) && !jsTestLine.MatchString(text) { // the tool's config may take any name
			continue
		}
		for _, dir := range r.holders(file, "package.json") {
			if _, read := known[dir]; !read {
				known[dir] = r.jsProject(dir)
			}
			project := known[dir]
			if project.Runner == "" && strings.Contains(text, "node:test") {
				project.Runner = "node"
			}
			switch own := within(dir, file); {
			case project.Runner == "":
				continue
			case jsDeclaration.MatchString(text), strings.Contains(text, "node:test"):
				project.byFile = jsEntry(project.Runner)
				ps.add(project, Place{path: "."}, jsSource(dir, own))
			default:
				helpers[dir] = append(helpers[dir], file)
			}
			break
		}
	}
	for _, place := range ps.places {
		place.support = helpers[place.Project.Dir]
	}
	for _, p := range ps.all {
		r.expandGlobs(p)
	}
	return ps.all
}

// expandGlobs does for node what the script's shell would, since Node.js 20 takes no glob. The files become `packages`.
func (r *Repository) expandGlobs(p *Project) {
	isGlob := func(arg string) bool {
		return strings.Contains(arg, "*") && !strings.Contains(arg, "**") && arg[0] != '-'
	}
	globs := lists.Kept(p.Args, isGlob)
	matched := lists.Kept(lists.Mapped(r.Under(p.Dir), func(file string) string { return within(p.Dir, file) }), func(own string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { is, _ := path.Match(path.Clean(glob), own); return is })
	})
	if p.Runner == "node" && len(matched) > 0 {
		p.Args, p.explicit = slices.DeleteFunc(p.Args, isGlob), true
		p.TakeFiles(matched, true)
		p.splitByFile()
	}
}

func jsSource(dir, own string) Source {
	return Source{file: path.Join(dir, own), scopes: []string{own}, strip: own + "."}
}

func jsEntry(runner string) func(file string) string {
	if runner != "jest" {
		return strings.Clone
	}
	return func(file string) string { return strings.ReplaceAll(regexp.QuoteMeta(file), `\.`, ".") }
}

// TakeFiles gives a JavaScript project the files that its tool was seen to run. If those are all of them, each becomes a place.
func (p *Project) TakeFiles(seen []string, all bool) {
	if p.byFile == nil || len(p.Places) != 1 || p.Places[0].path != "." || len(seen) == 0 {
		return
	}
	place := p.Places[0]
	place.Sources = lists.Mapped(seen, func(own string) *Source {
		source := jsSource(p.Dir, own)
		source.Place = place
		return &source
	})
	// Mocha adds `packages` to its config's files, and any of the tools adds them to those in `args`.
	namesFiles := slices.ContainsFunc(p.Args, func(arg string) bool {
		return strings.Contains(arg, "*") || slices.ContainsFunc(seen, func(file string) bool { return inside(path.Clean(arg), file) })
	})
	if all && p.Runner != "mocha" && !namesFiles {
		p.splitByFile()
	}
}

// splitByFile makes a place of each file of a JavaScript project.
func (p *Project) splitByFile() {
	if p.byFile == nil || len(p.Places) != 1 || p.Places[0].path != "." {
		return
	}
	whole := p.Places[0]
	p.Places = lists.Mapped(whole.Sources, func(s *Source) *Place {
		place := *whole
		place.path, place.Group, place.Sources = within(p.Dir, s.file), path.Dir(s.file), []*Source{s}
		place.Package, place.Reads, s.Place = p.byFile(place.path), nil, &place
		return &place
	})
	if p.Runner == "jest" || p.Runner == "vitest" {
		p.tree = func(dir string) string { return p.byFile(dir) + "/" }
	}
}

// ByFile reports whether the runner tells a test's file apart from its name.
func (p *Project) ByFile() bool { return p.byFile != nil }

// ChecksTypes reports whether the project's tests are compiled by ts-jest, which reads every file of the TypeScript program.
func (r *Repository) ChecksTypes(p *Project) bool {
	return p.Runner == "jest" && slices.ContainsFunc(r.holders(path.Join(p.Dir, "package.json"), "package.json"), func(dir string) bool {
		return strings.Contains(r.Read(path.Join(dir, "package.json")), `"ts-jest"`)
	})
}

// packageManagers are known by their lock files. Each has a flag for the folder to work in.
var packageManagers = []struct{ name, lock, folder string }{
	{"pnpm", "pnpm-lock.yaml", "--dir"}, {"yarn", "yarn.lock", "--cwd"}, {"npm", "package.json", "--prefix"},
}

// findBuild gives a project the outermost `build` script above it, if CI runs that, or if a package's entry point is
// something that a build makes. Otherwise the tests could run what an earlier build left.
func (r *Repository) findBuild(p *Project) {
	type manifest struct {
		Scripts map[string]string
		Main    string
	}
	read := func(dir string) (m manifest) {
		_ = json.Unmarshal([]byte(r.Read(path.Join(dir, "package.json"))), &m) // a damaged one names nothing
		return m
	}
	dirs := lists.Kept(r.holders(path.Join(p.Dir, "package.json"), "package.json"), func(dir string) bool { return read(dir).Scripts["build"] != "" })
	if len(dirs) == 0 {
		return
	}
	dir := dirs[len(dirs)-1]
	isBuilt := func(file string) bool {
		if path.Base(file) != "package.json" {
			return false
		}
		main := read(path.Dir(file)).Main
		top, _, _ := strings.Cut(path.Clean(main), "/")
		return main != "" && (len(r.Under(path.Join(path.Dir(file), top))) == 0 && top != "index.js" || r.ignores(path.Join(path.Dir(file), top)))
	}
	inCI := slices.ContainsFunc(slices.Concat(r.declared.CI, r.declared.Usual), func(c declared.Command) bool {
		return c.Dir == dir && slices.Equal(c.Words[1:], []string{"run", "build"})
	})
	if !inCI && !strings.Contains(read(dir).Scripts["pretest"], "build") && !slices.ContainsFunc(r.Under(dir), isBuilt) {
		return
	}
	for _, manager := range packageManagers {
		if r.has[path.Join(dir, manager.lock)] {
			if p.Build = []string{manager.name, "run", "build"}; dir != p.Dir {
				up, _ := filepath.Rel(p.Dir, dir)
				p.Build = slices.Insert(p.Build, 1, manager.folder, filepath.ToSlash(up))
			}
			r.Notef("From %s: the build, `%s`.", path.Join(dir, "package.json"), joined(p.Build))
			return
		}
	}
}

// jsProject finds a package's runner in its scripts for tests, or else among its dependencies.
func (r *Repository) jsProject(dir string) Project {
	for _, command := range slices.Concat(r.declared.Usual, r.declared.Scripts) {
		if c, is := callOf(command); is && c.File == path.Join(dir, "package.json") && slices.Contains([]string{"jest", "vitest", "mocha", "node"}, c.runner) {
			return Project{Runner: c.runner, Dir: dir, Args: r.jsArgs(dir, c.args)}
		}
	}
	var manifest struct{ DevDependencies map[string]string }
	_ = json.Unmarshal([]byte(r.Read(path.Join(dir, "package.json"))), &manifest) // a damaged one names no runner
	for _, runner := range []string{"vitest", "jest", "mocha"} {
		if manifest.DevDependencies[runner] != "" {
			return Project{Runner: runner, Dir: dir}
		}
	}
	return Project{Dir: dir}
}

// jsArgs keeps those of a script's arguments that say which files to run, and how to load and end them.
func (r *Repository) jsArgs(dir string, words []string) (kept []string) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, _, hasValue := strings.Cut(word, "=")
		switch {
		case slices.Contains(jsKeptWithValue, word) && i+1 < len(words):
			i++
			kept = append(kept, word, words[i])
		case slices.Contains(jsKept, word), slices.Contains(jsKeptWithValue, flag):
			kept = append(kept, word)
		case strings.HasPrefix(word, "-"):
			if !hasValue && (word == "-R" || strings.Contains(word, "reporter")) {
				i++
			}
		case strings.Contains(word, "*") || len(r.Under(path.Join(dir, word))) > 0:
			kept = append(kept, word)
		}
	}
	return kept
}
