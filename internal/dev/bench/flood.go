package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

var floodProject = map[string]string{
	"go.mod": "module flood\n\ngo 1.26\n",
	"confrun.yaml": `version: 1
classes: {noise: {behaviours: {FR-1: {test: Flood}}}}
transports: {loud: {runner: go, name: "Test{{test}}"}}
`,
	"flood_test.go": `package flood

import (
	"bytes"
	"os"
	"strconv"
	"testing"
)

func TestFlood(t *testing.T) {
	mebibytes, _ := strconv.Atoi(os.Getenv("MEBIBYTES"))
	block := bytes.Repeat([]byte("x"), 1<<20)
	for i := 127; os.Getenv("ONE_LINE") == "" && i < len(block); i += 128 {
		block[i] = '\n'
	}
	for range mebibytes {
		os.Stdout.Write(block)
	}
	os.Stdout.WriteString("\n")
	t.Fatal("the real error")
}
`,
}

// flood runs gotestsum only once for each size: it takes minutes.
func (b *bench) flood() error {
	dir := filepath.Join(b.work, "flood")
	if err := writeProject(dir, floodProject); err != nil {
		return err
	}
	if _, _, err := failingRun(b.in(dir), b.confrun, "exec"); err != nil {
		return err
	}
	fmt.Print("\n| output of a failing test | confrun | resident | gotestsum | resident | ratio |\n|---|---|---|---|---|---|\n")
	for _, c := range []struct {
		name, oneLine string
		mebibytes     int64
	}{{"1 GiB in lines of 128 bytes", "", 1024}, {"one line of 100 MiB", "1", 100}} {
		sh := b.in(dir, fmt.Sprint("MEBIBYTES=", c.mebibytes), "ONE_LINE="+c.oneLine)
		var times []time.Duration
		var resident int
		for range b.runs {
			if err := os.RemoveAll(filepath.Join(dir, ".confrun", "logs")); err != nil {
				return err
			}
			took, peak, err := failingRun(sh, b.confrun, "exec")
			if err != nil {
				return err
			}
			times, resident = append(times, took), max(resident, peak)
			logs, _ := filepath.Glob(filepath.Join(dir, ".confrun", "logs", "*", "*", "output.log"))
			if info, err := os.Stat(logs[0]); err != nil || info.Size() < c.mebibytes<<20 {
				return errors.New("the log does not hold all the output")
			}
		}
		took, peak, err := failingRun(sh, b.gotestsum, "--", "-count=1", ".")
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f s | %d MiB | %.1f s | %d MiB | %.1f |\n", c.name, median(times), resident>>10, took.Seconds(), peak>>10, took.Seconds()/median(times))
	}
	return nil
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// failingRun times a command that must exit 1, and gives its own peak memory in KiB. getrusage would
// count its children too, the compiler among them.
func failingRun(sh shell, argv ...string) (took time.Duration, peak int, err error) {
	command := sh.command(argv...)
	began := time.Now()
	if err := command.Start(); err != nil {
		return 0, 0, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		if found := highWaterMark.FindSubmatch(status); found != nil {
			peak, _ = strconv.Atoi(string(found[1]))
		}
		select {
		case <-ended:
			if code := command.ProcessState.ExitCode(); code != 1 {
				return 0, 0, fmt.Errorf("%s exited %d, and should have reported a failed test", argv[0], code)
			}
			return time.Since(began), peak, nil
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func writeProject(dir string, files map[string]string) error {
	errs := []error{os.MkdirAll(dir, 0o755)}
	for name, content := range files {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return errors.Join(errs...)
}
