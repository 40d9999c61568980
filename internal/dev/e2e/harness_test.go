// Package e2e tests the built confrun as its users meet it.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
)

var confrunBinary string

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		fmt.Println("-short leaves out the tests of the built program")
		return
	}
	testenv.StartJVMsQuickly()
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "confrun-e2e-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv("TMPDIR", dir); err != nil { // a confrun that a test kills leaves its scratch folder there
		fmt.Println(err)
		return 1
	}
	confrunBinary = filepath.Join(dir, "confrun")
	if out, err := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", confrunBinary, "../../../cmd/confrun").CombinedOutput(); err != nil {
		fmt.Printf("cannot build confrun: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// checkout is a user's project in a folder of its own.
type checkout struct {
	t   *testing.T
	dir string
	env []string // NAME=value, for every command
}

// newCheckout writes the files, all executable, into a new git repository.
func newCheckout(t *testing.T, files map[string]string) *checkout {
	t.Helper()
	c := &checkout{t: t, dir: t.TempDir()}
	c.write(files)
	c.git("init", "-q")
	return c
}

func (c *checkout) write(files map[string]string) {
	c.t.Helper()
	testenv.WriteFiles(c.t, c.dir, files)
}

// copyIn copies files and folders of this repository to the same paths in the checkout.
func (c *checkout) copyIn(paths ...string) {
	c.t.Helper()
	list := exec.CommandContext(c.t.Context(), "git", append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, paths...)...)
	list.Dir = testenv.Root()
	names, err := list.Output()
	if err != nil || len(names) == 0 {
		c.t.Fatalf("cannot list %v: %v", paths, err)
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		if content, err := os.ReadFile(filepath.Join(testenv.Root(), name)); err == nil {
			c.write(map[string]string{name: string(content)})
		}
	}
}

// read gives a file's content, or "" if there is no such file.
func (c *checkout) read(name string) string {
	c.t.Helper()
	content, err := os.ReadFile(filepath.Join(c.dir, name))
	if err != nil && !os.IsNotExist(err) {
		c.t.Fatal(err)
	}
	return string(content)
}

func (c *checkout) git(args ...string) string {
	c.t.Helper()
	command := exec.CommandContext(c.t.Context(), "git", append([]string{"-C", c.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	out, err := command.CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// shell runs a script that must succeed, in which $0 is confrun.
func (c *checkout) shell(script string) {
	c.t.Helper()
	command := exec.CommandContext(c.t.Context(), "sh", "-c", script, confrunBinary)
	command.Dir, command.Env = c.dir, append(os.Environ(), c.env...)
	if out, err := command.CombinedOutput(); err != nil {
		c.t.Fatalf("%v: %s", err, out)
	}
}

// running is a confrun that has been started.
type running struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr bytes.Buffer
}

// start runs confrun as on a developer's machine, whether or not the tests themselves run in CI.
func (c *checkout) start(args ...string) *running {
	c.t.Helper()
	r := &running{t: c.t, command: exec.CommandContext(c.t.Context(), confrunBinary, args...)}
	r.command.Dir, r.command.Stdout, r.command.Stderr = c.dir, &r.stdout, &r.stderr
	r.command.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "CI=") || strings.HasPrefix(pair, "GITHUB_")
	}), c.env...)
	r.command.Cancel = func() error { return r.command.Process.Signal(os.Interrupt) }
	if err := r.command.Start(); err != nil {
		c.t.Fatal(err)
	}
	return r
}

func (r *running) signal(signal os.Signal) {
	r.t.Helper()
	if err := r.command.Process.Signal(signal); err != nil {
		r.t.Fatal(err)
	}
}

func (r *running) wait() result {
	r.t.Helper()
	var exit *exec.ExitError
	if err := r.command.Wait(); err != nil && !errors.As(err, &exit) {
		r.t.Fatal(err)
	}
	return result{r.t, r.command.Args[1:], r.command.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String()}
}

func (c *checkout) run(args ...string) result {
	c.t.Helper()
	return c.start(args...).wait()
}

// result is how a confrun ended.
type result struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("confrun %s: exit %d\n--- stdout\n%s--- stderr\n%s", strings.Join(r.args, " "), r.code, r.stdout, r.stderr)
}

// want checks the exit code, and that each text is in stdout or stderr.
func (r result) want(code int, texts ...string) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("want exit %d from %v", code, r)
	}
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.t.Fatalf("want %q from %v", text, r)
		}
	}
	return r
}

// without checks that no text is in stdout or stderr.
func (r result) without(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout+r.stderr, text) {
			r.t.Fatalf("want no %q from %v", text, r)
		}
	}
	return r
}

type unitJSON struct {
	ID, Outcome, Cause, Detail, Log string
	Behaviours                      map[string]string
	Tests                           struct{ Passed, Failed, Skipped int }
}

// units reads the output of --format json.
func (r result) units() []unitJSON {
	r.t.Helper()
	var document struct{ Units []unitJSON }
	if err := json.Unmarshal([]byte(r.stdout), &document); err != nil {
		r.t.Fatalf("%v in %v", err, r)
	}
	return document.Units
}

func (r result) unit(id string) unitJSON {
	r.t.Helper()
	for _, unit := range r.units() {
		if unit.ID == id {
			return unit
		}
	}
	r.t.Fatalf("want unit %s from %v", id, r)
	return unitJSON{}
}

// eventually waits for something that another process does.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// tryDefer asks for a deferral that lacks nothing but, perhaps, grounds.
func (c *checkout) tryDefer(row string, behaviours ...string) result {
	c.t.Helper()
	return c.run(slices.Concat([]string{"defer", row}, behaviours, []string{
		"--issue", "4240", "--sign-off", "@messaging-team",
		"--cause", "the broker redelivers at once, as the error shows",
		"--attempted", "set the delay on the message and on the queue",
		"--blocker", "the broker has no way to schedule a message",
	})...)
}

func (c *checkout) replace(file, from, to string) {
	c.t.Helper()
	content := c.read(file)
	if strings.Count(content, from) != 1 {
		c.t.Fatalf("want exactly one %q in %s", from, file)
	}
	c.write(map[string]string{file: strings.Replace(content, from, to, 1)})
}
