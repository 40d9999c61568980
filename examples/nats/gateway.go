// Package nats adapts NATS JetStream.
package nats

import (
	"context"
	"errors"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/confrun/confrun/examples/messaging"
)

// Options choose between JetStream's ways to work.
type Options struct {
	// MaxDeliver is how often the server hands one message out; 0 for no limit.
	MaxDeliver int
}

type gateway struct {
	options Options
	js      jetstream.JetStream
}

// Dial connects to a nats:// URL. Each topic is a stream of the same name.
func (o Options) Dial(_ context.Context, url string) (messaging.Gateway, error) {
	connection, err := natsgo.Connect(url, natsgo.Timeout(30*time.Second))
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(connection)
	if err != nil {
		connection.Close()
		return nil, err
	}
	return gateway{options: o, js: js}, nil
}

func (g gateway) Declare(ctx context.Context, route messaging.Route) error {
	for _, topic := range route.Topics() {
		if err := g.createStream(ctx, topic); err != nil {
			return err
		}
	}
	return nil
}

// createStream asks again when no answer comes. NATS delivers a request at most once, and this one is safe to repeat.
func (g gateway) createStream(ctx context.Context, name string) error {
	for {
		request, cancel := context.WithTimeout(ctx, 10*time.Second)
		_, err := g.js.CreateStream(request, jetstream.StreamConfig{Name: name, Storage: jetstream.MemoryStorage})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
	}
}

func (g gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	_, err := g.js.Publish(ctx, topic, m.Encode())
	return err
}

func (g gateway) Close() error {
	g.js.Conn().Close()
	return nil
}
