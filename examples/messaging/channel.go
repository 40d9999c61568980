package messaging

import (
	"context"
	"errors"
	"time"
)

// Channel sends to and consumes from one route.
type Channel struct {
	Gateway   Gateway
	Route     Route
	Scheduler Scheduler // needed only for delays
}

// Send publishes the message now.
func (c *Channel) Send(ctx context.Context, m Message) error {
	return c.Gateway.Publish(ctx, c.Route.Topic, m)
}

// SendAfter publishes the message once the delay is over.
func (c *Channel) SendAfter(ctx context.Context, m Message, delay time.Duration) error {
	if delay <= 0 {
		return c.Send(ctx, m)
	}
	if c.Scheduler == nil {
		return errors.New("a delay needs a scheduler, and the channel has none")
	}
	c.Scheduler.Schedule(delay, func(ctx context.Context) error { return c.Send(ctx, m) })
	return nil
}

// Consume subscribes to the channel's topic.
func (c *Channel) Consume(ctx context.Context) (*Consumer, error) {
	subscription, err := c.Gateway.Subscribe(ctx, c.Route.Topic)
	if err != nil {
		return nil, err
	}
	return &Consumer{channel: c, subscription: subscription}, nil
}
