package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const routesConfig = `version: 1
classes: {all: {behaviours: {B-1: {test: Reads}}}}
transports:
  t: {runner: go, packages: [./suite/...], sources: [auto], name: "Test{{test}}"}
`

// newRoutes is a committed Go module whose one test passes, with more files.
func newRoutes(t *testing.T, files map[string]string, setUp string) *checkout {
	t.Helper()
	c := newCheckout(t, map[string]string{
		"confrun.yaml": routesConfig, "go.mod": "module example.test/m\ngo 1.25\n", "README.md": "", "far/far.go": goValue("far", "far"),
		"suite/a_test.go": "package suite\nimport \"testing\"\nfunc TestReads(t *testing.T) {}\n",
	})
	c.write(files)
	c.shell(setUp)
	actionsCommit(c)
	return c
}

func TestAutoFollowsEachRouteToAFile(t *testing.T) {
	t.Parallel()
	const editFar, importsFar = "echo // >>far/far.go", "package main\nimport _ \"example.test/m/far\"\nfunc main() {}\n"
	says := func(text string) string { return "package suite\nconst _ = " + text + "\n" }
	builds := func(packages string) map[string]string {
		return map[string]string{"cmd/broker/main.go": importsFar, "confrun.yaml": strings.Replace(routesConfig, "t: {", "t: {stack: s, ", 1) +
			"stacks: {s: {build: [go, build, -o, '{{scratch}}/', " + packages + "], process: ['{{scratch}}/broker'], ready: [{probe: log, line: up}]}}\n"}
	}
	for name, route := range map[string]struct {
		files              map[string]string
		setUp, edit, spare string
	}{
		"an import without cgo": {files: map[string]string{"suite/pure.go": "//go:build !cgo\n\npackage suite\nimport _ \"example.test/m/far\"\n"}, edit: editFar},
		"a header": {
			files: map[string]string{"suite/c.go": "package suite\n// #cgo CFLAGS: -I${SRCDIR}/../include -I/usr/include\nimport \"C\"\n", "include/v.h": ""},
			edit:  "echo // >>include/v.h",
		},
		"an ignore line":    {files: map[string]string{"suite/old/a_test.go": "package old\n"}, setUp: "echo ignore ./suite/old >>go.mod", edit: "sed -i.old /ignore/d go.mod"},
		"a file's mode":     {files: map[string]string{"suite/testdata/run": "#!/bin/sh\n", "suite/testdata/in": ""}, edit: "chmod -x suite/testdata/in", spare: editFar},
		"a link to a link":  {setUp: "mkdir suite/testdata && ln -s far near && ln -s ../../near suite/testdata/link && ln -s loop suite/testdata/loop", edit: editFar},
		"a licence":         {files: map[string]string{"suite/a.go": says(`"../LICENSE"`), "LICENSE": ""}, edit: "echo x >>LICENSE"},
		"a listed folder":   {files: map[string]string{"suite/a.go": says(`"../specs"`) + "var ReadDir int\n", "specs/a.md": ""}, edit: "echo x >>specs/a.md"},
		"prose by its name": {files: map[string]string{"suite/a.go": says(`"../docs/usage.md"`), "docs/usage.md": ""}, edit: "echo x >>docs/usage.md"},
		"prose in a variable": {edit: "echo x >>docs/usage.md", files: map[string]string{
			"docs/usage.md": "", "confrun.yaml": strings.Replace(routesConfig, "t: {", "t: {env: {SPEC: ../docs/usage.md}, ", 1),
		}},
		"a stack's script": {edit: editFar, files: map[string]string{
			"broker.sh": "", "confrun.yaml": strings.Replace(routesConfig, "t: {", "t: {stack: s, ", 1) + "stacks: {s: {process: [./broker.sh]}}\n",
		}},
		"a stack's wildcard":    {files: builds("./cmd/..."), edit: editFar},
		"a stack's import path": {files: builds("example.test/m/cmd/broker"), edit: editFar},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRoutes(t, route.files, route.setUp).wantAffected(map[string]string{route.edit: "t", route.spare + "\necho x >>README.md": ""})
		})
	}
}

func TestWhatAutoStoodForIsNotKeptOnceARouteMoves(t *testing.T) {
	t.Parallel()
	c := newRoutes(t, map[string]string{
		"go.mod":     "module example.test/m\ngo 1.25\nrequire example.test/lib v0.0.0\nreplace example.test/lib => ./lib\n",
		"suite/a.go": "package suite\nimport _ \"example.test/lib\"\n",
		"one/go.mod": "module example.test/lib\n", "one/lib.go": goValue("lib", "1"),
		"two/go.mod": "module example.test/lib\n", "two/lib.go": "package lib\nimport _ \"example.test/m/far\"\n",
	}, "ln -s one lib")
	for _, step := range []struct{ move, edit, want string }{
		{"ln -sfn two lib", "echo // >>far/far.go", "t"},
		{"ln -sfn one lib", "echo // >>far/far.go", ""},
	} {
		c.run("exec", "--resume").want(0)
		c.shell(step.move)
		c.run("exec", "--resume").want(0)
		if c.shell(step.edit); c.affected("--resume") != step.want {
			t.Errorf("after %s, %s does not affect just %q", step.move, step.edit, step.want)
		}
	}
}

func TestAFileIsUndeclaredHoweverTheTestReachesIt(t *testing.T) {
	t.Parallel()
	c := newRoutes(t, map[string]string{"fixtures/in": "", "schemas/v1/in": "", "suite/a_test.go": `package suite
import ("os"; "strings"; "testing")
func TestMain(m *testing.M) { os.Chdir(".."); m.Run() }
func TestReads(t *testing.T) { os.ReadFile(strings.ToLower("FIXTURES/IN")); os.ReadFile(strings.ToLower("SCHEMAS/CURRENT/IN")) }`,
	}, "ln -s v1 schemas/current")
	const line = `sources: ["suite", "fixtures/in", "schemas/current"]`
	c.replace("confrun.yaml", "[auto]", "[suite]")
	c.run("exec").want(3, line)
	c.write(map[string]string{"confrun.yaml": strings.Replace(routesConfig, "sources: [auto]", line, 1)})
	c.run("exec").want(0)
	c.write(map[string]string{"schemas/v1/in": "new"})
	c.run("plan").want(0, "schemas/v1/in changed")
}

func TestSourcesAboveTheConfigCountHoweverItsFolderIsEntered(t *testing.T) {
	t.Parallel()
	for name, enter := range map[string]func(c *checkout){
		"by a git hook": func(c *checkout) {
			c.env, c.dir = []string{"GIT_DIR=" + filepath.Join(c.dir, ".git")}, filepath.Join(c.dir, "app")
		},
		"through a link": func(c *checkout) {
			link := filepath.Join(c.t.TempDir(), "link")
			if err := os.Symlink(filepath.Join(c.dir, "app"), link); err != nil {
				c.t.Fatal(err)
			}
			c.env, c.dir = []string{"PWD=" + link}, link
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newRoutes(t, map[string]string{"shared/in": "", "suite/a.go": "package suite\nconst _ = \"../../shared/in\"\n"}, "mkdir app && mv confrun.yaml go.mod suite app")
			enter(c)
			c.run("exec").want(0)
			c.shell("echo x >>../shared/in")
			c.run("plan").want(0, "../shared/in changed")
			c.run("plan", "--changed-since", "HEAD").want(0, "t/default/all")
		})
	}
}

func TestAKeptGoRunStackIsReplacedOnlyWhenItsProgramChanges(t *testing.T) {
	t.Parallel()
	c := newRoutes(t, map[string]string{
		"confrun.yaml":       strings.Replace(routesConfig, "t: {", "t: {stack: s, ", 1) + "stacks: {s: {process: [go, run, ./cmd/broker], ready: [{probe: log, line: far}]}}\n",
		"cmd/broker/main.go": "package main\nimport (\"time\"; \"example.test/m/far\")\nfunc main() { println(far.Value); time.Sleep(10 * time.Minute) }\n",
	}, "")
	defer func() { c.run("down").want(0) }()
	c.run("exec", "--keep").want(0)
	c.shell("echo // >>suite/a_test.go")
	c.run("exec", "--keep").want(0, "reusing the kept stack")
	c.write(map[string]string{"far/far.go": goValue("far", "farther")})
	c.run("exec", "--keep").want(0, "replacing the kept stack")
}

func TestAFileAboveIsNotTakenForOneThatATestLookedForInVain(t *testing.T) {
	t.Parallel()
	newRoutes(t, map[string]string{"suite/a_test.go": `package suite
import ("os"; "strings"; "testing")
func TestReads(t *testing.T) { os.ReadFile(strings.ToUpper("readme") + ".md") }`}, "").run("exec").want(0)
}

func TestAnEditThatChangesNoImportNeedsNoToolchain(t *testing.T) {
	t.Parallel()
	c := newRoutes(t, map[string]string{"suite/a.go": "package suite\nconst _ = \"../cmd/peer\"\n", "cmd/peer/main.go": "package main\n"}, "")
	c.run("exec").want(0)
	c.shell(`echo // >>suite/a.go; mkdir .git/bin; ln -s "$(command -v git)" .git/bin`)
	c.env = []string{"PATH=" + filepath.Join(c.dir, ".git", "bin")}
	c.run("plan").want(0, "suite/a.go changed")
}

func TestTestsThatCanStartAProgramDependOnEveryFile(t *testing.T) {
	t.Parallel()
	c := newRoutes(t, map[string]string{"suite/a.go": "package suite\nimport _ \"os/exec\"\n"}, "")
	c.wantAffected(map[string]string{"echo // >>far/far.go": "t", "echo x >>README.md": "t"})
}

func TestATestThatNoUnitTakesMakesTheUnitThatAsksAffected(t *testing.T) {
	t.Parallel()
	const passes = "\nimport \"testing\"\nfunc TestA(*testing.T) {}\n"
	c := newCheckout(t, map[string]string{
		"confrun.yaml": "{version: 1, transports: {a: {runner: go, packages: [./a], rest: true, sources: [auto]}, b: {runner: go, packages: [./b], rest: true, sources: [auto]}}}",
		"go.mod":       "module m\ngo 1.22\n", "a/a_test.go": "package a" + passes, "b/b_test.go": "package b" + passes, "c/c_test.go": "//go:build wip\n\npackage c" + passes,
	})
	actionsCommit(c)
	c.wantAffected(map[string]string{"echo // >>b/b_test.go": "b", "mkdir d; echo package d >d/d_test.go": "a", "echo x >NOTES.md": ""})
	c.replace("c/c_test.go", "//go:build wip", "")
	c.run("exec", "--changed-since", "HEAD").want(3, "untaken", "./c")
	c.run("merge", t.TempDir(), "--changed-since", "HEAD").want(3, "./c")
	c.replace("confrun.yaml", "packages: [./b],", "packages: [./b], left-out: [./c],")
	c.run("exec").want(0)
}
