package e2e

import "testing"

func TestALogThatTeeWritesIsNoSource(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "until [ -s run.log ]; do sleep 0.01; done")
	c.shell(`{ until [ -e run.log ]; do sleep 0.01; done; "$0" exec; } 2>&1 | cat | tee run.log >/dev/null`)
	c.run("record").want(0, "3 written")
}
