package schedule

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/confrun/confrun/internal/sys/proc"
)

func TestOnlyWorkThatComputesHoldsMoreBack(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	// The loop is in a grandchild, as a tool's tests are.
	for script, isHeld := range map[string]bool{"sleep 600": false, "sh -c 'while :; do :; done' & wait": true} {
		var gate cores
		var workers conc.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		for range 2 {
			work, done := gate.admit(ctx)
			workers.Go(func() {
				defer done()
				_, _ = proc.Run(work, proc.Spec{Argv: []string{"sh", "-c", script}})
			})
		}
		patience := map[bool]time.Duration{true: 500 * time.Millisecond, false: time.Minute}[isHeld]
		waiting, giveUp := context.WithTimeout(ctx, patience)
		if gate.admit(waiting); (waiting.Err() != nil) != isHeld {
			t.Errorf("beside two of %q, a third was held back: %v", script, !isHeld)
		}
		giveUp()
		stop()
		workers.Wait()
	}
}

func TestTheThreadsOfOneDaemonCanFillTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var daemon proc.Daemons
	defer daemon.End()
	const startsOne = `setsid -f sh -c 'while :; do :; done & while :; do :; done' >/dev/null 2>&1; sleep 0.3`
	if _, err := proc.Run(t.Context(), proc.Spec{Argv: []string{"sh", "-c", startsOne}, Daemons: &daemon}); err != nil {
		t.Fatal(err)
	}
	var gate cores
	var client conc.WaitGroup
	defer client.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	work, _ := gate.admit(ctx)
	client.Go(func() { _, _ = proc.Run(work, proc.Spec{Argv: []string{"sleep", "600"}, Servers: &daemon}) })
	for deadline := time.Now().Add(10 * time.Second); proc.CoresWanted(gate.underWay()) < 2; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the daemon's work is not counted")
		}
	}
	waiting, giveUp := context.WithTimeout(ctx, 500*time.Millisecond)
	defer giveUp()
	if gate.admit(waiting); waiting.Err() == nil {
		t.Error("a second was let in")
	}
}
