package conformance

import (
	"testing"
	"time"

	"github.com/confrun/confrun/examples/messaging"
)

// A control: the harness can read a message put straight on the dead-letter queue.
func deadLetterReadable(t *testing.T, s setting) {
	f := s.open(t, deadLetterOnly)
	dead := f.readDeadLetters()
	m := newMessage("planted")
	f.must("send to "+dead.name, f.channel.Gateway.Publish(f.ctx, dead.topic, m))
	f.awaitOn(dead, nil, m)
}

// FR-4: a rejection for a delivery error reaches the dead-letter queue.
func rejectDeliveryError(t *testing.T, s setting) {
	f := s.open(t, bothChannels)
	dead, invalid := f.readDeadLetters(), f.readInvalid()
	f.awaitOn(dead, invalid, f.reject(messaging.DeliveryError, "the handler failed"))
}

// FR-5: a rejection as unacceptable reaches the invalid channel, and not the dead-letter queue.
func rejectUnacceptable(t *testing.T, s setting) {
	f := s.open(t, bothChannels)
	dead, invalid := f.readDeadLetters(), f.readInvalid()
	f.awaitOn(invalid, dead, f.reject(messaging.Unacceptable, "the body is malformed"))
}

// FR-6: with no invalid channel, a rejection as unacceptable falls back to the dead-letter queue.
func rejectFallsBack(t *testing.T, s setting) {
	f := s.open(t, deadLetterOnly)
	dead := f.readDeadLetters()
	f.awaitOn(dead, nil, f.reject(messaging.Unacceptable, "the body is malformed"))
}

// FR-17: a rejection with no reason reaches the dead-letter queue, and not the invalid channel.
func rejectWithoutReason(t *testing.T, s setting) {
	f := s.open(t, bothChannels)
	dead, invalid := f.readDeadLetters(), f.readInvalid()
	f.awaitOn(dead, invalid, f.reject(messaging.NoReason, ""))
}

// FR-8: the dead letter carries the original topic and type, and the reason, description and time.
func rejectAddsMetadata(t *testing.T, s setting) {
	const description = "the handler failed"
	f := s.open(t, deadLetterOnly)
	dead := f.readDeadLetters()
	start := time.Now()
	m := f.reject(messaging.DeliveryError, description)
	headers := f.awaitOn(dead, nil, m).Headers
	if s.NativeDeadLetters {
		return
	}

	for header, want := range map[string]string{
		messaging.HeaderOriginalTopic: f.channel.Route.Topic,
		messaging.HeaderOriginalType:  m.Type,
		messaging.HeaderReason:        string(messaging.DeliveryError),
		messaging.HeaderDescription:   description,
	} {
		if headers[header] != want {
			t.Errorf("the dead letter's %s is %q, want %q", header, headers[header], want)
		}
	}
	at, err := time.Parse(time.RFC3339Nano, headers[messaging.HeaderRejectedAt])
	if err != nil || at.Before(start) || at.After(time.Now()) {
		t.Errorf("the dead letter's %s is %q, want the time of the rejection", messaging.HeaderRejectedAt, headers[messaging.HeaderRejectedAt])
	}
}

// FR-7: with neither channel, a rejection acknowledges, and the next message arrives.
func rejectWithoutChannels(t *testing.T, s setting) {
	f := s.open(t, noChannels)
	rejection := withRejection(messaging.DeliveryError, "the handler failed")
	first, second := f.send("first-rejected"), f.send("second-rejected")
	f.deliver(first, rejection)
	f.check(f.await(f.giveUp, rejection, "the message after a rejected one did not arrive"), second)

	// Only a new subscription tells an acknowledged message from one that was merely passed over.
	f.unsubscribe()
	f.subscribe()
	last := f.send("last")
	f.check(f.await(f.giveUp, withAck, "a new subscription received nothing after a rejection"), last)
}

// reject sends a message, receives it and rejects it.
func (f *fixture) reject(reason messaging.Reason, description string) messaging.Message {
	f.t.Helper()
	m := f.send("rejected")
	f.deliver(m, withRejection(reason, description))
	return m
}
