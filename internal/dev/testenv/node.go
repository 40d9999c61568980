package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// LinkNodeModules installs for the projects in dir, and beneath it, the packages that came with the mocha on the PATH.
func LinkNodeModules(t testing.TB, dir string) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs a real toolchain")
	}
	NeedTool(t, "node", "jest", "vitest", "mocha")
	program, _ := exec.LookPath("mocha")
	program, err := filepath.EvalSymlinks(program) // node_modules/mocha/bin/mocha.js
	if err == nil {
		err = os.Symlink(filepath.Join(program, "..", "..", ".."), filepath.Join(dir, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
}
