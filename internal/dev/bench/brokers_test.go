package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/confrun/confrun/plan"
)

func BenchmarkRedis(b *testing.B)    { setUp(b).wholeRun("redis", true) }
func BenchmarkRabbitMQ(b *testing.B) { setUp(b).wholeRun("rabbitmq", false) }
func BenchmarkKafka(b *testing.B)    { setUp(b).wholeRun("kafka", false) }

func (b *bench) exec(arguments ...string) func() {
	return b.in(b.plan.Root).job(append([]string{b.confrun, "exec"}, arguments...)...)
}

func (b *bench) wholeRun(transport string, withLoop bool) {
	h := b.byHand(transport)
	var longest plan.Unit
	h.onBroker(false, func(env []string) {
		h.prebuilt(env, h.units[0]) // a cold broker makes any first unit look long
		var record time.Duration
		for _, unit := range h.units {
			if took := timed(func() { h.prebuilt(env, unit) }); took > record {
				longest, record = unit, took
			}
		}
	})
	contenders := []contender{
		{"floor (" + longest.ID + " alone)", func() { h.onBroker(false, func(env []string) { h.prebuilt(env, longest) }) }},
		{"confrun", b.exec(transport)},
		{"script", func() { h.script(h.units...) }},
	}
	for _, c := range contenders[1:] {
		c.run() // warms the build caches
	}
	if withLoop {
		contenders = append(contenders, contender{"loop (the script for each unit)", func() {
			for _, unit := range h.units {
				h.script(unit)
			}
		}})
	}
	compare(b.B, fmt.Sprintf("%s, %d units", transport, len(h.units)), contenders...)
}

func BenchmarkAllBrokers(benchmark *testing.B) {
	b := setUp(benchmark)
	var all []*byHand
	for _, transport := range b.plan.Transports {
		all = append(all, b.byHand(transport.Name))
	}
	b.exec()()
	compare(b.B, fmt.Sprintf("%d transports, %d units", len(all), len(b.plan.Units)),
		contender{"confrun", b.exec()},
		contender{"one script after another", func() {
			for _, h := range all {
				h.script(h.units...)
			}
		}})
}

func BenchmarkKeptStack(benchmark *testing.B) {
	b := setUp(benchmark)
	h := b.byHand("redis")
	defer b.in(b.plan.Root).do(b.confrun, "down")
	b.exec("redis", "--keep")()
	h.onBroker(false, func(env []string) {
		compare(b.B, "redis again, on a kept stack",
			contender{"prebuilt binary", func() { h.prebuilt(env, h.units...) }},
			contender{"confrun", b.exec("redis", "--keep")})
	})
}
