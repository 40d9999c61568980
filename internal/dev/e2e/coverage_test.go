package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const measuredClasses = `version: 1
classes:
  ack: {behaviours: {ack: {test: Ack}}}
  nack: {behaviours: {nack: {test: Nack}}}
transports:
`

// measuredProject has two units that each take one side of a branch, code that no test runs, and a floor that neither reaches.
type measuredProject struct {
	files       map[string]string
	own, merged string // scripts that print the tool's own account, and that of the file in `out`
	untested    string // is in both
}

const javaScriptQueue = `function settle(ok) {
  if (ok) {
    return "ack";
  } else {
    return "nack";
  }
}
function purge() {
  return 0;
}
`

func measuredJavaScript(runner, preamble, export string, more map[string]string, own string) measuredProject {
	files := map[string]string{
		"confrun.yaml":         measuredClasses + "  bus: {runner: " + runner + `, dir: js, name: "{{test}}", sources: ["**", "!js/src/unloaded.js"]}`,
		"js/src/subscriber.js": javaScriptQueue + export,
		"js/src/unloaded.js":   javaScriptQueue,
		"js/queue.test.js":     preamble + "\ntest('Ack', () => { settle(true); });\ntest('Nack', () => { settle(false); });\n",
	}
	maps.Copy(files, more)
	return measuredProject{
		files: files, own: "(cd js; " + own + " >&2; sed 's|^SF:|SF:js/|' ../own/lcov.info)", merged: "cat out/lcov.info", untested: "DA:9,0",
	}
}

var measuredProjects = map[string]measuredProject{
	"go": {
		files: map[string]string{
			"confrun.yaml":    measuredClasses + `  bus: {runner: go, name: "Test{{test}}", args: [-covermode=count, -coverpkg=./...]}`,
			"go.mod":          "module example.test/bus\n\ngo 1.22\n",
			"subscriber/a.go": "package subscriber\n\nfunc Settle(ok bool) int {\n\tif ok {\n\t\treturn 1\n\t}\n\treturn 0\n}\n",
			"untested/a.go":   "package untested\n\nfunc Purge() int { return 0 }\n",
			"suite/a_test.go": `package suite
import ("testing"; "example.test/bus/subscriber")
func TestAck(*testing.T) { subscriber.Settle(true) }
func TestNack(*testing.T) { subscriber.Settle(false) }`,
		},
		own:      "mkdir own; go test -covermode=count -coverpkg=./... -coverprofile=own/c.out ./... >&2; go tool cover -func=own/c.out",
		merged:   "go tool cover -func=out/coverage.out",
		untested: "Purge",
	},
	"pytest with branches": measuredPython("addopts = -n 1 --cov --cov-report=xml:own/c.xml", "branch = true\nsource = lib\nomit = lib/omitted.py", ""),
	"pytest by its args":   measuredPython("", "relative_files = true", "--cov=lib"),
	"jest": measuredJavaScript("jest", `const { settle } = require("./src/subscriber");`, "module.exports = { settle };\n", map[string]string{
		"js/package.json": `{"jest": {"collectCoverageFrom": ["src/**"], "coverageThreshold": {"global": {"lines": 100}}}}`,
	}, "jest --coverage --coverageDirectory=../own"),
	"vitest": measuredJavaScript("vitest", `import { test } from "vitest"; import { settle } from "./src/subscriber";`, "export { settle };\n", map[string]string{
		"js/vitest.config.mjs": `export default { test: { coverage: { include: ["src/**"], thresholds: { lines: 100 } } } };`,
	}, "vitest run --no-cache --coverage --coverage.reporter=lcovonly --coverage.reportsDirectory=../own"),
	"node": measuredJavaScript("node", `const { test } = require("node:test"); const { settle } = require("./src/subscriber");`, "module.exports = { settle };\n",
		nil, "mkdir ../own; node --test --experimental-test-coverage --test-reporter=lcov --test-reporter-destination=../own/lcov.info"),
}

func measuredPython(ini, run, args string) measuredProject {
	return measuredProject{
		files: map[string]string{
			"confrun.yaml":      measuredClasses + `  bus: {runner: pytest, name: "test_bus.test{{test}}", args: [` + args + "]}",
			"pytest.ini":        "[pytest]\npythonpath = .\n" + ini,
			".coveragerc":       "[run]\n" + run + "\n[report]\nfail_under = 100\n",
			"lib/__init__.py":   "",
			"lib/subscriber.py": "def settle(ok):\n    if ok:\n        return 1\n    return 0\n\n\ndef purge():\n    return 0\n",
			"lib/omitted.py":    "x = 1\n",
			"lib/unloaded.py":   "x = 1\n",
			"test_bus.py":       "from lib.subscriber import settle\ndef testAck(): settle(True)\ndef testNack(): settle(False)\n",
		},
		own:    "mkdir own; export COVERAGE_FILE=own/.coverage; pytest -p no:cacheprovider " + args + " >&2; " + pythonReport,
		merged: "export COVERAGE_FILE=out/.coverage; " + pythonReport, untested: "unloaded.py",
	}
}

// pythonReport uses the Python that has pytest.
const pythonReport = `pytest -p no:cacheprovider -p report -o addopts= -o pythonpath=own`

const pythonReporter = `import coverage, os, sys
measured = coverage.Coverage()
measured.load()
with open("own/report", "w") as file:
    measured.report(file=file, show_missing=True)
os._exit(0)
`

// reached keeps of an LCOV file which lines were reached, since each unit loads a module anew, and its totals of what was missed.
func reached(account string) []string {
	if !strings.Contains(account, "end_of_record") {
		return strings.Split(account, "\n")
	}
	var kept []string
	file := ""
	for line := range strings.SplitSeq(account, "\n") {
		if path, starts := strings.CutPrefix(line, "SF:"); starts {
			file = path
		} else if strings.HasPrefix(file, "js/src/") && regexp.MustCompile(`^(?:DA|FNDA):|^BRDA:.*,0$`).MatchString(line) {
			kept = append(kept, file+" "+regexp.MustCompile(`^(DA:\d+,|FNDA:)[1-9]\d*`).ReplaceAllString(line, "${1}some"))
		}
	}
	slices.Sort(kept)
	return kept
}

func TestCoverageFromOtherCheckoutsMergesIntoTheToolsOwn(t *testing.T) {
	for name, project := range measuredProjects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runner, _, _ := strings.Cut(name, " ")
			if runner == "pytest" {
				testenv.NeedTool(t, "pytest", "python3")
			}
			fresh := func() *checkout {
				c := newCheckout(t, project.files)
				c.env = []string{"BUS_PASSWORD=subscriber", "PYTHONDONTWRITEBYTECODE=1"} // which `pack` masks in logs
				return c
			}
			gate, artifacts := fresh(), t.TempDir()
			if _, isJavaScript := project.files["js/queue.test.js"]; isJavaScript {
				testenv.LinkNodeModules(t, filepath.Dir(gate.dir))
			}
			for _, class := range []string{"ack", "nack"} {
				job := fresh()
				job.run("exec", "--class", class, "--coverage", "out").want(0, "wrote the coverage to out/")
				if status := job.git("status", "--short", "--", "out"); status != "" {
					t.Errorf("git sees the coverage: %s", status)
				}
				job.run("pack", filepath.Join(artifacts, class)).want(0)
				if err := os.RemoveAll(job.dir); err != nil {
					t.Fatal(err)
				}
			}
			gate.run("merge", artifacts, "--coverage", "out").want(0).without("lacks")

			account := func(script string) string {
				if runner == "pytest" {
					gate.write(map[string]string{"own/report.py": pythonReporter})
					script += " && cat own/report"
				}
				file := filepath.Join(t.TempDir(), "account")
				gate.shell("{ " + script + "; } >" + file)
				text, _ := os.ReadFile(file)
				return string(text)
			}
			merged := account(project.merged)
			if diff := cmp.Diff(reached(account(project.own)), reached(merged)); diff != "" || !strings.Contains(merged, project.untested) {
				t.Errorf("-own +merged:\n%s\n%s", diff, merged)
			}
		})
	}
}

func TestCoverageIsOfTheSelectedUnitsOnTheCurrentSources(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, measuredProjects["go"].files)
	c.write(map[string]string{"reports/notes.txt": "a folder of the user's"})
	wantBlocks := func(ack, nack string) {
		t.Helper()
		if profile := c.read("reports/coverage.out"); !regexp.MustCompile(`(?s)a\.go:4\.8,6\.3 1 ` + ack + `\n.*a\.go:7\.2,7\.10 1 ` + nack + `\n`).MatchString(profile) {
			t.Errorf("want the counts %s and %s in\n%s", ack, nack, profile)
		}
	}
	c.run("exec", "--class", "ack").want(0)
	c.run("exec", "--class", "nack", "--coverage", "reports", "--repeat", "2").want(0)
	wantBlocks("0", "1")
	c.run("merge", t.TempDir(), "--coverage", "reports").want(3, "the coverage lacks bus/default/ack: it was not measured")
	c.run("exec", "--resume", "--coverage", "reports").want(0).without("lacks")
	wantBlocks("1", "1")
	c.run("merge", t.TempDir(), "--class", "ack", "--coverage", "reports").want(0)
	wantBlocks("1", "0")
	if ignore := c.read("reports/.gitignore"); ignore != "" {
		t.Errorf("the user's own files are now ignored: %q", ignore)
	}

	c.replace("untested/a.go", "return 0", "return 1")
	c.run("merge", t.TempDir(), "--coverage", "reports").want(3, "whose tests did not run through")
	if old := c.read("reports/coverage.out"); old != "" {
		t.Errorf("the coverage of other sources was left:\n%s", old)
	}
	c.write(map[string]string{"kept/coverage.out": ""})
	c.git("add", "kept")
	c.run("exec", "--coverage", "kept").want(2, "git tracks kept/coverage.out")
}

func TestCoverageIsRefusedOrExplainedWhereItIsNotWritten(t *testing.T) {
	newScripted(t, scriptedConfig).run("exec", "--coverage", "out").want(2, "cannot measure transport bus, whose runner is command")
	testenv.NeedTool(t, "pytest")
	c := newCheckout(t, measuredProjects["pytest by its args"].files)
	c.run("exec", "--class", "ack").want(0, "coverage was measured, as the args of bus ask")
	c.run("merge", t.TempDir(), "--class", "ack", "--coverage", "out").want(0, "wrote the coverage to out/.coverage")

	c.replace("confrun.yaml", "--cov=lib", "-p, no:pytest_cov")
	c.run("exec", "--class", "ack", "--coverage", "out").want(3, "coverage needs pytest-cov")
}
