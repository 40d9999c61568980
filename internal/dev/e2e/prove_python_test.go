package e2e

import (
	"path/filepath"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestProveRunsItsMutantThoughTheCheckoutIsInstalled(t *testing.T) {
	testenv.NeedTool(t, "pytest")
	c := newCheckout(t, map[string]string{
		"src/bus/__init__.py":     "WORD = 'sound'\n",
		"conformance/test_bus.py": "import bus\ndef test_requeue(): assert bus.WORD == 'sound'\n",
		"conformance/broken.patch": "diff --git a/src/bus/__init__.py b/src/bus/__init__.py\n--- a/src/bus/__init__.py\n+++ b/src/bus/__init__.py\n" +
			"@@ -1 +1 @@\n-WORD = 'sound'\n+WORD = 'broken'\n",
		"conformance/confrun.yaml": `version: 1
classes: {requeue: {behaviours: {FR-22: {test: test_requeue, mutants: [broken.patch]}}}}
transports: {bus: {runner: pytest, name: "test_bus.{{test}}"}}
`})
	c.git("init", "-q")
	c.env = []string{"PYTHONPATH=" + filepath.Join(c.dir, "src")}
	c.run("prove", "--config", "conformance/confrun.yaml").want(0, "1 of 1 mutant killed")
}
