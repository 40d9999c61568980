package e2e

import (
	"testing"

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
