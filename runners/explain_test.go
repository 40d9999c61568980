package runners_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestPytestTimeoutNamesTheLineThatHung(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	const source = `import asyncio, threading, unittest, pytest
pytestmark = pytest.mark.timeout(2, func_only=True)
def receive():
    threading.Event().wait()
def test_blocks():
    receive()
async def take():
    await asyncio.Queue().get()
class Async(unittest.IsolatedAsyncioTestCase):
    async def test_awaits(self):
        await take()
`
	project := contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{"test_it.py": source}).mustBuild(t)
	for _, method := range []string{"signal", "thread"} {
		project.Transport.Args = []string{"--timeout-method=" + method}
		for name, place := range map[string]string{"test_blocks": "test_it.py:4: threading.Event().wait()", "Async": "test_it.py:8: await asyncio.Queue().get()"} {
			if result := project.run(t, named("test_it."+name)); !strings.HasSuffix(result.TimedOut, " at "+place) || strings.Contains(result.Output, "confrun_") {
				t.Errorf("%s by %s: got %q and\n%s", name, method, result.TimedOut, result.Output)
			}
		}
	}
}

func TestPytestByHandStartsInTheTransportsFolder(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	project := contractProject(t, plan.Transport{Runner: "pytest", Dir: "bus", Args: []string{"-m", "not slow"}}, "", map[string]string{
		"pytest.ini":     "",
		"bus/test_it.py": "import pytest\n@pytest.mark.parametrize('row', [\"it's $a\", 'b'])\ndef test_a(row): assert False",
	}).mustBuild(t)
	line := project.run(t, named("bus.test_it")).test(t, "bus.test_it.test_a[it's $a]").ByHand
	if output := byHand(t, project.Root+"/bus", line); !strings.Contains(output, " 1 failed in ") || !strings.HasSuffix(line, "-m 'not slow'") {
		t.Error(output)
	}
}

func TestGoSuggestsWhatItsSourceDeclares(t *testing.T) {
	t.Parallel()
	project := contractProject(t, plan.Transport{Runner: "go"}, "", map[string]string{
		"go.mod":    "module example.test/m\n",
		"a_test.go": "package a\nimport (\"testing\"; \"example.test/m/shared\")\nfunc TestKafka(t *testing.T) { t.Run(\"Classic\", shared.Run) }",
		"shared/a.go": `package shared
import "testing"
func Run(t *testing.T) { for _, c := range []struct{ name string }{{name: "requeues at once"}} { t.Run(c.name, func(*testing.T) {}) } }`,
	}).mustBuild(t)
	for pattern, real := range map[string]string{
		"TestKafka/Classic/requeue": "TestKafka/Classic/requeues_at_once", "TestKafka/Classical/a": "TestKafka/Classic/a", "TestKafak": "TestKafka",
	} {
		if result := project.run(t, named(pattern)); !slices.Contains(result.FilteredOut, real) {
			t.Errorf("%s: got %q", pattern, result.FilteredOut)
		}
	}
}
