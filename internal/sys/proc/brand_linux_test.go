package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestADaemonWithNoTraceOfItsParentEndsWithItsOwnAttemptOnly(t *testing.T) {
	const script = `(env -i setsid sh -c 'echo $$ >"$0.new"; mv "$0.new" "$0"; exec sleep 600' "$0" <&- >&- 2>&- &); : >"$0.orphaned"; exec sleep 600`
	start := func() (*Process, func() bool) {
		file := filepath.Join(t.TempDir(), "pid")
		parent, err := Start(t.Context(), Spec{Argv: []string{"sh", "-c", script, file}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(parent.Kill)
		if err := exec.CommandContext(t.Context(), "sh", "-c", `until [ -e "$0" ] && [ -e "$0.orphaned" ]; do sleep 0.01; done`, file).Run(); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(file)
		pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		daemon, _ := inspect(pid)
		t.Cleanup(daemon.kill)
		return parent, func() bool { now, found := inspect(pid); return found && !now.dead }
	}
	first, firstLives := start()
	_, secondLives := start()
	if first.Kill(); firstLives() || !secondLives() {
		t.Errorf("its own daemon lives: %t; the other's lives: %t", firstLives(), secondLives())
	}
}
