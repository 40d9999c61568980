package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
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

// BenchmarkFlood runs gotestsum only once for each size: it takes minutes.
func BenchmarkFlood(benchmark *testing.B) {
	b := setUp(benchmark)
	dir := filepath.Join(b.work, "flood")
	testenv.WriteFiles(b, dir, floodProject)
	b.in(dir).failingRun(b.confrun, "exec")
	for _, c := range []struct {
		name, oneLine string
		mebibytes     int64
	}{{"1 GiB in lines of 128 bytes", "", 1024}, {"one line of 100 MiB", "1", 100}} {
		b.Run(c.name, func(size *testing.B) {
			sh := shell{size, dir, []string{fmt.Sprint("MEBIBYTES=", c.mebibytes), "ONE_LINE=" + c.oneLine}}
			var times []time.Duration
			var resident int
			for size.Loop() {
				sh.do("rm", "-r", ".confrun/logs")
				took, peak := sh.failingRun(b.confrun, "exec")
				times, resident = append(times, took), max(resident, peak)
				logs, _ := filepath.Glob(filepath.Join(dir, ".confrun", "logs", "*", "*", "output.log"))
				if info, err := os.Stat(logs[0]); err != nil || info.Size() < c.mebibytes<<20 {
					size.Fatal("the log does not hold all the output")
				}
			}
			took, peak := sh.failingRun(b.gotestsum, "--", "-count=1", ".")
			fmt.Print("\n| output of a failing test | confrun | resident | gotestsum | resident | ratio |\n|---|---|---|---|---|---|\n")
			fmt.Printf("| %s | %.2f s | %d MiB | %.1f s | %d MiB | %.1f |\n", c.name, median(times), resident>>10, took.Seconds(), peak>>10, took.Seconds()/median(times))
		})
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// failingRun times a command that must exit 1, and gives its own peak memory in KiB. getrusage would
// count its children too, the compiler among them.
func (s shell) failingRun(argv ...string) (took time.Duration, peak int) {
	command := s.command(argv...)
	began := time.Now()
	if err := command.Start(); err != nil {
		s.Fatal(err)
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
				s.Fatalf("%s exited %d, and should have reported a failed test", argv[0], code)
			}
			return time.Since(began), peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}
