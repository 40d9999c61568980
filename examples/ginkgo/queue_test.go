package queue

import (
	"crypto/rand"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/redis/go-redis/v9"
)

func TestQueue(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Conformance")
}

var _ = Describe("A queue on Redis", func() {
	var queue Queue

	BeforeEach(func() {
		options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
		Expect(err).NotTo(HaveOccurred())
		queue = Queue{redis.NewClient(options), rand.Text()} // a name of its own, since units share the broker
		DeferCleanup(queue.Client.Close)
	})

	// Eventually gives up on its own clock, so that a lost message is a failure and not a timeout.
	receive := func(ctx SpecContext) (body string) {
		GinkgoHelper()
		Eventually(func() (err error) {
			body, err = queue.Poll(ctx)
			return err
		}, 10*time.Second).Should(Succeed(), "no message arrived")
		return body
	}

	It("requeues a message", func(ctx SpecContext) {
		Expect(queue.Send(ctx, "order", 0)).To(Succeed())
		Expect(queue.Send(ctx, receive(ctx), 0)).To(Succeed())
		Expect(receive(ctx)).To(Equal("order"))
	})

	DescribeTable("nack", func(ctx SpecContext, sent []string) {
		for _, body := range sent {
			Expect(queue.Send(ctx, body, 0)).To(Succeed())
		}
		Expect(queue.Send(ctx, receive(ctx), 0)).To(Succeed())
		var received []string
		for range sent {
			received = append(received, receive(ctx))
		}
		Expect(received).To(ConsistOf(sent))
	}, Entry("one", []string{"order"}), Entry("two", []string{"order", "invoice"}))

	It("requeues a message after a delay", func(ctx SpecContext) {
		Expect(queue.Send(ctx, "order", 0)).To(Succeed())
		body, due := receive(ctx), time.Now().Add(2*time.Second)
		Expect(queue.Send(ctx, body, 2*time.Second)).To(Succeed())
		Expect(receive(ctx)).To(Equal("order"))
		Expect(time.Now()).To(BeTemporally(">=", due), "it arrived before its delay was over")
	})
})
