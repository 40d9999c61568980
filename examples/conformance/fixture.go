package conformance

import (
	"context"
	"crypto/rand"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/confrun/confrun/examples/messaging"
)

// channels says where a test's route can put rejected messages.
type channels int

const (
	noChannels channels = iota
	deadLetterOnly
	bothChannels
)

// fixture is one test's connection, topics and consumer.
type fixture struct {
	t       *testing.T
	ctx     context.Context // for everything but waiting on a message
	setting setting
	giveUp  time.Duration
	channel *messaging.Channel

	next        receiver
	unsubscribe func()
}

func (s setting) open(t *testing.T, with channels) *fixture {
	t.Helper()
	address := os.Getenv(s.AddressFrom)
	if address == "" {
		t.Fatalf("harness: %s is not set; give it the broker's address, or run this suite with `confrun exec`", s.AddressFrom)
	}
	f := &fixture{t: t, setting: s, giveUp: s.giveUpAfter(t)}
	ctx, cancel := context.WithTimeout(t.Context(), setUpLimit+f.giveUp)
	t.Cleanup(cancel)
	f.ctx = ctx

	gateway, err := s.Dial(ctx, address)
	f.must("connect to the broker", err)
	t.Cleanup(func() { f.must("close the connection", gateway.Close()) })

	scheduler := messaging.NewTimers(func(err error) { t.Errorf("a scheduled send failed: %v", err) })
	t.Cleanup(scheduler.Stop)

	f.channel = &messaging.Channel{Gateway: gateway, Route: newRoute(with), Scheduler: scheduler}
	f.must("declare the topics", gateway.Declare(ctx, f.channel.Route))
	f.subscribe()
	return f
}

func newRoute(with channels) messaging.Route {
	route := messaging.Route{Topic: "orders-" + strings.ToLower(rand.Text())}
	if with >= deadLetterOnly {
		route.DeadLetter = route.Topic + "-dead"
	}
	if with == bothChannels {
		route.Invalid = route.Topic + "-invalid"
	}
	return route
}

func newMessage(id string) messaging.Message {
	return messaging.Message{
		ID: id, Type: "order-placed", Key: "customer-7", Body: rand.Text(),
		Headers: map[string]string{"trace": rand.Text()},
	}
}

func (f *fixture) must(action string, err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("harness: cannot %s: %v", action, err)
	}
}

func (f *fixture) subscribe() {
	f.t.Helper()
	consumer, err := f.channel.Consume(f.ctx)
	f.must("subscribe", err)
	next, stop := f.setting.variant(consumer)
	f.next = next
	f.unsubscribe = sync.OnceFunc(func() {
		stop()
		f.must("unsubscribe", consumer.Close())
	})
	f.t.Cleanup(f.unsubscribe)
}

func (f *fixture) send(id string) messaging.Message {
	f.t.Helper()
	m := newMessage(id)
	f.must("send", f.channel.Send(f.ctx, m))
	return m
}

// deliver takes a message that was plainly sent, which every behaviour presupposes, and settles it.
func (f *fixture) deliver(want messaging.Message, how settle) arrival {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), setUpLimit)
	defer cancel()
	got, err := f.next(ctx, how)
	f.must("receive a message that was just sent", err)
	f.check(got, want)
	return got
}

// warmUp returns once messages flow, so that a slow start is not taken for a delay.
func (f *fixture) warmUp() {
	f.t.Helper()
	f.deliver(f.send("warm-up"), withAck)
}

// await takes the next message and settles it. With none in time it fails, saying what is missing.
func (f *fixture) await(limit time.Duration, how settle, missing string) arrival {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), limit)
	defer cancel()
	got, err := f.next(ctx, how)
	if err != nil && ctx.Err() != nil {
		f.t.Fatalf("%s: gave up after %s", missing, limit)
	}
	if err != nil {
		f.t.Fatalf("%s: %v", missing, err)
	}
	return got
}

// check fails unless the message arrived unchanged and was settled.
func (f *fixture) check(got arrival, want messaging.Message) {
	f.t.Helper()
	if got.message.ID != want.ID {
		f.t.Fatalf("message %q arrived where %q was due", got.message.ID, want.ID)
	}
	if !reflect.DeepEqual(got.message, want) {
		f.t.Fatalf("the message changed on its way: sent %+v, received %+v", want, got.message)
	}
	if got.settled != nil {
		f.t.Fatalf("settling message %q failed: %v", want.ID, got.settled)
	}
}
