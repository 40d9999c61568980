package runners_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestPytestTellsATestsOwnErrorFromWhatItShares(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	result := contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{
		"test_absent.py": "import pytest\npytest.importorskip('no_such_client')\n",
		"test_it.py": `import queue, pytest
def test_a(): queue.Queue().get(timeout=0)
@pytest.fixture(scope="session")
def down(): raise ConnectionRefusedError()
@pytest.fixture(scope="module")
def dies():
  yield
  raise RuntimeError()
@pytest.fixture
def own(): raise RuntimeError()
@pytest.fixture
def untidy():
  yield
  raise RuntimeError()
def test_b(down): pass
def test_c(own): pass
def test_d(untidy): assert False
def test_e(dies): assert False
`}).mustBuild(t).run(t, contractAttempt{names: []string{"test_*.test_*"}})
	result.want(t, "exit non-zero", "test_it.",
		"(outside) test_absent.test_* skipped", "test_a failed", "test_b failed", "test_c failed", "test_d failed", "test_e failed")
	var outside []string
	for _, test := range result.Tests {
		if test.Parent {
			outside = append(outside, test.Name)
		}
	}
	if got := strings.Join(outside, ", "); got != "the session, test_it" {
		t.Errorf("outside the tests failed: %s", got)
	}
	if test := result.test(t, "test_it.test_a"); test.File != "test_it.py" || test.Line != 2 {
		t.Errorf("got %+v", test)
	}
}

func TestPytest(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	for _, c := range []struct {
		name, args, source string
		ending             string
		leaves             []string
		err                string
	}{
		{
			name:   "the thread method of pytest-timeout ends the process",
			source: "@pytest.mark.timeout(0.2, method='thread', func_only=True)\ndef test_a(): time.sleep(600)",
			ending: "timed-out", leaves: []string{"test_a open"},
		},
		{
			name:   "a test catches its timeout",
			source: "@pytest.mark.timeout(0.5, func_only=True)\ndef test_a():\n  try: time.sleep(600)\n  except BaseException: pass",
			ending: "timed-out", leaves: []string{"test_a open"},
		},
		{
			name:   "a test's own words of a timeout are a failure",
			source: "def test_a(): pytest.fail('Timeout (>1.0s) from pytest-timeout.')",
			ending: "exit non-zero", leaves: []string{"test_a failed"},
		},
		{
			name: "the session's timeout", args: "--session-timeout=0.01",
			source: "def test_a(): time.sleep(0.02)\ndef test_b(): pass",
			ending: "timed-out", leaves: []string{"test_a passed"},
		},
		{
			name: "faulthandler's limit under xdist", args: "-n 1 -o faulthandler_timeout=0.5 -o faulthandler_exit_on_timeout=true",
			source: "def test_a(): time.sleep(600)",
			ending: "timed-out", leaves: []string{"test_a open"},
		},
		{
			name: "faulthandler only shows the stacks", args: "-o faulthandler_timeout=0.01",
			source: "def test_a(): time.sleep(0.2)",
			ending: "exit 0", leaves: []string{"test_a passed"},
		},
		{
			name: "a crash within faulthandler's limit", args: "-o faulthandler_timeout=600 -o faulthandler_exit_on_timeout=true",
			source: "def test_a(): os.abort()",
			ending: "crashed", leaves: []string{"test_a open"},
		},
		{
			name:   "an expected failure is no pass",
			source: "@pytest.mark.xfail\ndef test_a(): assert False",
			ending: "exit 0", leaves: []string{"test_a skipped"},
		},
		{
			name: "a deselected row is a skip", args: "-m fast",
			source: "@pytest.mark.parametrize('n', [pytest.param(1, marks=pytest.mark.fast), 2])\ndef test_a(n): pass",
			ending: "exit 0", leaves: []string{"test_a[1] passed", "test_a[2] skipped"},
		},
		{
			name:   "a skipped module",
			source: "pytest.importorskip('no_such_client')",
			ending: "exit 0", leaves: []string{"test_* skipped"},
		},
		{
			name:   "a retry that a marker asks for",
			source: "tries = []\n@pytest.mark.flaky(reruns=1)\ndef test_a():\n  tries.append(1)\n  assert len(tries) > 1",
			ending: "exit non-zero", leaves: []string{"test_a failed"},
		},
		{
			name: "a retry that a plugin hides", args: "-p test_it -p no:rerunfailures",
			source: "from _pytest.runner import call_and_report\ntries = []\n" +
				"def pytest_runtest_setup(item): call_and_report(item, 'call', log=False)\n" +
				"def test_a():\n  tries.append(1)\n  assert len(tries) > 1",
			ending: "exit 0", leaves: []string{"test_a retried"},
		},
		{
			name:   "a shared fixture's teardown is not the last test's failure",
			source: "@pytest.fixture(scope='module')\ndef broker():\n  yield\n  assert False\ndef test_a(broker): pass",
			ending: "exit non-zero", leaves: []string{"test_a passed"},
		},
		{
			name:   "a failed subtest",
			source: "def test_a(subtests):\n  with subtests.test(): assert False",
			ending: "exit non-zero", leaves: []string{"test_a failed"},
		},
		{
			name:   "pytest.exit with status 0",
			source: "def test_a(): pytest.exit('enough', returncode=0)",
			ending: "crashed", leaves: []string{"test_a open"},
		},
		{
			name:   "a session that is stopped between tests",
			source: "def test_a(request):\n  request.session.shouldstop = 'enough'\n  assert False\ndef test_b(): pass",
			ending: "crashed", leaves: []string{"test_a failed"},
		},
		{
			name: "xdist", args: "-n 2",
			source: "def test_a(): pass\ndef test_b(): assert False\ndef test_c(): pass",
			ending: "exit non-zero", leaves: []string{"test_a passed", "test_b failed", "test_c passed"},
		},
		{
			name: "a crashed xdist worker", args: "-n 1",
			source: "def test_a(): os._exit(1)",
			ending: "crashed", leaves: []string{"test_a open"},
		},
		{
			name:   "a module that needs its stack to load",
			source: "WORD = os.environ['CONTRACT_WORD']\ndef test_a(): pass",
			ending: "exit 0", leaves: []string{"test_a passed"},
		},
		{name: "a missing import", source: "import no_such_client", err: "No module named 'no_such_client'"},
		{name: "an unknown flag", args: "--no-such-flag", err: "unrecognized arguments: --no-such-flag"},
		{name: "a missing path", args: "elsewhere", err: "not found: elsewhere"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			suite := contractProject(t, plan.Transport{Runner: "pytest", Args: strings.Fields(c.args)}, "", map[string]string{
				"pytest.ini": "[pytest]\npythonpath = .\n", "test_it.py": "import os, time, pytest\n" + c.source + "\n",
			}).mustBuild(t)
			result, err := suite.try(t, contractAttempt{names: []string{"test_it.test_*"}})
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Fatalf("got the error %v, want %q", err, c.err)
			}
			if err == nil {
				result.want(t, c.ending, "test_it.", c.leaves...)
			}
		})
	}
}

// pytestHangs hangs at each stage, alone and with a second error. pytest lifts its limits once a test has
// failed, so that error comes after the hang.
const pytestHangs = `import time, pytest
def hang(): time.sleep(600)
def hang_and_raise():
  try: hang()
  finally: raise RuntimeError("a second error")
@pytest.fixture
def set_up(how): how()
@pytest.fixture
def clean_up(how):
  yield
  how()
@pytest.fixture(params=[hang, hang_and_raise])
def how(request): return request.param
def test_set_up(set_up): pass
def test_call(how): how()
def test_clean_up(clean_up): pass
`

func TestPytestLimitsAtEveryStage(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	run := func(t *testing.T, args, name string) contractResult {
		t.Helper()
		return contractProject(t, plan.Transport{Runner: "pytest", Args: strings.Fields(args)}, "", map[string]string{"test_it.py": pytestHangs}).
			mustBuild(t).run(t, contractAttempt{names: []string{"test_it." + name}})
	}
	run(t, "--timeout=0.5", "test_*").want(t, "timed-out", "test_it.test_",
		"call[hang] open", "call[hang_and_raise] open", "clean_up[hang] open", "clean_up[hang_and_raise] open",
		"set_up[hang] open", "set_up[hang_and_raise] open")
	for _, name := range []string{"test_set_up[hang]", "test_call[hang]", "test_clean_up[hang]"} { // faulthandler leaves no time for a second error
		result := run(t, "-o faulthandler_timeout=0.5 -o faulthandler_exit_on_timeout=true", name)
		result.want(t, "timed-out", "test_it.", name+" open")
		if log, _ := os.ReadFile(result.log); !strings.Contains(string(log), "line 2 in hang") {
			t.Errorf("the log of %s lacks its stack", name)
		}
	}
}

func TestPytestCoverageFloorVoidsNoUnit(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	for _, files := range []map[string]string{
		{"pytest.ini": "[pytest]\naddopts = --cov=. --cov-fail-under=100 --cov-report=xml\nfilterwarnings = error\n"},
		{"pytest.ini": "[pytest]\naddopts = --cov=. -n 1\n", ".coveragerc": "[report]\nfail_under = 100\n"},
		{"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--cov'\n[tool.coverage.report]\nfail_under = 100\n"},
	} {
		files["test_it.py"] = "def test_a():\n  pass\ndef test_b():\n  assert False\n"
		suite := contractProject(t, plan.Transport{Runner: "pytest"}, "", files).mustBuild(t)
		before := projectFiles(t, suite.Root)
		suite.run(t, contractAttempt{names: []string{"test_it.test_a"}}).want(t, "exit 0", "test_it.", "test_a passed")
		if after := projectFiles(t, suite.Root); !slices.Equal(before, after) {
			t.Errorf("the attempt wrote in the project: %q", after)
		}
	}
}

func TestPytestSearchesAllThatAFailingTestSaid(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	const source = `import logging, sys, pytest
PADDING = "a line of padding\n" * 4000
@pytest.fixture
def untidy():
  yield
  raise RuntimeError("harness: in clean-up")
def test_buries(): raise RuntimeError(PADDING) from OSError("\nharness: in a cause\n" + PADDING)
def test_cleans(untidy): assert False
def test_logs():
  logging.error("lost\nharness: logged")
  assert False
def test_passes(): print("harness: of no account")
def test_prints():
  print("harness: printed", file=sys.stderr)
  assert False
def test_quotes():
  if False: print("the first try")
  assert False
`
	for _, args := range [][]string{nil, {"-n", "2"}} {
		contractProject(t, plan.Transport{Runner: "pytest", Args: args}, "", map[string]string{"t.py": source, "pytest.ini": "[pytest]\npython_files = t.py"}).
			mustBuild(t).run(t, contractAttempt{names: []string{"t.test_*"}}).wantMatches(t,
			"t.test_buries: harness: in a cause", "t.test_cleans: harness: in clean-up", "t.test_logs: harness: logged", "t.test_prints: harness: printed")
	}
}
