package conformance

import (
	"slices"
	"testing"
	"time"
)

// FR-22: a requeue with no delay given redelivers the message.
func requeue(t *testing.T, s setting) {
	f := s.open(t, noChannels)
	m := f.send("requeued")
	f.deliver(m, withRequeue)
	f.check(f.await(f.giveUp, withAck, "the requeued message did not come back"), m)
}

// FR-15: a requeue with an explicit zero delay redelivers within 5 s.
func requeueWithZeroDelay(t *testing.T, s setting) {
	f := s.open(t, noChannels)
	m := f.send("requeued")
	first := f.deliver(m, withDelay(0))
	again := f.await(zeroDelayLimit, withAck, "the message requeued with a zero delay did not come back")
	f.check(again, m)
	if took := again.at.Sub(first.at); took > zeroDelayLimit {
		t.Fatalf("the message requeued with a zero delay took %s; the limit is %s", took.Round(time.Millisecond), zeroDelayLimit)
	}
}

// FR-16: a nack redelivers; with two messages, both arrive.
func nack(t *testing.T, s setting) {
	parallel(t, "OneMessage", func(t *testing.T) {
		f := s.open(t, noChannels)
		m := f.send("nacked")
		f.deliver(m, withNack)
		f.check(f.await(f.giveUp, withAck, "the nacked message did not come back"), m)
	})
	parallel(t, "TwoMessages", func(t *testing.T) {
		f := s.open(t, noChannels)
		nacked, other := f.send("nacked"), f.send("other")
		f.deliver(nacked, withNack)
		const missing = "after a nack, one of two messages did not arrive"
		got := []arrival{f.await(f.giveUp, withAck, missing), f.await(f.giveUp, withAck, missing)}
		if got[0].message.ID == other.ID { // either order will do
			slices.Reverse(got)
		}
		f.check(got[0], nacked)
		f.check(got[1], other)
	})
}
