package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/plan"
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

// BenchmarkPublicSuite runs the clone of ThreeDotsLabs/watermill-amqp that WATERMILL_AMQP names, on the RabbitMQ recipe.
func BenchmarkPublicSuite(benchmark *testing.B) {
	if os.Getenv("WATERMILL_AMQP") == "" {
		benchmark.Skip("set WATERMILL_AMQP to a clone of ThreeDotsLabs/watermill-amqp")
	}
	b := setUp(benchmark)
	h := b.byHand("rabbitmq")
	h.stack.Env = map[string]string{"WATERMILL_TEST_AMQP_URI": h.stack.Env["RABBITMQ_URL"]}
	sh := b.in(b.TempDir())
	sh.do("git", "clone", "-q", os.Getenv("WATERMILL_AMQP"), ".")
	testenv.WriteFiles(b, sh.dir, map[string]string{plan.FileName: fmt.Sprintf(`version: 1
classes:
  requeue: {behaviours: {resend: {test: TestResendOnError}, errors: {test: TestContinueAfterErrors}}}
  concurrent: {behaviours: {concurrent: {test: "TestConcurrent*"}}}
  order: {behaviours: {order: {test: TestPublishSubscribeInOrder}, close: {test: TestContinueAfterSubscribeClose}}}
stacks:
  rabbitmq: {compose: [%q], ready: [{probe: amqp, service: rabbitmq}], parallel: 4, env: {WATERMILL_TEST_AMQP_URI: '%s'}}
transports:
  amqp:
    {stack: rabbitmq, runner: go, rest: true, sources: [auto], name: "TestPublishSubscribe_{{configuration}}/{{test}}", configurations: {%s: {}}}
`, b.plan.Path(h.stack.Compose[0]), h.stack.Env["WATERMILL_TEST_AMQP_URI"], strings.Join([]string{
		"pubsub", "pubsub_delivery_confirmation", "pubsub_with_channel_pool", "pubsub_with_channel_pool_and_delivery_confirmation", "queue", "queue_with_shared_connection",
	}, ": {}, "))})
	sh.do("go", "test", "-run=^$", "./...") // warms the build caches
	compare(b.B, "watermill-amqp, whole",
		contender{"compose up --wait, go test, compose down", func() {
			h.onBroker(true, func(env []string) { b.in(sh.dir, env...).do("go", "test", "-count=1", "./...") })
		}},
		contender{"confrun exec", sh.job(b.confrun, "exec")})
}
