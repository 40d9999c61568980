package survey

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	jsFile         = regexp.MustCompile(`\.[cm]?[jt]sx?$`)
	jsTestFile     = regexp.MustCompile(`[._-](?:test|spec)\.[cm]?[jt]sx?$|(?:^|/)(?:tests?|spec|__tests__)/`)
	jsReportedName = regexp.MustCompile(`^\S+?\.[cm]?[jt]sx?\.`)
	jsDeclaration  = regexp.MustCompile(`\b(?:describe|suite|it|test)\b[\w.]*[(,]`)
	jsVariable     = regexp.MustCompile(`\bprocess\.env\.(\w+)`)
	jsWord         = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	// jsCall finds a runner in a script, with its arguments.
	jsCall = regexp.MustCompile(`(?:^|[\s/])(?:(jest|vitest|mocha)(?:\.js)?((?:\s[^;&|]*)?)(?:$|[;&|])|(node|tsx)(\s[^;&|]*?)?\s--test((?:\s[^;&|]*)?)(?:$|[;&|]))`)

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
		if !jsFile.MatchString(file) || !jsTestFile.MatchString(file) || slices.Contains(strings.Split(file, "/"), "dist") {
			continue
		}
		text := r.read(file)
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
			case jsDeclaration.MatchString(text):
				ps.add(project, Place{path: "."}, Source{file: file, scopes: []string{own}, strip: own + "."})
			default:
				helpers[dir] = append(helpers[dir], file)
			}
			break
		}
	}
	for _, place := range ps.places {
		place.support = helpers[place.Project.Dir]
	}
	return ps.all
}

// jsProject finds a package's runner in its scripts for tests, or else among its dependencies.
func (r *Repository) jsProject(dir string) Project {
	var manifest struct{ Scripts, DevDependencies map[string]string }
	_ = json.Unmarshal([]byte(r.read(path.Join(dir, "package.json"))), &manifest) // a damaged one names no runner
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Scripts)), func(name string) bool { return !strings.HasPrefix(name, "test") })
	for _, name := range names {
		call := jsCall.FindStringSubmatch(manifest.Scripts[name])
		if call == nil {
			continue
		}
		project := Project{Runner: call[1], Dir: dir, Args: r.jsArgs(dir, call[2]+call[4]+call[5])}
		if call[3] != "" {
			project.Runner = "node"
		}
		if call[3] == "tsx" {
			project.Args = append([]string{"--import=tsx"}, project.Args...)
		}
		return project
	}
	for _, runner := range []string{"vitest", "jest", "mocha"} {
		if manifest.DevDependencies[runner] != "" {
			return Project{Runner: runner, Dir: dir}
		}
	}
	return Project{Dir: dir}
}

// jsArgs keeps those of a script's arguments that say which files to run, and how to load and end them.
func (r *Repository) jsArgs(dir, arguments string) (kept []string) {
	words := jsWord.FindAllString(arguments, -1)
	for i := 0; i < len(words); i++ {
		word := strings.Trim(words[i], `"'`)
		flag, _, hasValue := strings.Cut(word, "=")
		switch {
		case slices.Contains(jsKeptWithValue, word) && i+1 < len(words):
			i++
			kept = append(kept, word, strings.Trim(words[i], `"'`))
		case slices.Contains(jsKept, word), slices.Contains(jsKeptWithValue, flag):
			kept = append(kept, word)
		case strings.HasPrefix(word, "-"):
			if !hasValue && (word == "-R" || strings.Contains(word, "reporter")) {
				i++
			}
		case strings.Contains(word, "*") || len(r.under(path.Join(dir, word))) > 0:
			kept = append(kept, word)
		}
	}
	return kept
}
