package runners_test

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestGoSearchesAllThatASkipSaid(t *testing.T) {
	t.Parallel()
	contractProject(t, plan.Transport{Runner: "go"}, "", map[string]string{
		"go.mod": "module example.test/suite\n",
		"a_test.go": `package a
import ("strings"; "testing")
func TestBuries(t *testing.T) { t.Log(strings.Repeat("padding\n", 9000) + "harness: logged\n" + strings.Repeat("more\n", 9000)); t.Skip() }
func TestChild(t *testing.T) { t.Log("harness: above"); t.Run("a", func(t *testing.T) { t.SkipNow() }) }
func TestParent(t *testing.T) { t.Run("a", func(*testing.T) {}); t.Skip("harness: as a reason") }
func TestPasses(t *testing.T) { t.Log("harness: of no account"); t.Run("a", func(*testing.T) {}) }`,
	}).mustBuild(t).run(t, named("Test*")).wantMatches(t, "TestBuries: harness: logged", "TestChild: harness: above", "TestParent: harness: as a reason")
}

func TestGinkgoSearchesAllThatASkipSaid(t *testing.T) {
	t.Parallel()
	needTools(t, "go")
	contractProject(t, plan.Transport{Runner: "go", Packages: []string{"./skips"}}, "gotest/testdata/frameworks", map[string]string{
		"skips/a_test.go": `package skips
import ("testing"; . "github.com/onsi/ginkgo/v2")
func TestIt(t *testing.T) { RunSpecs(t, "it") }
var _ = It("logs", func() { GinkgoWriter.Println("harness: logged"); Skip("no broker") })
var _ = It("says", func() { Skip("harness: as a reason") })`,
	}).mustBuild(t).run(t, named("TestIt")).wantMatches(t, "TestIt/logs: harness: logged", "TestIt/says: harness: as a reason")
}

func TestPytestSearchesAllThatASkipSaid(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{
		"test_module.py": "import pytest\ntry: raise OSError('\\nharness: as it loaded')\nexcept OSError: pytest.skip('no broker', allow_module_level=True)",
		"test_it.py": `import unittest, pytest
def connect(): raise OSError("\nharness: in a cause")
@pytest.fixture(scope="session")
def broker():
  try: connect()
  except OSError: pytest.skip("no broker")
def test_first(broker): pass
def test_later(broker): pass
@pytest.mark.skipif(True, reason="harness: as a reason")
def test_marked(): pass
def test_prints():
  print("harness: printed")
  pytest.skip()
class TestCase(unittest.TestCase):
  def test_a(self):
    try: connect()
    except OSError: self.skipTest("no broker")
`}).mustBuild(t).run(t, named("test_*.*")).wantMatches(t,
		"test_it.TestCase.test_a: harness: in a cause", "test_it.test_first: harness: in a cause", "test_it.test_later: harness: in a cause",
		"test_it.test_marked: harness: as a reason", "test_it.test_prints: harness: printed", "test_module.*: harness: as it loaded")
}

func TestJavaScriptSearchesAllThatASkipSaid(t *testing.T) {
	eachJSRunner(t, []string{"vitest", "mocha", "node"}, func(t *testing.T, transport plan.Transport) { // a Jest test cannot skip itself
		source := `it("prints", (t) => { console.log("harness: printed"); t.skip(); }); it("says", (t) => t.skip("harness: said"));`
		if transport.Runner == "mocha" {
			source = `it("prints", function () { console.log("harness: printed"); this.skip(); });
				describe("", () => { before(function () { console.log("harness: said"); this.skip(); }); it("says", ok); });`
		}
		jsProject(t, transport, map[string]string{"a.test.js": source}).run(t, named("prints", "says")).
			wantMatches(t, "prints: harness: printed", "says: harness: said")
	})
}

func TestPytestCountsNoTestWhoseBodyNeverRan(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	project := contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{"test_it.py": `import asyncio, unittest, pytest
async def lost(): assert False
def steps(): yield
@pytest.fixture
async def broker(): pass
async def test_async(): pass
async def test_fixture(broker): pass
def test_coroutine(): return lost()
def test_generator(): return steps()
def test_runs(): asyncio.run(asyncio.sleep(0))
class TestPlain(unittest.TestCase):
  async def test_async(self): pass
  def test_yields(self): yield
class TestIsolated(unittest.IsolatedAsyncioTestCase):
  async def test_runs(self): pass
  async def test_yields(self): yield
`}).mustBuild(t)
	result := project.run(t, named("test_it"))
	result.want(t, "exit 0", "test_it.", "TestIsolated.test_runs passed", "TestIsolated.test_yields skipped", "TestPlain.test_async skipped",
		"TestPlain.test_yields skipped", "test_async skipped", "test_coroutine skipped", "test_fixture skipped", "test_generator skipped", "test_runs passed")
	result.wantMarked(t, "test_it.TestIsolated.test_yields", "test_it.TestPlain.test_async", "test_it.TestPlain.test_yields",
		"test_it.test_async", "test_it.test_coroutine", "test_it.test_fixture", "test_it.test_generator")
	if rest := project.run(t, contractAttempt{taken: []string{"test_it.test_*"}}); !strings.Contains(rest.Crashed, "never ran") {
		t.Errorf("a rest unit is green without its tests: %+v", rest.Report)
	}
}
