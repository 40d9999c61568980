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
