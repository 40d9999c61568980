// Package bench measures confrun beside what people would otherwise run, all in one sitting, and prints
// medians and ratios as Markdown. The benchmarks on brokers need a Docker engine and the example's images.
//
//	go test ./internal/dev/bench -bench . -benchtime 5x -timeout 1h
package bench

import (
	"path/filepath"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/plan"
)

// bench works in a copy of the repository, so that the checkout's own records stay as they are.
type bench struct {
	*testing.B
	work               string
	plan               *plan.Plan
	confrun, gotestsum string
}

func setUp(benchmark *testing.B) *bench {
	b := &bench{B: benchmark, work: benchmark.TempDir()}
	original, err := plan.Load(filepath.Join(testenv.Root(), plan.FileName))
	b.must(err)
	root, err := sources.Copy(b.Context(), original, filepath.Join(b.work, "checkout"))
	b.must(err)
	b.plan, err = plan.Load(filepath.Join(root, plan.FileName))
	b.must(err)
	b.confrun, b.gotestsum = filepath.Join(b.work, "confrun"), filepath.Join(b.work, "gotestsum")
	b.in(root).do("git", "init", "-q")
	b.in(original.Root).do("go", "build", "-o", b.confrun, "./cmd/confrun")
	b.in(b.work, "GOBIN="+b.work).do("go", "install", "gotest.tools/gotestsum@v1.13.0")
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
