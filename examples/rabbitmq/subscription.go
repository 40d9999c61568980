package rabbitmq

import (
	"context"
	"errors"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/confrun/confrun/examples/messaging"
)

const pollEvery = 25 * time.Millisecond

func (g *gateway) Subscribe(_ context.Context, topic string) (messaging.Subscription, error) {
	channel, err := g.connection.Channel()
	if err != nil {
		return nil, err
	}
	return subscription{options: g.options, channel: channel, queue: topic}, nil
}

type subscription struct {
	options Options
	channel *amqp.Channel
	queue   string
}

func (s subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	for {
		d, found, err := s.channel.Get(s.queue, false)
		if err != nil {
			return nil, err
		}
		if found {
			return s.wrap(d), nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

func (s subscription) Push(ctx context.Context, handle func(messaging.Delivery)) error {
	if err := s.channel.Qos(1, 0, false); err != nil {
		return err
	}
	deliveries, err := s.channel.Consume(s.queue, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case d, open := <-deliveries:
			if !open {
				return errors.New("the broker ended the subscription")
			}
			handle(s.wrap(d))
		}
	}
}

func (s subscription) Close() error { return s.channel.Close() }

func (s subscription) wrap(d amqp.Delivery) messaging.Delivery {
	if s.options.NativeDeadLetters {
		return nativeDelivery{delivery{d}}
	}
	return delivery{d}
}

type delivery struct{ amqp amqp.Delivery }

func (d delivery) Data() []byte { return d.amqp.Body }

func (d delivery) Ack(context.Context) error { return d.amqp.Ack(false) }

func (d delivery) Nack(context.Context) error { return d.amqp.Nack(false, true) }

type nativeDelivery struct{ delivery }

func (d nativeDelivery) DeadLetter(context.Context) error { return d.amqp.Reject(false) }
