package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const actionsPythonConfig = `version: 1
transports:
  bus: {runner: pytest, rest: true}
`

// actionsPythonProject tests on several versions and measures coverage. Its set-up writes files that git does not ignore.
func actionsPythonProject(versions ...string) map[string]string {
	return map[string]string{
		"confrun.yaml":   actionsPythonConfig,
		"pyproject.toml": "[tool.coverage.run]\nrelative_files = true\ninclude = ['bus.py']\n",
		"packages.lock":  "as committed\n",
		"bus.py":         "def send() -> bool:\n    return True\n\n\ndef unused() -> bool:\n    return False\n",
		"test_bus.py":    "import os\n\nimport bus\n\n\ndef test_send():\n    assert bus.send()\n    assert os.environ['GREETING'] == 'it\\'s $(here)'\n    open('written-by-a-test', 'w').close()\n",
		".github/workflows/ci.yml": `
on: [push, pull_request]
env: {GREETING: "it's $(here)"}
jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix: {python: [` + strings.Join(versions, ", ") + `]}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: {python-version: "${{ matrix.python }}"}
      - run: |
          python -m pip install --no-index pytest
          echo "${{ matrix.python }} $RANDOM" | tee packages.lock >installed.txt
          docker compose up --wait
      - run: pytest --cov
`,
	}
}

// actionsWritten commits what init writes for a project, with nothing supplied but the copy of confrun.
func actionsWritten(t *testing.T, files map[string]string) actionsHost {
	t.Helper()
	c := newCheckout(t, files)
	c.git("branch", "-M", "trunk")
	config := "confrun.yaml"
	for name := range files {
		if filepath.Base(name) == "confrun.yaml" {
			config = name
		}
	}
	c.run("init", "--config", config, "--workflow", "--uses", actionsCopy).want(0)
	actionsCommit(c)
	return newActionsHost(actionsProject{checkout: c}.onNewMachine())
}

// actionsHostPython has the stand-in for setup-python give the Python of the host's pytest under each of the names.
func actionsHostPython(t *testing.T, names ...string) (variable string) {
	t.Helper()
	pytest, _ := exec.LookPath("pytest")
	pytest, _ = filepath.EvalSymlinks(pytest)
	pythons := t.TempDir()
	for _, name := range names {
		if err := os.Mkdir(filepath.Join(pythons, name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(filepath.Dir(pytest), filepath.Join(pythons, name, "bin")); err != nil {
			t.Fatal(err)
		}
	}
	return "STAND_IN_PYTHONS=" + pythons
}

func actionsPythonVersion(t *testing.T) string {
	t.Helper()
	testenv.NeedTool(t, "pytest")
	out, _ := exec.CommandContext(t.Context(), "pytest", "--collect-only", t.TempDir()).Output() // it finds no tests
	version := regexp.MustCompile(`Python (3\.\d+)`).FindSubmatch(out)
	if version == nil {
		t.Fatalf("pytest names no Python in\n%s", out)
	}
	return string(version[1])
}

func TestActionsWrittenForPythonRunsEachVersionWithCoverage(t *testing.T) {
	t.Parallel()
	host := actionsPythonVersion(t)
	h := actionsWritten(t, actionsPythonProject(host, "3.x"))
	h.env = append(h.env, actionsHostPython(t, host, "3.x"))
	run := h.push("--workflows", actionsWorkflow)
	run.want("exec bus "+host, "success", "1 unit: 1 passed")
	run.want("exec bus 3.x", "success", "1 unit: 1 passed")
	run.want("gate", "success", "Version "+host+" ran on Python "+host, "Version 3.x ran on Python")
	run.want("after", "success", "bus.py", "75%")
}

func TestActionsGateIsRedForAVersionThatWasLostOrNeverInstalled(t *testing.T) {
	t.Parallel()
	host := actionsPythonVersion(t)
	files := actionsPythonProject(host, "3.99")
	files[".github/workflows/ci.yml"] = strings.Replace(files[".github/workflows/ci.yml"], " --cov", "", 1)
	h := actionsWritten(t, files)
	h.env = append(h.env, actionsHostPython(t, host, "3.99"))
	run := h.push("--workflows", actionsWorkflow, "--env", "STAND_IN_LOSE=*-on-"+strings.ReplaceAll(host, ".", "-")+".*")
	run.want("exec bus "+host, "success")
	run.want("exec bus 3.99", "success")
	run.want("gate: Merge and judge", "success")
	run.want("gate", "failure", "On version "+host+" a unit failed or has no result", "not-run", "The jobs of version 3.99 ran on Python "+host)
	if strings.Contains(run.outputs["gate"], "On version 3.99") {
		t.Errorf("the version whose records arrived was taken for lost:\n%s", run.outputs["gate"])
	}
}

func TestActionsWrittenForJavaScriptInstallsBuildsAndLearnsItsLimit(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "node", "npm")
	h := actionsWritten(t, map[string]string{
		"the bus/confrun.yaml": "version: 1\ntransports:\n  bus: {runner: node, rest: true}\n",
		"the bus/package.json": `{"scripts": {"build": "mkdir dist && cp src/bus.js dist"}, "dependencies": {"wire": "file:../wire"}}`,
		"the bus/src/bus.js":   `exports.send = require("wire").send;`,
		"the bus/bus.test.js":  `require("node:test")("sends", () => require("node:assert").ok(require("./dist/bus.js").send()));`,
		"wire/package.json":    `{"name": "wire", "version": "1.0.0"}`,
		"wire/index.js":        `exports.send = () => true;`,
	})
	h.env = append(h.env, "npm_config_offline=true", "npm_config_audit=false")
	h.push().want("gate", "success", "1 unit: 1 passed")

	// The next plan reads what this run left in the cache.
	h.artifacts = t.TempDir()
	h.push("--job", "conformance").want("plan", "success", `"timeout_minutes":41,"longest_minutes":120`)
}

func TestActionsRefusesVersionsThatItCannotHonour(t *testing.T) {
	t.Parallel()
	for inputs, want := range map[string]string{
		`{versions: '["3.12"]'}`:                 "with spaces between them",
		`{versions: "3.12 3.13", record: patch}`: "recorded from one version",
	} {
		t.Run(want, func(t *testing.T) {
			run := actionsAdopted(t, "    with: "+inputs+"\n").push()
			run.want("plan", "failure", want)
			run.want("gate", "failure")
		})
	}
}

func TestActionsJobLimitsFollowTheDurations(t *testing.T) {
	t.Parallel()
	const setUpAndBuild, budget = 10 + 10, 20
	p := newActionsProject(t, map[string]string{
		"confrun.yaml":   actionsConfig + "durations: durations.json\n",
		"durations.json": `{"version": 1, "seconds": {"kafka/default/requeue": 60, "kafka/default/delay": 6000, "nats/default/delay": 60}}`,
	})
	p.run("exec", "redis").want(0)
	limits := map[string]int{}
	for _, entry := range actionsMatrix(p) {
		limits[entry.Name] = entry.Minutes
	}
	for name, want := range map[string]int{
		"kafka": setUpAndBuild + 3 + budget + budget,        // three times as long, or the whole budget; and one hang
		"nats":  setUpAndBuild + 3 + budget + 10 + 5*budget, // one unit never ran
		"redis": setUpAndBuild + 1 + budget,                 // from this machine's records
	} {
		if got := limits[name]; got != want && (name != "redis" || got != want+1) {
			t.Errorf("%s gets %d minutes, want %d", name, got, want)
		}
	}
}

func TestInitRefusesACopyOfConfrunThatItCannotWrite(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, nil)
	c.run("init", "--uses", actionsCopy).want(2, "--workflow")
	for _, uses := range []string{"acme/confrun", "confrun@v1", "acme/confrun@v1\n    secrets: inherit", "acme/confrun/sub@v1"} {
		c.run("init", "--workflow", "--uses", uses).want(2, "OWNER/REPOSITORY@REF")
	}
	c.run("init", "--workflow", "--config", "other.yaml").want(2, "named confrun.yaml")
	if left := c.git("status", "--porcelain"); left != "" {
		t.Errorf("a refused init left %s", left)
	}
}
