package workflow

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

// putOnPath, after a command that starts Python, gives that Python's programs to the later steps. confrun runs the pytest that it finds there.
const putOnPath = `python -c 'import sysconfig; print(sysconfig.get_path("scripts"))' >>"$GITHUB_PATH"`

var (
	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt"}

	requirementsFile = regexp.MustCompile(`^(requirements([-_](dev|tests?|testing))?|(dev|tests?)[-_]requirements|(requirements|tests)/(default|base|dev|tests?|testing|requirements))\.txt$`)
	testSet          = regexp.MustCompile(`(?m)^\s*["']?(dev|tests?|testing)["']?\s*[=:]`)
	toxEnvironment   = regexp.MustCompile(`\s-e[ =]?["']?((?:\$\{\{.*?\}\}|\$\{\w+\}|[\w.$-])+)`)
	managedRun       = regexp.MustCompile(`^(.*\b(?:uv|poetry|pdm|pipenv) run\b.*?)\s(?:python3?|pytest|coverage)` + end)
	installsProject  = regexp.MustCompile(`(?m)(\bpip3? install\b(?:\\\n|[^\n&;])*?)( -e| --editable)? (["']?\.(?:\[[^\]]*\])?["']?)($|\s)`)
	runsTox          = regexp.MustCompile(`^((?:.*\s)?tox)` + end)
)

var python = &language{
	runners:      []string{"pytest"},
	manifests:    pythonManifests,
	tests:        regexp.MustCompile(start + `(pytest|py\.test|tox|nox|hatch test|(hatch|pdm|poe)( run)? \S*(test|cov)\S*)` + end),
	setsUp:       regexp.MustCompile(`/setup-(python|pdm|miniconda|micromamba)@|python-version:|uv python install|UV_PYTHON|mise-action`),
	installs:     regexp.MustCompile(`sysconfig|devenv|\bpip3? install\b(.|\\\n)*(\s-r|\s-e|\s["']?\.|--group|pytest)|/setup-(miniconda|micromamba)@`),
	versionInput: "python-version",
	versionKey:   versionKey("python|py"),
	tooOld:       regexp.MustCompile(`^(pypy-?)?(2\.|3\.[0-8]\b)`),
	coverageFile: ".coverage",
	toolchain: func(repo *repository, s suite, version string) []step {
		with := map[string]string{"python-version": cmp.Or(version, "3.x")}
		file := repo.nearest(s.dirs[0], ".python-version")
		if project := repo.nearest(s.dirs[0], "pyproject.toml"); file == "" && strings.Contains(repo.read(project), "requires-python") {
			file = project
		}
		if version == "" && file != "" {
			with = map[string]string{"python-version-file": verbatim(file)}
		}
		return []step{uses("setup-python@v7", with)}
	},
	install: installPython,
}

// enterEnvironment gives the commands that make the environment in which a test command would have run, and put it on the PATH.
// There are none if that is the job's own.
func enterEnvironment(tests, before string) []string {
	if tox := captured(runsTox, tests); tox != "" {
		return toxEnvironmentOnPath(tox, cmp.Or(captured(toxEnvironment, tests), "${TOXENV:-py}"))
	}
	if manager := captured(managedRun, tests); manager != "" {
		return []string{manager + " " + putOnPath}
	}
	if strings.Contains(before, "/activate") {
		return []string{putOnPath}
	}
	return nil
}

func toxEnvironmentOnPath(tox, environment string) []string {
	return []string{tox + ` devenv -e "` + environment + `" "$RUNNER_TEMP/venv"`, `echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"`}
}

// installInPlace has pip install the project as editable. The coverage of a copy names files that only its own job has.
func installInPlace(script string) string {
	return installsProject.ReplaceAllString(script, "$1 -e $3$4")
}

func installPython(repo *repository, _ suite, dir string) []step {
	const title = "Install the packages"
	lock := repo.nearest(dir, "uv.lock", "poetry.lock")
	home := path.Dir(cmp.Or(lock, repo.nearest(dir, pythonManifests...), dir+"/"))
	project := repo.read(path.Join(home, "pyproject.toml"))
	switch {
	case path.Base(lock) == "uv.lock" || lock == "" && strings.Contains(project, "[tool.uv"):
		sync := `uv sync --python "${UV_PYTHON:-$(command -v python)}" --all-packages`
		if !strings.Contains(project, "conflicts") {
			sync += " --all-extras --all-groups"
		}
		if lock != "" {
			sync += " --frozen"
		}
		return []step{cache("uv", []string{"**/uv.lock"}, "~/.cache/uv"), script(title, home, "command -v uv || pipx install uv", sync, ".venv/bin/"+putOnPath)}
	case lock != "" || strings.Contains(project, "[tool.poetry"):
		return []step{
			cache("poetry", []string{"**/poetry.lock"}, "~/.cache/pypoetry/artifacts", "~/.cache/pypoetry/cache"),
			script(title, home, "command -v poetry || pipx install poetry", `poetry env use "$(command -v python)"`, "poetry install --all-extras --all-groups", "poetry run "+putOnPath),
		}
	}
	lines := []string{"python -m pip install --upgrade pip", "python -m pip install " + strings.Join(pipArguments(repo, home), " ")}
	if strings.Contains(repo.read(path.Join(home, "tox.ini")), "[testenv]") || strings.Contains(project, "[tool.tox") || repo.has(path.Join(home, "tox.toml")) {
		lines = append([]string{"python -m pip install tox"}, toxEnvironmentOnPath("tox", "py")...)
	}
	return []step{cache("pip", []string{"**/*requirements*.txt", "**/requirements/*.txt", "**/pyproject.toml", "**/setup.*"}, "~/.cache/pip"), script(title, home, lines...)}
}

// pipArguments install the project, with the extras, groups and requirement files that are named for tests.
func pipArguments(repo *repository, home string) []string {
	arguments := []string{"pytest"}
	for _, file := range requirementsFiles(repo, home) {
		arguments = append(arguments, "-r", file)
	}
	project, setupPy, setupCfg := repo.read(path.Join(home, "pyproject.toml")), repo.read(path.Join(home, "setup.py")), repo.read(path.Join(home, "setup.cfg"))
	for _, group := range testSets(section(project, "dependency-groups")) {
		arguments = append(arguments, "--group", group)
	}
	if setupPy == "" && !strings.Contains(project, "[project]") && !strings.Contains(project, "[build-system]") {
		return arguments
	}
	if extras := testSets(section(project, "project.optional-dependencies") + section(setupCfg, "options.extras_require") + setupPy); len(extras) > 0 {
		return append(arguments, "-e", "'.["+strings.Join(extras, ",")+"]'")
	}
	return append(arguments, "-e", ".")
}

func requirementsFiles(repo *repository, home string) (found []string) {
	for _, name := range repo.names {
		if within, isWithin := strings.CutPrefix(name, home+"/"); (isWithin || home == ".") && requirementsFile.MatchString(within) {
			found = append(found, within)
		}
	}
	return found
}

// section gives one table of a TOML or ini file.
func section(text, name string) string {
	_, after, _ := strings.Cut(text, "["+name+"]")
	body, _, _ := strings.Cut(after, "\n[")
	return body + "\n"
}

func testSets(text string) (names []string) {
	for _, match := range testSet.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}
