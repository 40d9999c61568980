//go:build linux || darwin

package proc

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// budget is long enough for a shell to start on a busy machine.
const budget = 2 * time.Second

// TestMain lets the test binary play the parts that a shell cannot play on every system.
func TestMain(m *testing.M) {
	sleeper := exec.Command("sleep", "600")
	switch os.Getenv("PART") {
	case "":
		os.Exit(m.Run())
	case "daemon": // leaves a child in a session of its own
		sleeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		_ = sleeper.Start()
		fmt.Println(sleeper.Process.Pid)
	case "unmarked": // the same with no environment, and stays
		sleeper.SysProcAttr, sleeper.Env = &syscall.SysProcAttr{Setsid: true}, []string{}
		_ = sleeper.Start()
		fmt.Println(sleeper.Process.Pid)
		time.Sleep(time.Hour)
	case "escapee": // leaves a child that no one can find, with the output open
		sleeper = exec.Command("sh", "-c", os.Getenv("SCRIPT"))
		sleeper.SysProcAttr, sleeper.Env, sleeper.Stdout = &syscall.SysProcAttr{Setsid: true}, []string{}, os.Stdout
		_ = sleeper.Start()
		fmt.Println(sleeper.Process.Pid)
	case "keeper": // a confrun that keeps SCRIPT running
		p, _ := Start(context.Background(), Spec{Argv: []string{"sh", "-c", os.Getenv("SCRIPT")}, Output: os.Stdout})
		p.Disown()
		_ = json.NewEncoder(os.Stderr).Encode(p.Handle)
	case "owner": // a confrun that runs SCRIPT
		_, _ = Run(context.Background(), Spec{Argv: []string{"sh", "-c", os.Getenv("SCRIPT")}, Output: os.Stdout, Registry: os.Getenv("REGISTRY")})
	}
}

func script(t *testing.T, text string) Spec {
	t.Helper()
	t.Parallel()
	return another(t, text)
}

func another(t *testing.T, text string) Spec {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return Spec{Argv: []string{"sh", "-c", text}, Env: []string{"SELF=" + os.Args[0]}, Output: log, Registry: t.TempDir()}
}

func run(t *testing.T, spec Spec) Result {
	t.Helper()
	result, err := Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	result.Duration = 0
	return result
}

func started(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(context.Background(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

func output(spec Spec) string {
	text, _ := os.ReadFile(spec.Output.Name())
	return string(text)
}

// printed waits for the process whose id is the first line of output.
func printed(t *testing.T, spec Spec) int {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		line, _, _ := strings.Cut(output(spec), "\n")
		if pid, err := strconv.Atoi(line); err == nil {
			return pid
		}
	}
	t.Fatalf("no process id in %q", output(spec))
	return 0
}

func running(pid int) bool {
	p, found := inspect(pid)
	return found && !p.dead
}

func wantGone(t *testing.T, pid int) {
	t.Helper()
	if running(pid) {
		t.Errorf("process %d was left running", pid)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func TestRunGivesTheChildItsSettingsAndNoInput(t *testing.T) {
	spec := script(t, `cat; echo "$WORD $PWD"; echo err >&2; exit 3`)
	spec.Dir, spec.Env = t.TempDir(), []string{"WORD=hello"}
	if got := run(t, spec); got != (Result{ExitCode: 3}) || output(spec) != "hello "+spec.Dir+"\nerr\n" {
		t.Errorf("got %+v and %q", got, output(spec))
	}
	if left, _ := os.ReadDir(spec.Registry); len(left) > 0 {
		t.Errorf("the registry still holds %v", left)
	}
}

func TestRunNamesAMissingProgram(t *testing.T) {
	spec := script(t, "")
	spec.Argv = []string{"no-such-program"}
	_, err := Run(t.Context(), spec)
	if left, _ := os.ReadDir(spec.Registry); err == nil || !strings.Contains(err.Error(), "no-such-program") || len(left) > 0 {
		t.Errorf("got %v, and the registry holds %v", err, left)
	}
}

func TestEndings(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		budget time.Duration
		want   Result
	}{
		"a signal":                   {`kill -TERM $$`, 0, Result{ExitCode: -1, Signal: "SIGTERM"}},
		"traps the stop and exits 0": {`trap 'exit 0' QUIT; sleep 600 & wait`, budget, Result{TimedOut: true}},
		"ignores the stop":           {`trap '' QUIT; sleep 600`, budget, Result{ExitCode: -1, Signal: "SIGKILL", TimedOut: true}},
		"floods and stays":           {`printf %1001s x; sleep 600`, time.Minute, Result{ExitCode: -1, Signal: "SIGKILL", Flooded: true}},
		"reaches the limit":          {`printf %1000s x`, 0, Result{}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := script(t, c.script)
			spec.Budget, spec.LogLimit = c.budget, 1000
			if got := run(t, spec); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestAFloodBetweenTwoLooksCounts(t *testing.T) {
	spec := script(t, `printf %1001s x`)
	spec.LogLimit = 1000
	for range 5 {
		if got := run(t, spec); !got.Flooded {
			t.Errorf("got %+v", got)
		}
	}
}

func TestCancelEndsAChildThatIgnoresIt(t *testing.T) {
	spec := script(t, `trap '' QUIT; sleep 600 & echo $!; wait`)
	ctx, cancel := context.WithCancel(t.Context())
	p, err := Start(ctx, spec)
	if err != nil {
		t.Fatal(err)
	}
	child := printed(t, spec)
	cancel()
	if got := p.Result(); !got.Cancelled || got.TimedOut {
		t.Errorf("got %+v", got)
	}
	wantGone(t, child)

	late := another(t, "echo started")
	if got, err := Run(ctx, late); err != nil || !got.Cancelled || output(late) != "" {
		t.Errorf("after the cancel: %+v, %v, %q", got, err, output(late))
	}
}

func TestWhatTheLeaderLeftIsEnded(t *testing.T) {
	for name, text := range map[string]string{
		"in its group":        `sleep 600 & echo $!`,
		"with no environment": `env -i sleep 600 & echo $!`,
		"in a new session":    `PART=daemon "$SELF"`,
		"by a nested confrun": `mkfifo up; SCRIPT='echo $$ > up; exec sleep 600' PART=owner "$SELF" & read pid < up; echo $pid; kill -KILL $!; wait`,
	} {
		t.Run(name, func(t *testing.T) {
			spec := script(t, text)
			spec.Dir = t.TempDir()
			run(t, spec)
			wantGone(t, printed(t, spec))
		})
	}
}

func TestKillFollowsChildrenThatShedTheMark(t *testing.T) {
	spec := script(t, `PART=unmarked exec "$SELF"`)
	p := started(t, spec)
	child := printed(t, spec)
	p.Kill()
	wantGone(t, child)
}

func TestSweepNeedsNoRegistryAndKeepsToItsOwn(t *testing.T) {
	live := script(t, "sleep 600")
	user, other := started(t, live), t.TempDir()
	orphanOf := func(registry string) int {
		log := another(t, "")
		owner := exec.CommandContext(t.Context(), os.Args[0])
		owner.Env, owner.Stdout = append(os.Environ(), "PART=owner", "SCRIPT=echo $$; exec sleep 600", "REGISTRY="+registry), log.Output
		if err := owner.Start(); err != nil {
			t.Fatal(err)
		}
		orphan := printed(t, log)
		_ = owner.Process.Kill()
		_ = owner.Wait()
		return orphan
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(live.Registry, link); err != nil {
		t.Fatal(err)
	}
	ours, theirs := orphanOf(link), orphanOf(other)
	if err := os.RemoveAll(live.Registry); err != nil {
		t.Fatal(err)
	}
	if ended, err := Sweep(live.Registry); ended != 1 || err != nil || !running(theirs) || !user.Handle.Alive() {
		t.Errorf("Sweep ended %d, want 1: %v", ended, err)
	}
	wantGone(t, ours)
	_, _ = Sweep(other)
	wantGone(t, theirs)
}

func TestSweepEndsOnlyWhatADeadOwnerLeft(t *testing.T) {
	live := script(t, "sleep 600")
	user := started(t, live)

	// Like Redis, the server has no mark left in its environment.
	const server = `exec env -i sh -c 'sleep 600 & echo $!; wait'`
	log := another(t, "")
	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env, owner.Stdout = append(os.Environ(), "PART=owner", "SCRIPT="+server, "REGISTRY="+live.Registry), log.Output
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	orphan := printed(t, log)
	awaitNotes(live.Registry)
	if ended, err := Sweep(live.Registry); ended != 0 || err != nil || !running(orphan) {
		t.Errorf("with both owners alive, Sweep ended %d: %v", ended, err)
	}
	_ = owner.Process.Kill()
	_ = owner.Wait()
	if ended, err := Sweep(live.Registry); ended != 2 || err != nil {
		t.Errorf("Sweep ended %d, want 2: %v", ended, err)
	}
	wantGone(t, orphan)
	if left, _ := os.ReadDir(live.Registry); len(left) != 1 || !user.Handle.Alive() {
		t.Errorf("the live process was disturbed; the registry holds %v", left)
	}
}

// awaitNotes waits until each owner has written its process's id.
func awaitNotes(registry string) {
	notes, _ := filepath.Glob(filepath.Join(registry, "*"+noteExtension))
	for _, path := range notes {
		for content := []byte(nil); len(content) == 0; time.Sleep(time.Millisecond) {
			content, _ = os.ReadFile(path)
		}
	}
}

func TestAReusedIDKillsNoStranger(t *testing.T) {
	stranger := started(t, script(t, "sleep 600")).Handle
	earlier, rebooted := stranger, stranger
	earlier.Mark, earlier.Started = "OTHER", stranger.Started-1
	rebooted.Mark, rebooted.Boot = "OTHER", "another boot"
	for _, handle := range []Handle{earlier, rebooted, {}} {
		if ended, err := handle.Kill(); ended != 0 || err != nil || handle.Alive() || !stranger.Alive() {
			t.Fatalf("%+v was taken for %+v", handle, stranger)
		}
	}
}

func TestADisownedProcessLivesUntilItsHandleKillsIt(t *testing.T) {
	spec := script(t, "sleep 600 & echo $!; wait")
	p := started(t, spec)
	p.Disown()
	stored, err := json.Marshal(p.Handle)
	var handle Handle
	if err != nil || json.Unmarshal(stored, &handle) != nil {
		t.Fatal(err)
	}
	child := printed(t, spec)
	if left, _ := os.ReadDir(spec.Registry); len(left) > 0 || !handle.Alive() {
		t.Fatalf("alive: %v; the registry holds %v", handle.Alive(), left)
	}
	if _, err := handle.Kill(); err != nil || handle.Alive() {
		t.Errorf("still alive: %v", err)
	}
	wantGone(t, child)
}

func TestSweepOfAnOddRegistry(t *testing.T) {
	registry := t.TempDir()
	if _, err := Sweep(filepath.Join(registry, "absent")); err != nil {
		t.Error(err)
	}
	for name, content := range map[string]string{"EMPTY.process": "", "NEWER.process": `{"version": 2}`, "other.txt": ""} {
		if err := os.WriteFile(filepath.Join(registry, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	ended, err := Sweep(registry)
	if left, _ := os.ReadDir(registry); ended != 0 || err == nil || !strings.Contains(err.Error(), "upgrade confrun") || len(left) != 2 {
		t.Errorf("ended %d, left %v: %v", ended, left, err)
	}
}

// BenchmarkRun shows what supervision and the look for leftovers add to a child.
func BenchmarkRun(b *testing.B) {
	b.Run("proc", func(b *testing.B) {
		spec := Spec{Argv: []string{"true"}, Registry: b.TempDir()}
		for b.Loop() {
			_, _ = Run(b.Context(), spec)
		}
	})
	b.Run("os/exec", func(b *testing.B) {
		for b.Loop() {
			_ = exec.CommandContext(b.Context(), "true").Run()
		}
	})
}
