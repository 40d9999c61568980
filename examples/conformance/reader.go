package conformance

import (
	"context"
	"time"

	"github.com/confrun/confrun/examples/messaging"
)

// reader is the harness's view of a dead-letter queue or an invalid channel.
type reader struct {
	name     string
	topic    string
	messages chan messaging.Message
}

func (f *fixture) readDeadLetters() *reader {
	f.t.Helper()
	return f.read("the dead-letter queue", f.channel.Route.DeadLetter)
}

func (f *fixture) readInvalid() *reader {
	f.t.Helper()
	return f.read("the invalid channel", f.channel.Route.Invalid)
}

func (f *fixture) read(name, topic string) *reader {
	f.t.Helper()
	channel := &messaging.Channel{Gateway: f.channel.Gateway, Route: messaging.Route{Topic: topic}}
	consumer, err := channel.Consume(f.ctx)
	f.must("subscribe to "+name, err)

	r := &reader{name: name, topic: topic, messages: make(chan messaging.Message)}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		ctx := f.t.Context()
		if err := r.collect(ctx, consumer); ctx.Err() == nil {
			f.t.Errorf("harness: cannot read %s: %v", name, err)
		}
	}()
	f.t.Cleanup(func() {
		<-stopped
		f.must("unsubscribe from "+name, consumer.Close())
	})
	return r
}

func (r *reader) collect(ctx context.Context, consumer *messaging.Consumer) error {
	for {
		received, err := consumer.Receive(ctx)
		if err != nil {
			return err
		}
		if err := received.Ack(ctx); err != nil {
			return err
		}
		select {
		case r.messages <- received.Message:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// awaitOn fails unless the message reaches the reader and not the other one, which may be nil.
func (f *fixture) awaitOn(r, other *reader, want messaging.Message) messaging.Message {
	f.t.Helper()
	var strays chan messaging.Message
	if other != nil {
		strays = other.messages
	}
	var got messaging.Message
	select {
	case got = <-r.messages:
	case <-strays:
		f.t.Fatalf("the rejected message reached %s, and belongs on %s", other.name, r.name)
	case <-time.After(f.giveUp):
		f.t.Fatalf("the message did not reach %s: gave up after %s", r.name, f.giveUp)
	}
	if got.ID != want.ID || got.Body != want.Body {
		f.t.Fatalf("%s holds %+v, not the message %+v", r.name, got, want)
	}
	if other != nil {
		f.expectEmpty(other)
	}
	return got
}

// expectEmpty shows absence without a wait: whatever the channel holds comes out before a marker.
func (f *fixture) expectEmpty(r *reader) {
	f.t.Helper()
	marker := newMessage("marker")
	f.must("send a marker to "+r.name, f.channel.Gateway.Publish(f.ctx, r.topic, marker))
	select {
	case got := <-r.messages:
		if got.ID != marker.ID {
			f.t.Fatalf("the rejected message reached %s as well", r.name)
		}
	case <-time.After(setUpLimit):
		f.t.Fatalf("harness: a marker put straight on %s was not read within %s", r.name, setUpLimit)
	}
}
