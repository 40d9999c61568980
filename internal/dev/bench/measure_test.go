package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

type contender struct {
	name string
	run  func()
}

// compare runs the contenders in turns, so that a drift in the machine's speed touches all alike. Ratios
// are to the first.
func compare(b *testing.B, title string, contenders ...contender) (ratios []float64) {
	times := make([][]time.Duration, len(contenders))
	for b.Loop() {
		for i, c := range contenders {
			times[i] = append(times[i], timed(c.run))
		}
	}
	fmt.Printf("\n| %s | median | range | ratio |\n|---|---|---|---|\n", title)
	for i, c := range contenders {
		ratios = append(ratios, median(times[i])/median(times[0]))
		fmt.Printf("| %s | %.3f s | %.3f to %.3f | %.2f |\n", c.name, median(times[i]),
			slices.Min(times[i]).Seconds(), slices.Max(times[i]).Seconds(), ratios[i])
	}
	return ratios
}

func timed(run func()) time.Duration {
	began := time.Now()
	run()
	return time.Since(began)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]).Seconds() / 2
}

// shell runs commands in one folder.
type shell struct {
	*testing.B
	dir string
	env []string
}

func (b *bench) in(dir string, env ...string) shell { return shell{b.B, dir, env} }

func (s shell) command(argv ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), argv[0], argv[1:]...)
	command.Dir, command.Env = s.dir, append(os.Environ(), s.env...)
	return command
}

// do runs a command that must succeed, and gives its output.
func (s shell) do(argv ...string) string {
	var stderr bytes.Buffer
	command := s.command(argv...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		s.Fatalf("%.200s: %v\n%.3000s%.3000s", strings.Join(argv, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// job gives do for later.
func (s shell) job(argv ...string) func() { return func() { s.do(argv...) } }
