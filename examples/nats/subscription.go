package nats

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/confrun/confrun/examples/messaging"
)

func (g gateway) Subscribe(ctx context.Context, topic string) (messaging.Subscription, error) {
	consumer, err := g.js.CreateOrUpdateConsumer(ctx, topic, jetstream.ConsumerConfig{
		Durable:       "worker",
		AckPolicy:     jetstream.AckExplicitPolicy,
		MaxAckPending: 1,
		MaxDeliver:    g.options.MaxDeliver,
		// Longer than any test waits, so that an expired lease never passes for a redelivery.
		AckWait: time.Hour,
	})
	if err != nil {
		return nil, err
	}
	return subscription{consumer}, nil
}

type subscription struct{ consumer jetstream.Consumer }

func (s subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	for {
		batch, err := s.consumer.Fetch(1, jetstream.FetchMaxWait(5*time.Second))
		if err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case msg, found := <-batch.Messages():
			if found {
				return delivery{msg}, nil
			}
			if err := batch.Error(); err != nil {
				return nil, err
			}
		}
	}
}

func (s subscription) Push(ctx context.Context, handle func(messaging.Delivery)) error {
	consuming, err := s.consumer.Consume(func(msg jetstream.Msg) { handle(delivery{msg}) })
	if err != nil {
		return err
	}
	closed := consuming.Closed()
	<-ctx.Done()
	consuming.Stop()
	<-closed
	return ctx.Err()
}

// Close has nothing to end: the consumer lives on the server, and its lease returns a message.
func (subscription) Close() error { return nil }

type delivery struct{ msg jetstream.Msg }

func (d delivery) Data() []byte { return d.msg.Data() }

func (d delivery) Ack(ctx context.Context) error { return d.msg.DoubleAck(ctx) }

func (d delivery) Nack(context.Context) error { return d.msg.Nak() }

func (d delivery) Postpone(_ context.Context, delay time.Duration) error {
	return d.msg.NakWithDelay(delay)
}
