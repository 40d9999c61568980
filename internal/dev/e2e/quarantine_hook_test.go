package e2e

import (
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestAQuarantinedFailureDoesNotExplainAStatusThatAHookSet(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	c := newCheckout(t, map[string]string{
		"confrun.yaml": "{version: 1, transports: {core: {runner: pytest, rest: true, quarantine: [{test: test_a.test_known, issue: 1, reason: r}]}}}",
		"test_a.py":    "def test_known(): assert False\ndef test_other(): pass\n",
	})
	for hook, code := range map[string]int{
		"session.exitstatus = 0 if exitstatus == 5 else exitstatus": 0,
		"session.exitstatus = 1":                                    3,
		"if exitstatus == 0: session.exitstatus = 1":                3,
	} {
		c.write(map[string]string{"conftest.py": "def pytest_sessionfinish(session, exitstatus):\n    " + hook + "\n"})
		c.run("exec", "--retries", "0").want(code, map[int]string{0: "and failed: test_a.test_known", 3: "a hook set the exit status 1"}[code])
	}
}
