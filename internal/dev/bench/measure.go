package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

type contender struct {
	name string
	run  func() error
}

// compare runs the contenders in turns, so that a drift in the machine's speed touches all alike. Ratios
// are to the first.
func (b *bench) compare(title string, contenders ...contender) error {
	times := make([][]time.Duration, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			began := time.Now()
			if err := c.run(); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	fmt.Printf("\n| %s | median | range | ratio |\n|---|---|---|---|\n", title)
	for i, c := range contenders {
		fmt.Printf("| %s | %.3f s | %.3f to %.3f | %.2f |\n", c.name, median(times[i]),
			slices.Min(times[i]).Seconds(), slices.Max(times[i]).Seconds(), median(times[i])/median(times[0]))
	}
	return nil
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]).Seconds() / 2
}

// shell runs commands in one folder.
type shell struct {
	ctx context.Context
	dir string
	env []string
}

func (b *bench) in(dir string, env ...string) shell { return shell{b.ctx, dir, env} }

func (s shell) command(argv ...string) *exec.Cmd {
	command := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	command.Dir, command.Env = s.dir, append(os.Environ(), s.env...)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	return command
}

func (s shell) output(argv ...string) (string, error) {
	var stderr bytes.Buffer
	command := s.command(argv...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%.200s: %w\n%.3000s%.3000s", strings.Join(argv, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func (s shell) do(argv ...string) error {
	_, err := s.output(argv...)
	return err
}
