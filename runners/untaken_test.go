package runners_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// runRest runs a rest unit that takes every test of its transport.
func (s *contractSuite) runRest(t *testing.T, claims []plan.Claim, env ...string) runners.Report {
	t.Helper()
	unit := plan.Unit{
		Transport: s.Transport, Configuration: &plan.Configuration{}, Class: &plan.Class{}, Budget: 8 * time.Minute, Rest: &plan.Rest{Claims: claims},
	}
	report, err := s.built.Run(t.Context(), runners.Request{Unit: unit, Log: openLog(t), Results: t.TempDir(), Sought: contractSought, Env: env})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// wantUntaken also checks that no file made the mark, which stands in the tests that must not run.
func (s *contractSuite) wantUntaken(t *testing.T, claims []plan.Claim, want ...string) {
	t.Helper()
	mark := filepath.Join(t.TempDir(), "mark")
	report := s.runRest(t, append(claims, plan.Claim{Dir: "gone"}), "MARK="+mark)
	if !slices.Equal(report.Untaken, want) || report.Crashed != "" || report.ExitCode != 0 {
		t.Errorf("got %+v, want %q untaken", report, want)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("a claimed file was loaded, or an untaken test ran")
	}
}

func claiming(packages ...string) []plan.Claim { return []plan.Claim{{Dir: ".", Packages: packages}} }

func TestGoNamesThePackagesThatNoUnitTakes(t *testing.T) {
	t.Parallel()
	const test = "package a\nimport \"testing\"\nfunc TestA(*testing.T) {}"
	project := contractProject(t, plan.Transport{Runner: "go", Dir: "lib", Packages: []string{"./own"}, Args: []string{"-tags=broker"}}, "", map[string]string{
		"go.mod": "module example.test/outer\n", "lib/go.mod": "module example.test/suite\n",
		"lib/a_test.go": test, "lib/own/a_test.go": test, "lib/named/v2/a_test.go": test, "lib/nested/deep/a_test.go": test,
		"lib/tagged/a_test.go": "//go:build broker\n\n" + test, "lib/other/a_test.go": "//go:build other\n\n" + test,
		"lib/broken/a_test.go": "packa(((", "lib/helpers/a_test.go": "package a\nfunc Testament() {}\nfunc Example() {}",
		"lib/example/a_test.go": "package a\nfunc Example() {\n// Output: a\n}",
	}).mustBuild(t)
	project.wantUntaken(t, []plan.Claim{
		{Dir: "."}, {Dir: "lib", Packages: []string{"./own", "./gone", "example.test/suite/named/..."}}, {Dir: "lib/nested"},
	}, ".", "./broken", "./example", "./tagged")
	project.wantUntaken(t, []plan.Claim{{Dir: "lib", Packages: []string{"./..."}}})
}

func TestPytestNamesTheFilesThatNoUnitTakes(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	const marks = "import os\nopen(os.environ['MARK'], 'w')\n"
	const test = "import os\ndef test_a(): open(os.environ['MARK'], 'w')\n"
	project := contractProject(t, plan.Transport{Runner: "pytest", Packages: []string{"tests/test_own.py"}}, "", map[string]string{
		"pytest.ini":        "[pytest]\ntestpaths = tests kafka nested\naddopts = -x -m 'not slow'\nmarkers = slow",
		"tests/test_own.py": "def test_a(): pass", "tests/test_new.py": test, "tests/test_broken.py": "(((", "tests/test_helpers.py": "",
		"tests/test_slow.py": "import pytest\n@pytest.mark.slow\ndef test_a(): pass", "tests/test_split.py": test + "def test_ab(): pass",
		"tests/redis/conftest.py": marks, "tests/redis/test_redis.py": marks, "kafka/conftest.py": marks, "kafka/test_kafka.py": marks,
		"nested/pytest.ini": "[pytest]\ntestpaths = unit", "nested/unit/test_unit.py": marks, "nested/test_beside.py": test, "test_outside.py": marks,
	}).mustBuild(t)
	claims := claiming("tests/test_own.py", "./tests/redis/", "kafka", "gone.py", "tests/test_split.py::test_a")
	project.wantUntaken(t, append(claims, plan.Claim{Dir: "nested"}),
		"nested/test_beside.py", "tests/test_broken.py", "tests/test_new.py", "tests/test_split.py::test_ab")
}

func TestPytestGivesNoResultWhereItCannotTellWhatIsUntaken(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	project := contractProject(t, plan.Transport{Runner: "pytest", Packages: []string{"tests"}}, "", map[string]string{
		"pytest.ini": "[pytest]\naddopts = --broker=a", "tests/conftest.py": "def pytest_addoption(parser): parser.addoption('--broker')",
		"tests/test_own.py": "def test_a(): pass", "test_quits.py": "import os\nif 'QUITS' in os.environ: os._exit(0)",
	}).mustBuild(t)
	project.wantUntaken(t, claiming("tests"))
	if report := project.runRest(t, claiming("tests"), "QUITS=1"); !strings.Contains(report.Crashed, "cannot tell") {
		t.Errorf("got %+v", report)
	}
}

func TestJavaScriptNamesTheFilesThatNoUnitTakes(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		const marks = `require("node:fs").writeFileSync(process.env.MARK, "")`
		transport.Packages = []string{"test/own.test.js"}
		project := jsProject(t, transport, map[string]string{
			"package.json": "{}", "test/own.test.js": `it("a", ok)`, "test/new.test.js": `it("a", () => ` + marks + `)`,
			"test/broken.test.js": "(((", "test/claimed.test.js": marks, "test/helpers.js": "exports.a = 1",
		})
		project.wantUntaken(t, claiming("test/own.test.js", "test/claimed.test.js", "test/gone.test.js"), "test/broken.test.js", "test/new.test.js")
	})
}
