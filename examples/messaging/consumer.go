package messaging

import (
	"context"
	"fmt"
)

// Consumer takes a channel's messages one at a time, through either Receive or Listen.
type Consumer struct {
	channel      *Channel
	subscription Subscription
}

// Receive blocks until there is a message or ctx ends.
func (c *Consumer) Receive(ctx context.Context) (*Received, error) {
	delivery, err := c.subscription.Receive(ctx)
	if err != nil {
		return nil, err
	}
	return c.decode(delivery)
}

// Listen calls handle with each message until ctx ends or something fails, and returns why it stopped.
func (c *Consumer) Listen(ctx context.Context, handle func(*Received)) error {
	if pusher, ok := c.subscription.(Pusher); ok {
		return c.listenTo(ctx, pusher, handle)
	}
	for ctx.Err() == nil {
		received, err := c.Receive(ctx)
		if err != nil {
			return err
		}
		handle(received)
	}
	return ctx.Err()
}

// Close gives an unsettled message back to the broker.
func (c *Consumer) Close() error { return c.subscription.Close() }

func (c *Consumer) listenTo(ctx context.Context, pusher Pusher, handle func(*Received)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stop(pusher.Push(ctx, func(delivery Delivery) {
		received, err := c.decode(delivery)
		if err != nil {
			stop(err)
			return
		}
		handle(received)
	}))
	return context.Cause(ctx)
}

func (c *Consumer) decode(delivery Delivery) (*Received, error) {
	m, err := Decode(delivery.Data())
	if err != nil {
		return nil, fmt.Errorf("a message on %s is unreadable: %w", c.channel.Route.Topic, err)
	}
	return &Received{Message: m, channel: c.channel, delivery: delivery}, nil
}
