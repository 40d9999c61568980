package survey

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestFlagsComeFromTheProjectsOwnCommands(t *testing.T) {
	python := func(name, text string) files {
		return files{"pytest.ini": "[pytest]\ntestpaths = t", "t/test_a.py": "", "live/test_a.py": "", name: text,
			"conftest.py": `parser.addoption("-E", "--env", action="append"); parser.addoption("--real", action="store_true"); parser.addoption("--broker")`}
	}
	addopts := func(value string, scripts ...string) files {
		return files{"pyproject.toml": "[tool.pytest.ini_options]\naddopts = " + value, "test_a.py": "", ciFile: job("", scripts...)}
	}
	golang := func(name, text string) files {
		return files{"go.mod": "module x", "a_test.go": goFile("//go:build live", "TestA() {}"), "b_test.go": "", name: text}
	}
	for name, c := range map[string]struct {
		files      files
		want, note string
	}{
		"tox.ini, with its paths and its own flags": {python("tox.ini", "[testenv]\ncommands =\n  unit: pytest -xv {posargs}\n  a: pytest -E a live -n auto\n  b: python -m pytest -E b --real live"),
			"pytest . [live t] [-E a -E b --real]", "From tox.ini: the flags -E a -E b --real"},
		"nothing that concerns reports or coverage": {python(ciFile, job("", "pytest --cov --cov-report= --cov=x --junitxml=a.xml -vv")), "pytest . [] []", ""},
		"the markers of all jobs that run tests": {python(ciFile, job("", "pip install pytest -m x", `uv run pytest -m "a and b"`, "pytest -m c > log", "pytest benchmarks -m y")),
			"pytest . [] [-m a and b or c]", "From " + ciFile + ": the flags -m 'a and b or c'"},
		"a job with no markers":                 {python(ciFile, job("", "pytest -m c", "pytest")), "pytest . [] []", ""},
		"one that has those in addopts":         {addopts(`"-q -m 'not cloud'"`, "pytest -m live", "pytest"), "pytest . [] [-m live or not cloud]", ""},
		"addopts as a list":                     {addopts(`["-m", "not cloud"]`, "pytest -m live", "pytest"), "pytest . [] [-m live or not cloud]", ""},
		"addopts on several lines":              {addopts("\"\"\"\n-m \"not cloud\"\n\"\"\"", "pytest -m live", "pytest"), "pytest . [] [-m live or not cloud]", ""},
		"a job that lifts addopts":              {addopts(`"-m fast"`, "pytest -m ''", "pytest"), "pytest . [] [-m ]", "-m ''"},
		"a flag that takes only one value":      {python(ciFile, job("", "pytest --broker a", "pytest --broker b")), "pytest . [] [--broker a]", "also runs the tests with --broker b"},
		"a value that is not spelled out":       {python(ciFile, job("", "pytest -E $BROKER")), "pytest . [] []", ""},
		"a command for another folder":          {files{"a/pytest.ini": "", "a/test_a.py": "", ciFile: job("", "cd b && pytest -m x")}, "pytest a [] []", ""},
		"CI, and not what it does not call":     {files{"test_a.py": "", ciFile: job("", "pytest -m ci"), "Makefile": "test:\n\tpytest -m usual"}, "pytest . [] [-m ci]", ""},
		"any tag, and the flags that all agree": {golang("Makefile", "test:\n\tgo test -race -tags live ./...\n\tgo test -race -short -coverprofile=c ./..."), "go . [] [-tags live -race]", "From Makefile"},
		"Cargo's features": {files{"Cargo.toml": "[package]\nname = \"x\"", "tests/a.rs": "", ciFile: job("", "cargo test --all-features", "cargo test --no-default-features")},
			"nextest . [] [--all-features]", ""},
		"Gradle's properties, where the jobs that test agree": {files{"build.gradle": "", "src/test/java/A.java": "",
			ciFile: job("", "./gradlew build -x test", "./gradlew javadoc", "./gradlew test -Dtags=a -Plive", "./gradlew test -Dtags=b -Plive")}, "gradle . [] [-Plive]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := surveyed(t, c.files)
			same(t, c.want, projectsOf(r))
			wantNote(t, r.Notes, c.note)
		})
	}
}

func TestTheUnionOfMarkersIsShort(t *testing.T) {
	same(t, "not live or kafka or nats", unionOf([]string{
		"(slow and not live) or not live", "kafka and not live", "(slow and kafka and live) or (kafka and live)", "nats and live",
	}))
	same(t, "a(id=1) or b", unionOf([]string{"a(id=1)", "b"}))
	same(t, "", unionOf([]string{"live", "not live"}))
}

func TestTheUnionOfMarkersTakesTheSameTests(t *testing.T) {
	random, markers := rand.New(rand.NewPCG(1, 24)), []string{"a", "b", "c", "d"}
	var expression func(depth int) string
	expression = func(depth int) string {
		if depth == 0 {
			return []string{"", "not "}[random.IntN(2)] + markers[random.IntN(len(markers))]
		}
		return "(" + expression(depth-1) + []string{" and ", " and ", " or "}[random.IntN(3)] + expression(random.IntN(depth)) + ")"
	}
	takes := func(text string, has int) bool {
		parsed, _ := parseMarkers(text)
		return text == "" || parsed.Eval(func(marker string) bool { return has&(1<<slices.Index(markers, marker)) != 0 })
	}
	for range 200 {
		jobs := []string{expression(2), expression(2), expression(1)}
		union := unionOf(jobs)
		for has := range 1 << len(markers) {
			if takes(union, has) != takes(strings.Join(jobs, " or "), has) {
				t.Fatalf("%q is not the union of %q", union, jobs)
			}
		}
	}
}

func TestVariablesComeFromTheProjectsOwnCommands(t *testing.T) {
	r := surveyed(t, files{
		"test_bus.py": `import nats`,
		ciFile:        job("env: {MODE: live, PIP_QUIET: 1, NATS_RUNNING: yes, NATS_SERVER_URL: 'nats://127.0.0.1:4222'},", "ONLY_HERE=1 pytest", "pytest"),
	})
	same(t, map[string]string{"MODE": "live"}, r.Projects[0].Env)
	same(t, map[string]string{"NATS_RUNNING": "yes", "NATS_SERVER_URL": `nats://{{address "nats" 4222}}`}, r.Services(t.Context(), nil, false)[0].Env)
}

func TestTheVariablesOfAJobWithABrokerComeFirst(t *testing.T) {
	r := surveyed(t, files{"test_bus.py": "", ciFile: `jobs:
  unit: {steps: [{run: pytest}]}
  live: {services: {r: {image: redis}}, steps: [{run: INTEGRATION=1 pytest}]}`})
	same(t, map[string]string{"INTEGRATION": "1"}, r.Projects[0].Env)
}

func TestAJavaScriptProjectGetsItsBuild(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"main": "dist/index.js", "scripts": {"build": "tsc", "test": "jest"}}`:                            "[pnpm run build]",
		`{"main": "src/index.js", "scripts": {"build": "tsc", "test": "npm run build && jest"}}`:            "[pnpm run build]",
		`{"main": "src/index.js", "scripts": {"build": "tsc", "pretest": "npm run build", "test": "jest"}}`: "[pnpm run build]",
		`{"main": "src/index.js", "scripts": {"build": "typedoc", "test": "jest"}}`:                         "[]",
	} {
		r := surveyed(t, files{"package.json": manifest, "pnpm-lock.yaml": "", "src/index.js": "", "src/a.test.js": `it("a")`})
		same(t, want, fmt.Sprint(r.Projects[0].Build))
	}
	r := surveyed(t, files{
		"package.json": `{"scripts": {"build": "tsc -b"}}`, "bus/package.json": `{"main": "lib/a.js", "scripts": {"build": "tsc", "test": "jest"}}`, "bus/a.test.js": `it("a")`,
	})
	same(t, []string{"npm", "--prefix", "..", "run", "build"}, r.Projects[0].Build)
}

func TestADotenvFileThatGitIgnoresIsNotCopied(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, files{
		"package.json": `{"scripts": {"test": "dotenv -e test.env -e .env -- jest"}}`, "a.test.js": `it("a")`,
		"test.env": "MODE=live", ".env": "MINE=secret", ".gitignore": ".env",
	})
	if said, err := exec.CommandContext(t.Context(), "git", "init", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	r, err := Open(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.Pass(nil)
	same(t, map[string]string{"MODE": "live"}, r.Projects[0].Env)
}
