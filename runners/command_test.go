package runners_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestCommandIsGivenTheUnit(t *testing.T) {
	project := loadProject(t, t.TempDir(), map[string]string{
		"suite/make.sh": "#!/bin/sh\necho \"$CONFRUN_TRANSPORT\" >built",
		"suite/run.sh": `#!/bin/sh
test "$1" = "$CONFRUN_RESULTS" && test "$2" = "$CONFRUN_FILTER" || echo differ
shift
printf '%s\n' "$@" "$(cat built)" "$CONFRUN_UNIT $CONFRUN_TRANSPORT $CONFRUN_CONFIGURATION $CONFRUN_CLASS $BROKER"
printf '%s\n' "$CONFRUN_PATTERNS" "$CONFRUN_BEHAVIOURS" "$CONFRUN_TESTS" "$CONFRUN_CONTROLS"`,
		"confrun.yaml": `version: 1
classes:
  requeue:
    controls: [Wired]
    behaviours: {B-1: {test: "Re queue"}, B-2: {test: Nack}}
transports:
  kafka:
    runner: command
    dir: suite
    build: [./make.sh]
    command: [./run.sh, "{{results}}", "{{filter}}", "$HOME; {{unit}} {{transport}} {{configuration}} {{class}}", "{{patterns}}"]
    name: "*.{{configuration}}.{{test}}"
    configurations: {Classic: {}}
`,
	})
	if err := project.build(t); err != nil {
		t.Fatal(err)
	}
	_, output := project.run(t, project.Units[0].Only("B-1"), "BROKER=here")
	filter, got, _ := strings.Cut(output, "\n")
	const want = `$HOME; kafka/Classic/requeue kafka Classic requeue
*.Classic.Re queue
*.Classic.Wired
kafka
kafka/Classic/requeue kafka Classic requeue here
*.Classic.Re queue
*.Classic.Wired
B-1
Re queue
Wired
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", output, want)
	}
	for name, selected := range map[string]bool{
		"a.Classic.Wired": true, "a.Classic.Re queue[1]": true, "a.Classic.Wired.method": true,
		"a.Classic.WiredUp": false, "a.b.Classic.Wired": false, "a.NativeClassic.Wired": false, "a.Classic.Nack": false,
	} {
		if regexp.MustCompilePOSIX(filter).MatchString(name) != selected {
			t.Errorf("%s selects %s: want %v", filter, name, selected)
		}
	}
}

func TestCommandBuildErrorQuotesTheFirstComplaint(t *testing.T) {
	project := loadProject(t, t.TempDir(), map[string]string{"confrun.yaml": `version: 1
classes: {all: {behaviours: {B-1: {test: a}}}}
transports:
  t: {runner: command, command: ["true"], name: "{{test}}", build: [sh, -c, "echo 'a.c:1:2: error: first'; seq 9; exit 2"]}
`})
	if err := project.build(t); err == nil || err.Error() != "sh exited 2: a.c:1:2: error: first" {
		t.Error(err)
	}
}

func TestCommandReadsGoTestEvents(t *testing.T) {
	project := loadProject(t, t.TempDir(), map[string]string{
		"go.mod": "module example.test/suite\n",
		"suite_test.go": `package suite
import "testing"
func TestSuite(t *testing.T) {
	t.Run("Requeue", func(t *testing.T) {})
	t.Run("RequeueLater", func(t *testing.T) { t.Error("not selected") })
	t.Run("Nack", func(t *testing.T) { t.Error("lost") })
}`,
		"confrun.yaml": `version: 1
classes: {all: {behaviours: {B-1: {test: Requeue}, B-2: {test: Nack}}}}
transports:
  t:
    runner: command
    command: [sh, -c, 'go test -json -vet=off -count=1 -run "$0" >"$CONFRUN_RESULTS/go.json"', "{{gofilter}}"]
    name: "TestSuite/{{test}}"
`,
	})
	if err := project.build(t); err != nil {
		t.Fatal(err)
	}
	report, _ := project.run(t, project.Units[0], "GOFLAGS=")
	if got := summarise(report); got != "exit 1 TestSuite/Nack:failed TestSuite/Requeue:passed TestSuite:passed+parent" {
		t.Error(got, report.Crashed)
	}
}

func TestCommandSearchesAndExplainsGoTestEvents(t *testing.T) {
	t.Parallel()
	result := commandRun(t, `GOFLAGS= go test -json -vet=off -count=1 >"$0/go.json"`, map[string]string{
		"go.mod": "module example.test/suite\n",
		"suite_test.go": `package suite
import ("fmt"; "testing")
func TestMain(m *testing.M) { m.Run(); fmt.Println("found unexpected goroutines") }
func TestNack(t *testing.T) { t.Log("harness: no queue"); t.Error("lost") }`,
	})
	result.wantMatches(t, "TestNack: harness: no queue")
	if !strings.Contains(result.Output, "found unexpected goroutines") {
		t.Errorf("the output is %q", result.Output)
	}
}
