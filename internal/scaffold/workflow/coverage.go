package workflow

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// coverageDir is where the job after the tests downloads the merged files.
const coverageDir = "${{ runner.temp }}/coverage/"

var (
	measuringRunners = []string{"go", "pytest", "jest", "vitest", "node", "maven", "gradle"}

	measuresCoverage = regexp.MustCompile(`(?im)--cov\b|-cover(profile|age)?\b|coverage (run|xml|report)|codecov|coveralls|jacoco|\b(test:)?cov(erage)?\s*$|\b(c8|nyc) `)

	// coverageTools are what a runner needs besides itself, with the files that may name it.
	coverageTools = map[string]struct {
		name, files string
		named       *regexp.Regexp
	}{
		"pytest": {"pytest-cov", "pyproject.toml setup.py setup.cfg tox.ini *requirements*.txt requirements/*.txt", regexp.MustCompile(`pytest[-_]cov|--cov\b`)},
		"vitest": {"a coverage provider", "package.json", regexp.MustCompile(`@vitest/coverage-`)},
		"maven":  {"JaCoCo's agent", "pom.xml", regexp.MustCompile(`prepare-agent`)},
		"gradle": {"the jacoco plugin", "*.gradle *.gradle.kts", regexp.MustCompile(`jacoco`)},
	}

	// uploaders gives the input by which each action is told of its file.
	uploaders = map[string]string{"codecov/codecov-action": "files", "coverallsapp/github-action": "file"}
	// uploadInputs are about the files or the jobs that there used to be.
	uploadInputs = strings.Fields("file files directory path-to-lcov format flags flag-name name parallel env_vars working-directory")
)

func uploaderInput(s step) string {
	name, _, _ := strings.Cut(s.Uses.Name, "@")
	if s.With["parallel-finished"] != "" || s.With["report_type"] == "test_results" {
		return ""
	}
	return uploaders[strings.ToLower(name)]
}

// addCoverage turns coverage on if the project measures it today, and has what its runners need for that.
func (d *draft) addCoverage(s suite, own ownSetUp) {
	measures := measuresCoverage.MatchString(own.commands) || d.repo.nearest(s.dirs[0], "codecov.yml", ".codecov.yml", ".github/codecov.yml", ".coveralls.yml") != ""
	for _, runner := range s.runners {
		tool, needed := coverageTools[runner]
		if !needed {
			continue
		}
		namesTool := func(file string) bool { return tool.named.MatchString(d.repo.read(file)) }
		if !tool.named.MatchString(own.commands) && !slices.ContainsFunc(d.repo.matching(strings.Fields(tool.files)...), namesTool) {
			d.lacksTool = true
			if measures {
				d.notef("For coverage, add %s to the project, and `coverage: true` to %s.", tool.name, workflowPath)
			}
			return
		}
		measures = measures || own.commands == ""
	}
	if measures && !s.unmeasured {
		d.coverage = true
		d.addUploads(s, own.uploads)
	}
}

// addUploads points the project's own uploads at the merged coverage.
func (d *draft) addUploads(s suite, uploads []step) {
	file := coverageDir + s.language.coverageFile
	switch s.language {
	case python:
		for i := range d.steps {
			d.steps[i].Run = installInPlace(d.steps[i].Run)
		}
		project := path.Dir(d.repo.nearest(s.dirs[0], pythonManifests...))
		report := script("Report the coverage", project, "coverage report", `coverage xml -o "$RUNNER_TEMP/coverage/coverage.xml"`)
		report.Env = map[string]string{"COVERAGE_FILE": file}
		d.after = append(d.after, step{Uses: action{Name: "./" + path.Dir(actionPath)}}, report)
		file = coverageDir + "coverage.xml"
	case jvm:
		d.notef("The job `after` in %s gets the merged jacoco.exec. Add your own steps that report and upload it.", workflowPath)
		return
	}
	for _, upload := range uploads {
		with := map[string]string{uploaderInput(upload): file}
		for name, value := range upload.With {
			if !slices.Contains(uploadInputs, name) {
				with[name] = value
			}
		}
		upload.With = with
		d.after = append(d.after, upload)
	}
}
