package pytest

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

const tellsVersion = `import os, sys
print("\nconfrun found", sys.implementation.name, sys.version.split()[0], flush=True)
os._exit(0)
`

// version hides pytest's own modules behind ones that answer at once. So the Python that answers is the one that would
// have imported pytest, whatever shims and wrappers lead to it.
func version(ctx context.Context, s driver.Suite) (string, error) {
	if err := findPytest(s); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "confrun-python")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	for _, module := range []string{"pytest.py", "_pytest.py"} {
		if err := os.WriteFile(filepath.Join(folder, module), []byte(tellsVersion), 0o644); err != nil {
			return "", err
		}
	}
	asker := driverkit.Attempt{Request: driver.Request{Env: s.ToolEnv}}
	s.ToolEnv = append(slices.Clone(s.ToolEnv), asker.SearchPath("PYTHONPATH", folder))
	return driverkit.Version(ctx, s, "Python", `(?m)^confrun found (?:cpython )?(.+)`, "pytest", "--version")
}
