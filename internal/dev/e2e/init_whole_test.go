package e2e

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func goTestFile(constraint, functions string) string {
	return constraint + "\n\npackage x\n\nimport \"testing\"\n\n" + functions + "\n"
}

func TestInitDropsNoGoTest(t *testing.T) {
	t.Parallel()
	const integration, others = "//go:build integration", "//go:build !integration"
	suite := goTestFile(integration, `func TestBus(t *testing.T) {
	t.Run("Requeue", func(*testing.T) {})
	t.Run("Reject", func(*testing.T) {})
	t.Run("Nack", func(t *testing.T) { t.Run("one", func(*testing.T) {}); t.Skip("no batches") })
}`)
	c := newCheckout(t, map[string]string{
		"go.mod": initSuite["go.mod"], "memory/a_test.go": suite, "sqlite/a_test.go": suite, "disk/a_test.go": suite,
		"build/a_test.go":  goTestFile("", "func TestBuild(*testing.T) {}"),
		"memory/b_test.go": goTestFile(others, "func TestUnit(*testing.T) {}"),
		"util/b_test.go":   goTestFile(others, "func TestUtil(*testing.T) {}"),
		"disk/b_test.go":   goTestFile(others, `func TestBus(t *testing.T) { t.Run("Requeue", func(*testing.T) {}) }`),
	})
	c.run("init", "--discover").want(0, "Transport memory", "go does not build disk/b_test.go", "neither a pass nor N/A: Nack")
	initWantTests(c.run("exec", "--format", "json").want(0), 13, 0)
}

func TestPlainInitNamesOnlyTestsThatGoHas(t *testing.T) {
	t.Parallel()
	files := map[string]string{"go.mod": initSuite["go.mod"]}
	for _, dir := range []string{"memory", "sqlite"} {
		files[dir+"/a_test.go"] = goTestFile("", "func Testable() {}\nfunc TestRequeue(*testing.T) {}\nfunc TestNack(*testing.T) {}")
		files[dir+"/a_plan9_test.go"] = goTestFile("", "func TestRequeuePipe(*testing.T) {}")
	}
	c := newCheckout(t, files)
	c.run("init").want(0, "Behaviours, by class: requeue (2).")
	initWantTests(c.run("exec", "--format", "json").want(0), 4, 0)
}

func TestInitReadsAReportThatPowerShellWrote(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, initSuite)
	c.shell("go test -json ./bus > all.json")
	report, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(c.read("all.json"), "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	c.write(map[string]string{"all.json": report, "cut.json": report[:len(report)/2]})
	c.run("init", "--report", "cut.json").want(2, "cut.json")
	c.run("init", "--report", "all.json").want(0, "6 of the 8 tests")
}

func TestInitDropsNoTestOfAPythonWorkspace(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	const suite = `import pytest
def test_requeue(): pass
def test_nack(): pass
@pytest.mark.parametrize("n", [1, pytest.param(1000, marks=pytest.mark.slow)])
def test_delay(n): pass
`
	c := newCheckout(t, map[string]string{
		"pyproject.toml":        "[tool.pytest.ini_options]\naddopts = \"--import-mode=importlib --doctest-glob=*.rst -m 'not slow'\"\nmarkers = ['slow']",
		"memory/pyproject.toml": "", "memory/test_bus.py": suite, "sqlite/pyproject.toml": "", "sqlite/test_bus.py": suite,
		"guide/first.rst": ">>> 1\n1\n",
	})
	c.run("init", "--discover").want(0, "4 of the 7 tests", "neither a pass nor N/A: test_delay")
	initWantTests(c.run("exec", "--format", "json").want(0), 7, 0)
}

func TestInitListsOnlyTheModulesThatMavenBuilds(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "mvn")
	pom := func(name, more string) string {
		return "<project><modelVersion>4.0.0</modelVersion><groupId>ex</groupId><version>0</version><packaging>pom</packaging><artifactId>" + name + "</artifactId>" + more + "</project>"
	}
	files := map[string]string{"pom.xml": pom("top", `<modules><module>bus</module></modules><profiles>
<profile><id>usual</id><activation><activeByDefault>true</activeByDefault></activation><modules><module>core</module></modules></profile>
<profile><id>all</id><modules><module>integration</module></modules></profile></profiles>`)}
	for name, code := range map[string]string{"bus": `getenv("REDIS_URL")`, "core": "", "integration": ""} {
		files[name+"/pom.xml"], files[name+"/src/test/java/ATest.java"] = pom(name, ""), code
	}
	c := newCheckout(t, files)
	c.run("init").want(0, "runs bus with", "runs core with", "Left out the tests in integration")
	c.shell(`mvn --batch-mode --offline validate --projects "$(sed -n 's/.*packages: \[\(.*\)\]/\1/p' confrun.yaml | tr -d ' ' | paste -sd, -)"`)
}
