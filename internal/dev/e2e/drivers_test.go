package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const driversConfig = `version: 1
classes: {all: {behaviours: {B-1: {test: Sees}}}}
transports:
  a: {runner: go, dir: app, packages: [./a], sources: [auto], name: "Test{{test}}"}
  b: {runner: go, dir: app, packages: [./b], sources: [auto], name: "Test{{test}}"}
  c: {runner: go, dir: app, packages: [./c/...], sources: [auto], name: "Test{{test}}"}
`

// driverTest always fails, and says what it saw: so its result shows every value that reached it.
func driverTest(pkg, imports, values string) string {
	return fmt.Sprintf(`package %s
import ("os"; "testing"; %s)
var _ = os.ReadFile
func read(name string) string { data, _ := os.ReadFile(name); return string(data) }
func TestSees(t *testing.T) { t.Errorf("saw %%q.", []string{%s}) }
`, pkg, imports, values)
}

func goValue(pkg, value string) string {
	return fmt.Sprintf("package %s\nconst Value = %q\n", pkg, value)
}

// newDrivers is a committed repository with three drivers, each of which reaches its values in other ways.
func newDrivers(t *testing.T) *checkout {
	t.Helper()
	c := newCheckout(t, map[string]string{
		"confrun.yaml": driversConfig, "README.md": "prose", "app/README.md": "prose", "app/a/README.md": "prose",
		"app/go.mod": "module example.test/app\ngo 1.22\nrequire (\nexample.test/lib v0.0.0\nexample.test/client v1.0.0\n)\nreplace example.test/lib => ../lib\n",
		"lib/go.mod": "module example.test/lib\ngo 1.22\n", "lib/lib.go": goValue("lib", "lib"),

		"app/core/core.go": goValue("core", "core"), "app/core/core_test.go": "package core\n", "app/spare/spare.go": goValue("spare", "spare"),

		"app/a/a.go":      "package a\nimport _ \"embed\"\n//go:embed assets/text.md\nvar text string\nvar more []string\n",
		"app/a/a_test.go": driverTest("a", `"example.test/app/core"; "strings"`, `core.Value, text, strings.Join(more, "+")`), "app/a/assets/text.md": "embedded",

		"app/b/b_test.go":   driverTest("b", `"example.test/app/core"; "example.test/lib"`, `core.Value, lib.Value, read("testdata/" + "in")`),
		"app/b/testdata/in": "testdata",
		"app/c/c_test.go":   driverTest("c", `"example.test/client"`, `client.Value, early`) + `var early = read("../../shared/early.txt")`,
		"shared/early.txt":  "early", "shared/late.txt": "late",
	})
	// Go reads modules from a folder as it does from a proxy.
	proxy := t.TempDir()
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		const goMod = "module example.test/client\ngo 1.22\n"
		var archive bytes.Buffer
		files := zip.NewWriter(&archive)
		for name, content := range map[string]string{"go.mod": goMod, "client.go": goValue("client", version)} {
			file, _ := files.Create("example.test/client@" + version + "/" + name)
			_, _ = file.Write([]byte(content))
		}
		files.Close()
		base := "example.test/client/@v/" + version
		testenv.WriteFiles(t, proxy, map[string]string{base + ".mod": goMod, base + ".info": `{"Version":"` + version + `"}`, base + ".zip": archive.String()})
	}
	c.env = []string{"GOPROXY=file://" + filepath.ToSlash(proxy), "GONOSUMDB=example.test", "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw", "GOWORK="}
	c.shell("cd app && go get example.test/client@v1.1.0 && go get example.test/client@v1.0.0")
	actionsCommit(c)
	return c
}

// affected names the transports that the plan keeps.
func (c *checkout) affected(flags ...string) string {
	c.t.Helper()
	var transports []string
	for _, unit := range c.run(append([]string{"plan", "--format", "json"}, flags...)...).want(0).units() {
		transports = append(transports, path.Dir(path.Dir(unit.ID)))
	}
	return strings.Join(slices.Compact(transports), " ")
}

// wantAffected makes each edit to the committed tree in turn, and checks which transports it affects.
func (c *checkout) wantAffected(edits map[string]string) {
	c.t.Helper()
	for edit, want := range edits {
		c.shell(edit)
		if got := c.affected("--changed-since", "HEAD"); got != want {
			c.t.Errorf("%s affects %q, want %q", edit, got, want)
		}
		c.git("reset", "-q", "--hard")
		c.git("clean", "-qfd")
	}
}

func (c *checkout) remove(name string) {
	c.t.Helper()
	if err := os.RemoveAll(filepath.Join(c.dir, name)); err != nil {
		c.t.Fatal(err)
	}
}
