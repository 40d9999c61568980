package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/confrun/confrun/examples/messaging"
)

// A control: the channel has a scheduler, and what is scheduled on it reaches the topic.
func schedulerWired(t *testing.T, s setting) {
	f := s.open(t, noChannels)
	if f.channel.Scheduler == nil {
		t.Fatal("the channel has no scheduler")
	}
	m := newMessage("scheduled")
	f.channel.Scheduler.Schedule(time.Millisecond, func(ctx context.Context) error { return f.channel.Send(ctx, m) })
	f.deliver(m, withAck)
}

// FR-2: a message requeued with a delay is absent before it and arrives after it.
func requeueWithDelay(t *testing.T, s setting) {
	f := s.open(t, noChannels)
	m := f.send("delayed")
	f.awaitDelayed(m, f.deliver(m, withDelay(delay)).at)
}

// FR-9: so is a message sent with a delay.
func sendWithDelay(t *testing.T, s setting) {
	f := s.open(t, noChannels)
	f.warmUp()
	m := newMessage("delayed")
	start := time.Now()
	if err := f.channel.SendAfter(f.ctx, m, delay); err != nil {
		t.Fatalf("sending with a delay failed: %v", err)
	}
	f.awaitDelayed(m, start)
}

// awaitDelayed listens all through the delay, which was asked for no earlier than start.
func (f *fixture) awaitDelayed(m messaging.Message, start time.Time) {
	f.t.Helper()
	got := f.await(delay+f.giveUp, withAck, "the delayed message never arrived")
	f.check(got, m)
	if took := got.at.Sub(start); took < delay {
		f.t.Fatalf("the message arrived after %s, before its delay of %s was over", took.Round(time.Millisecond), delay)
	}
}
