package bench

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
)

func BenchmarkRedis(b *testing.B) { setUp(b).wholeRun("redis") }
func BenchmarkKafka(b *testing.B) { setUp(b).wholeRun("kafka") }

func (b *bench) exec(arguments ...string) func() {
	return b.in(b.plan.Root).job(append([]string{b.confrun, "exec"}, arguments...)...)
}

func (b *bench) wholeRun(transport string) {
	h := b.byHand(transport)
	var selection []string
	for _, unit := range h.units {
		selection = append(selection, "--unit", unit.ID)
	}
	b.exec(selection...)() // warms the build caches
	compare(b.B, fmt.Sprintf("%s, %d units", transport, len(h.units)),
		contender{"tuned script", h.tunedScript}, contender{"confrun", b.exec(selection...)}, contender{"usual script", h.usualScript})
}

// BenchmarkAllBrokers takes the CPU time of the whole machine, so nothing else may run on it.
func BenchmarkAllBrokers(benchmark *testing.B) {
	b := setUp(benchmark)
	b.exec()()
	var walls, shares, chains []time.Duration
	for b.Loop() {
		total, idle := proc.CPUTime()
		walls = append(walls, timed(b.exec()))
		totalAfter, idleAfter := proc.CPUTime()
		shares = append(shares, (totalAfter-total-(idleAfter-idle))/time.Duration(runtime.NumCPU()))
		chains = append(chains, timed(b.exec("rocketmq")))
	}
	bound := max(median(shares), median(chains))
	fmt.Printf("\n| all %d units | median | ratio |\n|---|---|---|\n", len(b.plan.Units))
	for i, times := range [][]time.Duration{shares, chains, walls} {
		fmt.Printf("| %s | %.1f s | %.2f |\n", []string{"its CPU time, divided by the cores", "its longest chain: RocketMQ alone", "confrun"}[i], median(times), median(times)/bound)
	}
}
