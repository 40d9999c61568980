package e2e

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// actionsSuite passes, unless $FAULTS has a file named after the unit's transport and class: it is then
// sourced, and may set $failure. Faults lie outside the checkout, so that they leave the sources alone.
const actionsSuite = `#!/bin/sh
echo "$CONFRUN_UNIT" >>"$FAULTS/ran"
failure=
fault="$FAULTS/$CONFRUN_TRANSPORT-$CONFRUN_CLASS"
[ ! -f "$fault" ] || . "$fault"
{
  echo '<testsuite>'
  for test in $CONFRUN_TESTS; do echo "<testcase classname=\"Suite\" name=\"$test\">$failure</testcase>"; done
  echo '</testsuite>'
} >"$CONFRUN_RESULTS/TEST-at-12:00.xml"
[ -z "$failure" ]
`

const actionsClasses = `version: 1
classes:
  requeue: {behaviours: {FR-22: {test: Requeue}}}
  delay: {behaviours: {FR-2: {test: Delay}}}
`

const actionsTransport = `{runner: command, dir: suite, command: [./run.sh], name: "Suite.{{test}}"}` + "\n"

const actionsConfig = actionsClasses + "transports:\n" +
	"  kafka: " + actionsTransport + "  nats: " + actionsTransport + "  redis: " + actionsTransport

const (
	actionsFails    = `failure='<failure message="the message came back early"/>'`
	actionsTimesOut = "exit 124"
)

// actionsProject is a committed project, and the faults of the machine that it runs on.
type actionsProject struct {
	*checkout
	faults string
}

// newActionsProject has six units, unless files holds another config.
func newActionsProject(t *testing.T, files map[string]string) actionsProject {
	t.Helper()
	c := newCheckout(t, map[string]string{"confrun.yaml": actionsConfig, "suite/run.sh": actionsSuite})
	c.write(files)
	actionsCommit(c)
	return actionsProject{checkout: c}.onNewMachine()
}

func actionsCommit(c *checkout) {
	c.git("add", "-A")
	c.git("commit", "-qm", "change")
}

func (p actionsProject) onNewMachine() actionsProject {
	p.faults = p.t.TempDir()
	p.env = []string{"FAULTS=" + p.faults}
	return p
}

// job gives a fresh clone on another machine.
func (p actionsProject) job() actionsProject {
	p.t.Helper()
	clone := &checkout{t: p.t, dir: p.t.TempDir()}
	p.git("clone", "-q", p.dir, clone.dir)
	return actionsProject{checkout: clone}.onNewMachine()
}

func (p actionsProject) fault(transportAndClass, script string) {
	testenv.WriteFiles(p.t, p.faults, map[string]string{transportAndClass: script + "\n"})
}

// failWith makes a unit print text, and fail with it as its message and its trace.
func (p actionsProject) failWith(transportAndClass, text string) {
	escaped := strings.NewReplacer("\n", "&#10;", "\r", "&#13;").Replace(html.EscapeString(text))
	testenv.WriteFiles(p.t, p.faults, map[string]string{
		transportAndClass + ".txt": text + "\n",
		transportAndClass + ".xml": `<failure message="` + escaped + `">` + escaped + "</failure>",
	})
	p.fault(transportAndClass, `cat "$fault.txt"; failure=$(cat "$fault.xml")`)
}

// ran lists the units that this machine has run since the last call.
func (p actionsProject) ran() []string {
	path := filepath.Join(p.faults, "ran")
	content, _ := os.ReadFile(path) // absent if nothing ran
	os.Remove(path)
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
}

// underActions makes confrun believe that it is a step, and gives a reader of the step's summary.
func (p actionsProject) underActions() (summary func() string) {
	step := &checkout{t: p.t, dir: p.t.TempDir()}
	p.env = append(p.env, "CI=true", "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+p.dir, "GITHUB_STEP_SUMMARY="+filepath.Join(step.dir, "summary"))
	return func() string { return step.read("summary") }
}

// actionsFinish gives the arguments of the command that output offers for finishing the work.
func actionsFinish(t *testing.T, output string) []string {
	t.Helper()
	offer := regexp.MustCompile(`To run what has no result: confrun (.*)`).FindStringSubmatch(output)
	if offer == nil {
		t.Fatalf("no command that finishes the work in\n%s", output)
	}
	return strings.Fields(offer[1])
}
