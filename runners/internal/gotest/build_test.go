//go:build unix

package gotest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
)

const testModule = "module example.com/m\n\ngo 1.24\n"

func testFile(pkg, imports, body string) string {
	return fmt.Sprintf("package %s\n\nimport (\n\"testing\"\n%s\n)\n\n%s\n", pkg, imports, body)
}

func TestGoBuildsSeveralPackages(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	const body = `func TestMain(m *testing.M) {
	code := m.Run()
	if exit, err := strconv.Atoi(os.Getenv("EXIT_%[1]s")); err == nil {
		code = exit
	}
	os.Exit(code)
}
func TestSame(t *testing.T) {
	if os.Getenv("FAIL_%[1]s") != "" {
		t.Fatal("broken")
	}
}
func TestSlow(t *testing.T) { time.Sleep(1500 * time.Millisecond) }`
	const imports = `"os"; "strconv"; "time"`
	testenv.WriteFiles(t, root, map[string]string{
		"lib/go.mod":               testModule,
		"lib/a/kafka/a_test.go":    testFile("kafka", imports, fmt.Sprintf(body, "A")),
		"lib/b/kafka/v2/b_test.go": testFile("kafka_test", imports, fmt.Sprintf(body, "B")),
		"lib/untested/u.go":        "package untested\n",
	})
	s := testSuite(t, root, t.TempDir())
	s.Transport.Dir = "lib"
	built := mustBuild(t, s)

	for env, want := range map[string]expected{
		"":                           {outline: "T:pass T:pass"},
		"FAIL_B=1":                   {outline: "T:pass T:fail", exit: 1},
		"FAIL_B=1 EXIT_A=1":          {outline: "T:pass T:fail (package) example.com/m/a/kafka:(fail)", exit: 1},
		"FAIL_A=1 FAIL_B=1 EXIT_B=0": {outline: "T:fail T:fail", exit: 0},
	} {
		request := requestFor(t, "TestSame")
		request.Env = strings.Fields(env)
		report := mustRun(t, built, request)
		want.check(t, report, "TestSame")
		if second := report.Tests[1]; second.Status == driver.Failed && second.File != "lib/b/kafka/v2/b_test.go" {
			t.Errorf("the error is in %q", second.File)
		}
	}

	request := requestFor(t, "TestSlow")
	request.Unit.Budget = 2500 * time.Millisecond
	if report := mustRun(t, built, request); report.TimedOut == "" {
		t.Errorf("each package had a budget of its own: %+v", report)
	}
}

func TestGoRebuildsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	root, cache := t.TempDir(), t.TempDir()
	dependency := func(word string) map[string]string {
		return map[string]string{"dep/dep.go": "package dep\n\nconst Word = \"" + word + "\"\n"}
	}
	testenv.WriteFiles(t, root, dependency("old"))
	testenv.WriteFiles(t, root, map[string]string{
		"dep/go.mod":    "module example.com/dep\n\ngo 1.24\n",
		"lib/go.mod":    testModule + "require example.com/dep v0.0.0\nreplace example.com/dep => ../dep\n",
		"lib/m_test.go": testFile("m", `"example.com/dep"`, `func TestWord(t *testing.T) { t.Skip(dep.Word) }`),
	})
	build := func() *binaries { return mustBuild(t, testSuite(t, filepath.Join(root, "lib"), cache)) }
	word := func(built *binaries) string {
		return findTest(t, mustRun(t, built, requestFor(t, "TestWord")), "TestWord").Message
	}

	first, second := build(), build()
	a, errA := os.Stat(first.packages[0].binary)
	b, errB := os.Stat(second.packages[0].binary)
	if errA != nil || errB != nil || !os.SameFile(a, b) {
		t.Errorf("unchanged sources were linked again (%v, %v)", errA, errB)
	}
	testenv.WriteFiles(t, root, dependency("new"))
	if got := word(build()); got != "new" {
		t.Errorf("after a dependency changed, the binary says %q", got)
	}
	if got := word(second); got != "old" {
		t.Errorf("another run's build swapped this run's binary, which says %q", got)
	}
}

func TestGoInheritsBuildFlagsAndNoFilters(t *testing.T) {
	root := t.TempDir()
	testenv.WriteFiles(t, root, map[string]string{
		"go.mod": testModule,
		"m_test.go": "//go:build integration\n\n" + testFile("m", "",
			"func TestA(t *testing.T) { t.Fail() }\nfunc TestB(t *testing.T) {}\nfunc TestC(t *testing.T) { if testing.Short() { t.Skip() } }"),
		"goenv": "GOFLAGS=-tags=integration -skip=TestB -failfast -json -n -short -buildvcs=false\n",
	})
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOENV", filepath.Join(root, "goenv"))
	request := requestFor(t, "Test*")
	report := mustRun(t, mustBuild(t, testSuite(t, root, "")), request)
	expected{outline: "TA:fail TB:pass TC:skip", exit: 1}.check(t, report, "Test")
	if log, _ := os.ReadFile(request.Log.Name()); !strings.Contains(string(log), "GOFLAGS: -skip=TestB -failfast -json -n\n") {
		t.Errorf("the log does not name what was dropped:\n%s", log)
	}
}

func TestGoBuildErrors(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file           string
		packages, args []string
		want           string
	}{
		"compiler":     {file: testFile("m", "", "func TestA(t *testing.T) { missing() }"), want: "exited 1: ./m_test.go:8:28: undefined: missing"},
		"import":       {file: testFile("m", `_ "example.com/m/gone"`, ""), want: "exited 1: m_test.go:5:1: no required module provides package example.com/m/gone"},
		"tags":         {file: "//go:build integration\n\n" + testFile("m", "", ""), want: "no Go test files in ./..."},
		"no such path": {file: "package m\n", packages: []string{"./kafak"}, want: "kafak"},
		"a file":       {file: "package m\n", packages: []string{"m_test.go"}, want: "names files"},
		"refused":      {file: "package m\n", args: []string{"-failfast"}, want: "remove -failfast from"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			testenv.WriteFiles(t, root, map[string]string{"go.mod": testModule, "m_test.go": c.file})
			s := testSuite(t, root, "", c.args...)
			s.Transport.Packages = c.packages
			if _, err := build(t.Context(), s, testLog(t)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestGoNeverRunsAStaleBinary(t *testing.T) {
	t.Parallel()
	root, cache := t.TempDir(), t.TempDir()
	testenv.WriteFiles(t, root, map[string]string{
		"go.mod":    testModule,
		"word.go":   "package m\n\nvar word = \"plain\"\n",
		"tagged.go": "//go:build other\n\npackage m\n\nfunc init() { word = \"tagged\" }\n",
		"m_test.go": testFile("m", "", `func TestWord(t *testing.T) { t.Skip(word) }`),
	})
	for _, step := range []struct {
		files map[string]string
		args  []string
		want  string
	}{
		{want: "plain"},
		{args: []string{"-tags", "other"}, want: "tagged"},
		{want: "plain"},
		{args: []string{"-ldflags=-X=m.unused=1", "-tags=other"}, want: "tagged"},
		{want: "plain"},
		{files: map[string]string{"added.go": "package m\n\nfunc init() { word += \"!\" }\n"}, want: "plain!"},
		{files: map[string]string{"word.go": "package m\n\nimport _ \"embed\"\n\n//go:embed word.txt\nvar word string\n", "word.txt": "one"}, want: "one!"},
		{files: map[string]string{"word.txt": "two"}, want: "two!"},
	} {
		testenv.WriteFiles(t, root, step.files)
		s := testSuite(t, root, cache)
		s.Transport.Args = step.args
		if got := findTest(t, mustRun(t, mustBuild(t, s), requestFor(t, "TestWord")), "TestWord").Message; got != step.want {
			t.Fatalf("%+v: the binary says %q", step, got)
		}
	}
}

// BenchmarkGoRebuild builds unchanged sources with the binaries of an earlier run, and without them.
func BenchmarkGoRebuild(b *testing.B) {
	for name, cache := range map[string]string{"kept": b.TempDir(), "linked": ""} {
		b.Run(name, func(b *testing.B) {
			mustBuild(b, testSuite(b, fixture, cache))
			for b.Loop() {
				mustBuild(b, testSuite(b, fixture, cache))
			}
		})
	}
}
