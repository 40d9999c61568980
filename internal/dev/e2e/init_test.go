package e2e

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// initSuite has subtests that only a run can name, a behaviour that one broker skips, and tests outside the matrix.
var initSuite = map[string]string{
	"go.mod": "module example.com/bus\n\ngo 1.24\n",
	"bus/bus_test.go": `package bus

import (
	"os"
	"testing"
	"time"
)

func run(t *testing.T, lacks string) {
	for _, name := range []string{"Requeue", "SendWithDelay", "Order"} {
		t.Run(name, func(t *testing.T) {
			if name == lacks {
				t.Skip("this broker cannot")
			}
		})
	}
}

func TestKafka(t *testing.T) { run(t, ""); t.Run("Compaction", func(*testing.T) {}) }
func TestNATS(t *testing.T)  { run(t, "SendWithDelay") }

func TestSlow(t *testing.T) {
	if os.Getenv("HANG") != "" {
		time.Sleep(time.Hour)
	}
}
`,
	"codec/codec_test.go": "package codec\n\nimport \"testing\"\n\nfunc TestKafka(*testing.T) {}\n",
}

func initWantTests(r result, passed, skipped int) {
	r.t.Helper()
	for _, unit := range r.units() {
		passed, skipped = passed-unit.Tests.Passed, skipped-unit.Tests.Skipped
	}
	if passed != 0 || skipped != 0 {
		r.t.Errorf("%d passes and %d skips are missing from %v", passed, skipped, r)
	}
}

func TestInitAdoptsAGoSuiteWithNoEdit(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, initSuite)
	c.run("init", "--discover").want(0, "Wrote confrun.yaml", "requeue (1), delay (1), general (1)", "6 of the 9 tests", "skipped or absent: 1", "split by `packages`")
	initWantTests(c.run("exec", "--format", "json").want(3), 8, 1)
	c.run("exempt", "nats/default", "send-with-delay", "--sign-off", "@messaging-team", "--reason", "the broker has no way to delay a message").want(0)
	c.run("record").want(0)
	c.run("audit", "--complete").want(0)

	reported := newCheckout(t, initSuite)
	reported.shell(`go test -json ./... > all.json && "$0" init --report all.json`)
	if got, want := reported.run("plan").want(0).stdout, c.run("plan").want(0).stdout; got != want {
		t.Errorf("a report gives\n%s\nand a run\n%s", got, want)
	}
}

func TestInitAdoptsAPytestSuiteWithNoEdit(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	c := newCheckout(t, map[string]string{"pytest.ini": "[pytest]\npythonpath = tests", "tests/base.py": `import pytest

class Sending:
    def test_requeue(self): pass
    @pytest.mark.parametrize("size", [1, 2])
    def test_send(self, size): pass
`, "tests/test_bus.py": `import base, pytest

class TestBus(base.Sending):
    @pytest.fixture(autouse=True, params=["3.1.1", "5.0"])
    def version(self): pass

def test_codec(): pass
`})
	c.run("init", "--discover").want(0, "its configurations are 3-1-1, 5-0")
	initWantTests(c.run("exec", "--format", "json").want(0), 7, 0)
	c.run("record").want(0)
	c.run("audit", "--complete").want(0)
}

func TestDiscoveryRunsOnTheStackThatItFound(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t, "confrun-local/redis")
	c := newCheckout(t, map[string]string{"go.mod": initSuite["go.mod"], "bus_test.go": `package bus

import (
	"net"
	"os"
	"testing"
)

func TestBus(t *testing.T) {
	connection, err := net.Dial("tcp", os.Getenv("BUS_REDIS_ADDR"))
	if err != nil {
		t.Skip(err)
	}
	defer connection.Close()
	t.Run("Re"+"queue", func(*testing.T) {})
}
`, "codec/codec_test.go": initSuite["codec/codec_test.go"]})
	before := c.git("status", "--porcelain")
	c.env = []string{"REDIS_IMAGE=Not An Image"}
	c.run("init", "--discover").want(3, "stack redis did not start", "Nothing was written")
	if after := c.git("status", "--porcelain"); after != before {
		t.Errorf("a refused init left %s", after)
	}
	c.env = []string{"REDIS_IMAGE=confrun-local/redis"}
	c.run("init", "--discover").want(0, "Wrote compose/redis.yaml", "from BUS_REDIS_ADDR", "Found no shared suite", "--force --suite bus_test.go")
	c.env = []string{"REDIS_IMAGE=Not An Image"} // so that a second run would fail
	c.run("init", "--discover", "--force", "--suite", "bus_test.go").want(0, "Reused the last discovery", "Wrote compose/redis.yaml", "requeue (1)")
	c.env = []string{"REDIS_IMAGE=confrun-local/redis"}
	if left := stacksLeft(c); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	initWantTests(c.run("exec", "--format", "json").want(0), 2, 0)
}

func TestPlainInitRunsEveryTestAndInventsNone(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, initSuite)
	c.run("init").want(0, "Wrote confrun.yaml", "confrun init --discover")
	if config := c.read("confrun.yaml"); strings.Contains(config, "{test:") {
		t.Errorf("the sources show no behaviours, yet the config is\n%s", config)
	}
	initWantTests(c.run("exec", "--format", "json").want(0), 8, 1)
}

func TestDiscoveryKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, initSuite)
	c.env = []string{"HANG=1"}
	c.run("init", "--discover", "--timeout", "5s").want(3, "did not all run", "--timeout sets the budget", "requeue (1)")
}

func TestARefusedInitWritesNothing(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"go.mod": initSuite["go.mod"], "a_test.go": "package a\n\nvar url = \"redis://localhost:6379\" + missing\n"})
	before := c.git("status", "--porcelain")
	c.run("init", "--discover", "--workflow").want(2, "undefined: missing", "--report")
	c.run("init", "--report", "absent.xml").want(2, "absent.xml")
	c.run("init", "--report", "go.mod", "--discover").want(2, "discover")
	c.run("init", "--timeout", "1m").want(2, "only limits --discover")
	c.run("init", "--discover", "--timeout", "0s").want(2, "give a time")
	c.run("init", "--", "-run", "TestA").want(2, "-run")
	c.run("init", "stray").want(2, "stray")
	if after := c.git("status", "--porcelain"); after != before {
		t.Errorf("a refused init left %s", after)
	}
	newCheckout(t, nil).run("init", "--discover").want(2, "found no tests")
}

func TestInitNeverOverwrites(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"confrun.yaml": "mine"})
	c.run("init").want(2, "never overwrites", "confrun.yaml")
	c.run("init", "--discover").want(2, "never overwrites", "confrun.yaml")
	c.run("init", "--force").want(2, "only what init wrote")
	c.run("init", "--recipe", "redis").want(0, "Wrote compose/redis.yaml", "Kept confrun.yaml", "probe: redis")
	if got := c.read("confrun.yaml"); got != "mine" {
		t.Errorf("the config is now %q", got)
	}
}

func TestInitWithARecipeAndAWorkflow(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, nil)
	c.run("init", "--recipe", "rabitmq").want(2, `did you mean "rabbitmq"?`)
	if left := c.git("status", "--porcelain"); left != "" {
		t.Errorf("a refused init left %s", left)
	}
	c.run("init", "--recipe", "rabbitmq", "--workflow").want(0, "Wrote compose/rabbitmq.yaml")
	if got := c.read(".github/workflows/conformance.yml"); !strings.Contains(got, "uses: <owner>/<repository>/") {
		t.Errorf("the workflow is %q", got)
	}
	c.run("plan").want(0, "rabbitmq/-/rest")
}
