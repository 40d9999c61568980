package survey

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/scaffold/declared"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

func TestWorkersCountOnlyIfEachCommandBesideABrokerHasThem(t *testing.T) {
	for commands, want := range map[string]bool{
		"-n auto": true, "-n4": true, "--numprocesses=2": true, "-n 1": false, "-n0": false, "--no-header": false,
		"-n auto; -v": false, "broker -n auto; -v": true, "broker -v; -n auto": false,
	} {
		calls := lists.Mapped(strings.Split(commands, ";"), func(line string) call {
			c := call{Command: declared.Command{Job: new(declared.Job)}, runner: "pytest", args: strings.Fields(line)}
			if c.args[0] == "broker" {
				c.Job.Containers = make([]*declared.Container, 1)
			}
			return c
		})
		if got := allHaveWorkers(calls); got != want {
			t.Errorf("%s: got %v", commands, got)
		}
	}
}
