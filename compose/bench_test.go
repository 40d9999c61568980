package compose

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/probe"
)

// BenchmarkLife times a Redis's start, one empty attempt and its removal, in turn with the floor: a
// bare `up -d`, the same probe, and `down -t 0`. It also times the same on a kept stack.
func BenchmarkLife(b *testing.B) {
	p, kept := newDockerProject(b, redisFile(fixedPort)), newDockerProject(b, redisFile(anyPort))
	defer kept.sweep(true)
	life := func(p *project, options Options) func() {
		spec := p.spec(redisSpec)
		return func() {
			s := p.start(p.host(options), spec)
			w, err := s.Watch(b.Context())
			must(b, err)
			if loss := w.End(filepath.Join(p.dir, "broker.log")); loss != "" {
				b.Fatal(loss)
			}
			must(b, s.Release(b.Context()))
		}
	}
	bare := []string{"compose", "-p", p.name, "-f", filepath.Join(p.dir, "compose.yaml")}
	contenders := []func(){func() {
		docker(b, append(bare, "up", "-d")...)
		for probe.Check(b.Context(), probe.Target{Kind: "redis", Address: "127.0.0.1:" + p.port}) != nil {
			time.Sleep(4 * time.Millisecond)
		}
		docker(b, append(bare, "down", "-t", "0", "-v")...)
	}, life(p, Options{}), life(kept, Options{Keep: true})}
	contenders[2]()
	times := make([][]float64, len(contenders))
	for b.Loop() {
		for i, contender := range contenders {
			began := time.Now()
			contender()
			times[i] = append(times[i], time.Since(began).Seconds())
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2] }
	b.ReportMetric(median(0), "floor-s")
	b.ReportMetric(median(1)/median(0), "started/floor")
	b.ReportMetric(median(2)/median(0), "kept/floor")
}
