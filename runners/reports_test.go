package runners_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// configuredProject is a project in a temporary folder, with a real config.
type configuredProject struct {
	*plan.Plan
	built runners.Built
}

func loadProject(t *testing.T, root string, files map[string]string) *configuredProject {
	t.Helper()
	testenv.WriteFiles(t, root, files)
	loaded, err := plan.Load(filepath.Join(root, "confrun.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return &configuredProject{Plan: loaded}
}

func (p *configuredProject) build(t *testing.T) (err error) {
	t.Helper()
	suite := runners.Suite{Transport: p.Transports[0], Root: p.Root, Scratch: t.TempDir(), Cache: t.TempDir(), Processes: t.TempDir()}
	p.built, err = runners.Build(t.Context(), suite, openLog(t))
	return err
}

// run makes an attempt, and gives its report and its output.
func (p *configuredProject) run(t *testing.T, unit plan.Unit, env ...string) (runners.Report, string) {
	t.Helper()
	log := openLog(t)
	report, err := p.built.Run(t.Context(), runners.Request{Unit: unit, Env: env, Log: log, Results: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	output, err := os.ReadFile(log.Name())
	if err != nil {
		t.Fatal(err)
	}
	return report, string(output)
}

// summarise gives a report's ending, and then its tests in order of name.
func summarise(report runners.Report) string {
	var words []string
	for _, test := range report.Tests {
		word := test.Name + ":" + [...]string{"open", "passed", "failed", "skipped"}[test.Status]
		if test.Retried {
			word += "+retried"
		}
		if test.Overran {
			word += "+overran"
		}
		if test.Parent {
			word += "+parent"
		}
		words = append(words, word)
	}
	slices.Sort(words)
	ending := fmt.Sprint("exit ", report.ExitCode)
	switch {
	case report.TimedOut != "":
		ending = "timed-out"
	case report.Crashed != "":
		ending = "crashed"
	}
	return strings.Join(append([]string{ending}, words...), " ")
}

const (
	passingReport = `<testsuite><testcase classname="C" name="a"/></testsuite>`
	failingReport = `<testsuite><testcase classname="C" name="a"><failure/></testcase></testsuite>`
)

func junitCases(cases ...string) string {
	var xml strings.Builder
	for _, c := range cases {
		name, inside, _ := strings.Cut(c, " ")
		fmt.Fprintf(&xml, `<testcase name="%s">%s</testcase>`, name, inside)
	}
	return "<testsuite>" + xml.String() + "</testsuite>"
}

func TestWhatAnAttemptLeavesInItsFolder(t *testing.T) {
	type files = map[string]string
	events := func(last string) string {
		return `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"pass","Package":"p","Test":"TestA"}
` + last
	}
	for name, c := range map[string]struct {
		files      files
		then, want string
		says       string
	}{
		"deep, among other files": {files{"a/b/report": passingReport, "coverage.xml": "<coverage/>", "out.log": "ok", "x.json": "{}", "empty.log": ""}, "", "exit 0 C.a:passed", ""},
		"no report":               {files{"out.log": "ok"}, "echo no such module", "crashed", "no such module"},
		"no test":                 {files{"r.xml": "<testsuites/>"}, "", "exit 0", ""},
		"one of two is empty":     {files{"a.xml": passingReport, "b.trx": ""}, "", "crashed C.a:passed", "b.trx cannot be used: it is empty"},
		"empty events":            {files{"a.xml": passingReport, "b.json": ""}, "", "crashed C.a:passed", "b.json"},
		"one of two is no XML":    {files{"a.xml": "Killed", "b.xml": passingReport}, "", "crashed C.a:passed", "a.xml"},
		"cut off":                 {files{"r.xml": strings.TrimSuffix(passingReport, "</testsuite>")}, "", "crashed C.a:passed", "cut off"},
		"too large":               {files{"r.xml": passingReport}, `dd if=/dev/null of="$0/r.xml" bs=1 seek=1073741825`, "crashed", "limit of 1 GiB"},
		"a pipe is not waited on": {files{"r.xml": passingReport}, `mkfifo "$0/pipe.xml"`, "exit 0 C.a:passed", ""},
		"a retry in another file": {files{"1.xml": failingReport, "2.xml": passingReport}, "", "exit 0 C.a:passed+retried", ""},
		"one run in two files":    {files{"1.xml": junitCases("a", "a", "b <failure/>"), "2.xml": junitCases("a", "a", "b <failure/>", "c")}, "exit 1", "exit 1 a:passed a:passed b:failed c:passed", ""},
		"one run in two formats": {files{"r.xml": junitCases("TestA"), "go.json": events(`{"Action":"output","Package":"p","Output":"PASS\n"}` + "\n" +
			`{"Action":"pass","Package":"p"}` + "\n")}, "", "exit 0 TestA:passed", ""},
		"rows with and without names": {files{"1.xml": junitCases("a", "a"), "2.xml": junitCases("a[x]", "a[y]")}, "", "exit 0 a[x]:passed a[y]:passed", ""},
		"rows in several files":       {files{"1.xml": junitCases("a[x]"), "2.xml": junitCases("a[y]")}, "", "exit 0 a[x]:passed a[y]:passed", ""},
		"a copy that hides a retry":   {files{"1.xml": junitCases("a"), "2.xml": junitCases("a <flakyFailure/>")}, "", "exit 0 a:passed+retried", ""},
		"exit 124":                    {files{"r.xml": failingReport}, "exit 124", "timed-out C.a:failed", "124"},
		"a shell's 128+signal":        {files{"r.xml": failingReport}, "exit 137", "crashed C.a:failed", "signal 9"},
		"a signal":                    {files{"r.xml": passingReport}, "kill -9 $$", "crashed C.a:passed", "SIGKILL"},
		"exit 255":                    {files{"r.xml": failingReport}, "exit 255", "exit 255 C.a:failed", ""},
		"a framework's limit":         {files{"r.xml": junitCases(`a <failure type="test timeout"/>`)}, "exit 100", "timed-out a:open+overran", "a was stopped"},
		"events that end early":       {files{"go.json": events("")}, "", "crashed TestA:passed", ""},
		"a package fails unseen": {files{"go.json": events(`{"Action":"output","Package":"p","Output":"FAIL\n"}` + "\n" +
			`{"Action":"fail","Package":"p"}` + "\n")}, "", "exit 1 TestA:passed", ""},
		"a parent fails with its child": {
			files{"r.xml": junitCases("T <failure/>", "T/One <failure/>", "T/One/x <failure/>")}, "exit 1",
			"exit 1 T/One/x:failed T/One:failed T:passed+parent", "",
		},
		"a parent fails by itself":  {files{"r.xml": junitCases("T <failure/>", "T/One")}, "exit 1", "exit 1 T/One:passed T:failed+parent", ""},
		"a parent reaches no count": {files{"r.xml": junitCases("T/Two", "T/Two/x")}, "", "exit 0 T/Two/x:passed T/Two:passed+parent", ""},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			testenv.WriteFiles(t, filepath.Join(root, "left"), c.files)
			project := loadProject(t, root, files{"run.sh": "cp -R left/. \"$0\"\n" + c.then, "confrun.yaml": `version: 1
classes: {all: {behaviours: {B-1: {test: One}, B-2: {test: Two, count: 2}}}}
transports: {t: {runner: command, command: [sh, -c, ". ./run.sh", "{{results}}"], name: "T/{{test}}"}}
`})
			if err := project.build(t); err != nil {
				t.Fatal(err)
			}
			report, _ := project.run(t, project.Units[0])
			if got, said := summarise(report), cmp.Or(report.TimedOut, report.Crashed); got != c.want || !strings.Contains(said, c.says) {
				t.Errorf("got %q (%s), want %q (%s)", got, said, c.want, c.says)
			}
		})
	}
}

func TestPlacesAreRelativeToTheConfig(t *testing.T) {
	root := t.TempDir()
	project := loadProject(t, root, map[string]string{
		"suite/mod/src/test/java/acme/T.java": "", "suite/tests/test_a.py": "", "lib/a.js": "",
		"suite/r.xml": junitCases("a <failure>x\n at acme.T.m(T.java:1)</failure>", "b <failure>tests/test_a.py:2: x</failure>",
			"c <failure>x\n at f ("+root+"/lib/a.js:3:1)</failure>", "d <failure>elsewhere.py:4: x</failure>"),
		"confrun.yaml": `version: 1
classes: {all: {behaviours: {B-1: {test: a}}}}
transports: {t: {runner: command, dir: suite, command: [cp, r.xml, "{{results}}"], name: "{{test}}"}}
`,
	})
	if err := project.build(t); err != nil {
		t.Fatal(err)
	}
	report, _ := project.run(t, project.Units[0])
	var got []string
	for _, test := range report.Tests {
		got = append(got, fmt.Sprint(test.File, ":", test.Line))
	}
	if want := "suite/mod/src/test/java/acme/T.java:1 suite/tests/test_a.py:2 lib/a.js:3 elsewhere.py:4"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadReportTakesAFileOrAFolder(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"good/a.xml": passingReport, "good/b/c.xml": failingReport, "notes.txt": "x", "cut.xml": "<testsuite>"})
	for path, want := range map[string]string{
		"good": "exit 0 C.a:failed C.a:passed", "good/a.xml": "exit 0 C.a:passed",
		"notes.txt": "holds no JUnit", "cut.xml": "cut.xml cannot be used", "absent": "no such file",
	} {
		tests, err := runners.ReadReport(filepath.Join(dir, path))
		if got := fmt.Sprint(summarise(runners.Report{Tests: tests}), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
