package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The stack and the test each write their process id, and wait.
func newWaitingProject(t *testing.T) *checkout {
	c := newCheckout(t, map[string]string{
		".gitignore": "*.pid\nspeak*\n",
		"confrun.yaml": `version: 1
classes: {all: {behaviours: {A: {test: A}}}}
stacks:
  local:
    process: [./broker.sh]
    ready: [{probe: log, line: ready}]
transports:
  bus: {runner: command, stack: local, command: [./test.sh, "{{results}}"], name: "{{test}}"}
`,
		"broker.sh": `#!/bin/sh
echo $$ >stack.pid
echo ready >/dev/stderr
until test -e speak; do sleep 0.05; done
echo still here >/dev/stdout && touch speak.done
exec sleep 600
`,
		"test.sh": `#!/bin/sh
echo '<testsuite><testcase name="A"/></testsuite>' >"$1/report.xml"
test -n "$PASS" || { echo $$ >test.pid; exec sleep 600; }
`,
	})
	t.Cleanup(func() { // the context of the test has ended by then
		_ = exec.CommandContext(context.Background(), confrunBinary, "--config", filepath.Join(c.dir, "confrun.yaml"), "down").Run()
	})
	return c
}

// stillRuns tells of the process whose id is in a file. A zombie has no command line.
func (c *checkout) stillRuns(idFile string) bool {
	id := strings.TrimSpace(c.read(idFile))
	command, _ := os.ReadFile("/proc/" + id + "/cmdline")
	return id != "" && len(command) > 0
}

func (c *checkout) deleteStore() {
	c.t.Helper()
	if err := os.RemoveAll(filepath.Join(c.dir, ".confrun")); err != nil {
		c.t.Fatal(err)
	}
}

func TestDownNeedsNoStoreToEndWhatAKilledRunLeft(t *testing.T) {
	t.Parallel()
	c, other := newWaitingProject(t), newWaitingProject(t)
	run, othersRun := c.start("exec"), other.start("exec")
	eventually(t, "both tests wait", func() bool { return c.stillRuns("test.pid") && other.stillRuns("test.pid") })
	othersRun.signal(os.Kill)
	othersRun.wait()

	c.deleteStore()
	c.run("down").want(0, "nothing to remove")
	if !c.stillRuns("test.pid") || !c.stillRuns("stack.pid") {
		t.Fatal("down ended what a live run uses")
	}
	run.signal(os.Kill)
	run.wait()
	c.deleteStore()
	c.run("down").want(0, "removed")
	if c.stillRuns("test.pid") || c.stillRuns("stack.pid") {
		t.Error("down left a process")
	}
	if !other.stillRuns("test.pid") || !other.stillRuns("stack.pid") {
		t.Error("down ended a process of another project")
	}
	other.run("down").want(0, "removed")
}

func TestAKeptProcessStackSpeaksOnAndNeedsNoStoreToBeEnded(t *testing.T) {
	t.Parallel()
	c := newWaitingProject(t)
	c.env = []string{"PASS=1"}
	c.run("exec", "--keep").want(0)
	c.write(map[string]string{"speak": ""})
	eventually(t, "the stack speaks or dies", func() bool {
		_, err := os.Stat(filepath.Join(c.dir, "speak.done"))
		return err == nil || !c.stillRuns("stack.pid")
	})
	c.deleteStore()
	c.run("down").want(0, "removed stack local")
	if c.stillRuns("stack.pid") {
		t.Error("down left the kept stack")
	}
}
