//go:build linux || darwin

package proc

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAChildThatOpensItsOutputAgainLosesNothing(t *testing.T) {
	spec := script(t, `echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout; echo 4 >>/dev/stderr; echo 5 >/dev/fd/2; echo 6 | tee /dev/stderr; echo 7`)
	if got := run(t, spec); got != (Result{}) || output(spec) != "1\n2\n3\n4\n5\n6\n6\n7\n" {
		t.Errorf("got %+v and %q", got, output(spec))
	}
}

func TestAllOutputIsInTheLogWhenRunReturns(t *testing.T) {
	const size = 8 << 20
	spec := script(t, `head -c 8388608 /dev/zero`)
	if run(t, spec); len(output(spec)) != size {
		t.Errorf("the log holds %d of %d bytes", len(output(spec)), size)
	}
}

// No child can be made to end at the very moment when the copy is behind, so this test is the child.
func TestWhatIsStillInThePipeReachesTheLog(t *testing.T) {
	spec := script(t, "")
	r, childEnd, err := newRelay(spec.Output)
	if err != nil {
		t.Fatal(err)
	}
	defer childEnd.Close()
	defer r.close()
	_ = r.pipe.SetReadDeadline(time.Now())
	<-r.copied
	_, _ = childEnd.WriteString("first ")
	if (&Process{output: r}).Flush(); output(spec) != "first " {
		t.Errorf("after Flush the log holds %q", output(spec))
	}
	_, _ = childEnd.WriteString("and last")
	if r.close(); output(spec) != "first and last" {
		t.Errorf("at the end the log holds %q", output(spec))
	}
}

func TestAnEscapedChildThatHoldsTheOutputDelaysNothing(t *testing.T) {
	spec := script(t, `PART=escapee SCRIPT='exec sleep 3600' "$SELF"; echo done`)
	run(t, spec)
	_ = syscall.Kill(printed(t, spec), syscall.SIGKILL)
	if !strings.HasSuffix(output(spec), "done\n") {
		t.Errorf("the log holds %q", output(spec))
	}
}

func TestALogThatRefusesOutputIsReported(t *testing.T) {
	spec := script(t, "echo lost")
	readOnly, err := os.Open(spec.Output.Name())
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	spec.Output = readOnly
	if got := run(t, spec); got != (Result{DiskFull: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestADisownedProcessStillWritesOnceItsOwnerIsGone(t *testing.T) {
	log, dir := script(t, ""), t.TempDir()
	var stored bytes.Buffer
	keeper := exec.CommandContext(t.Context(), os.Args[0])
	keeper.Env = append(os.Environ(), "PART=keeper", "SCRIPT=echo before; until test -e go; do sleep 0.01; done; echo after >/dev/stderr; exec sleep 600")
	keeper.Dir, keeper.Stdout, keeper.Stderr = dir, log.Output, &stored
	var handle Handle
	if err := keeper.Run(); err != nil || json.Unmarshal(stored.Bytes(), &handle) != nil {
		t.Fatalf("%v: %s", err, &stored)
	}
	defer func() { _, _ = handle.Kill() }()
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); output(log) != "before\nafter\n"; time.Sleep(5 * time.Millisecond) {
		if !handle.Alive() || time.Now().After(deadline) {
			t.Fatalf("alive: %v; the log holds %q", handle.Alive(), output(log))
		}
	}
}
