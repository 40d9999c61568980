// Command bench measures confrun beside what people would otherwise run, all in one sitting, and prints
// medians and ratios as Markdown. It needs Linux, a Docker engine and the example's images.
//
//	go run ./internal/dev/bench [-runs N] [redis rabbitmq kafka six kept flood scale]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/confrun/confrun/internal/record/sources"
	"github.com/confrun/confrun/plan"
)

// bench works in a copy of the repository, so that the checkout's own records stay as they are.
type bench struct {
	ctx                context.Context
	runs               int
	work               string
	plan               *plan.Plan
	confrun, gotestsum string
}

type scenario struct {
	name string
	run  func(*bench) error
}

var scenarios = []scenario{
	{"redis", func(b *bench) error { return b.wholeRun("redis", true) }},
	{"rabbitmq", func(b *bench) error { return b.wholeRun("rabbitmq", false) }},
	{"kafka", func(b *bench) error { return b.wholeRun("kafka", false) }},
	{"six", (*bench).sixTransports},
	{"kept", (*bench).keptStack},
	{"flood", (*bench).flood},
	{"scale", (*bench).scale},
}

func main() {
	runs := flag.Int("runs", 5, "how many times to measure each contender")
	flag.Parse()
	if err := run(max(*runs, 1), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(runs int, wanted []string) (err error) {
	for _, name := range wanted {
		if !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.name == name }) {
			return fmt.Errorf("there is no scenario %q; see `go doc ./internal/dev/bench`", name)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{ctx: ctx, runs: runs}
	if b.work, err = os.MkdirTemp("", "confrun-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.work)) }()
	if err := b.setUp(); err != nil {
		return err
	}
	fmt.Printf("%s on %d cores; medians of %d runs, taken in turns\n", runtime.Version(), runtime.NumCPU(), runs)
	for _, s := range scenarios {
		if len(wanted) == 0 || slices.Contains(wanted, s.name) {
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (b *bench) setUp() error {
	original, err := plan.Load(plan.FileName)
	if err != nil {
		return fmt.Errorf("run this from the top of the repository: %w", err)
	}
	root, err := sources.Copy(b.ctx, original, filepath.Join(b.work, "checkout"))
	if err != nil {
		return err
	}
	if b.plan, err = plan.Load(filepath.Join(root, plan.FileName)); err != nil {
		return err
	}
	b.confrun, b.gotestsum = filepath.Join(b.work, "confrun"), filepath.Join(b.work, "gotestsum")
	return errors.Join(
		b.in(root).do("git", "init", "-q"),
		b.in(original.Root).do("go", "build", "-o", b.confrun, "./cmd/confrun"),
		b.in(b.work, "GOBIN="+b.work).do("go", "install", "gotest.tools/gotestsum@v1.13.0"),
	)
}
