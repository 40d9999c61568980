package specs

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
)

func TestPlain(*testing.T) {}

func TestKafka(t *testing.T) { RunSpecs(t, "Kafka (v1.0)") }

var _ = Describe("a queue", func() {
	It("requeues", func() {})
	It("requeues with a delay", func() { Fail("harness: lost") })
	It("panics", func() { panic("nil map") })
	It("skips", func() { Skip("no nack") })
	PIt("is pending")
	It("repeats", MustPassRepeatedly(2), func() {})
	tries := 0
	It("flakes", FlakeAttempts(2), func() {
		if tries++; tries == 1 {
			Fail("the first try fails")
		}
	})
	DescribeTable("rows", func(int) {}, Entry("one", 1), Entry("two", 2))
})

var _ = Describe("limits", func() {
	It("spec", SpecTimeout(50*time.Millisecond), func(ctx SpecContext) {
		<-ctx.Done()
		Fail("the context ended")
	})
	tries := 0
	It("retried", FlakeAttempts(2), NodeTimeout(50*time.Millisecond), func(ctx SpecContext) {
		if tries++; tries == 1 {
			<-ctx.Done()
		}
	})
	Context("clean-up", func() {
		AfterEach(func(ctx SpecContext) { <-ctx.Done() }, NodeTimeout(50*time.Millisecond))
		It("fails first", func() { Fail("lost") })
	})
	It("hangs", func() { time.Sleep(time.Hour) })
	It("quits", func() { os.Exit(0) })
})

var _ = Describe("ordered", func() {
	Context("set-up", Ordered, func() {
		BeforeAll(func() { Fail("no topic") })
		It("a", func() {})
		It("b", func() {})
	})
	Context("clean-up", Ordered, func() {
		AfterAll(func() { Fail("left over") })
		It("a", func() {})
	})
	Context("chain", Ordered, func() {
		It("a", func() { Fail("lost") })
		It("b", func() {})
	})
})
