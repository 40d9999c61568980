package messaging

import (
	"context"
	"time"
)

// Received is a message that waits to be settled, by exactly one of its methods.
type Received struct {
	Message Message

	channel  *Channel
	delivery Delivery
}

// Ack says that the message was handled.
func (r *Received) Ack(ctx context.Context) error { return r.delivery.Ack(ctx) }

// Nack hands the message back to the broker, to be delivered again.
func (r *Received) Nack(ctx context.Context) error { return r.delivery.Nack(ctx) }

// Requeue puts the message at the back of its topic.
func (r *Received) Requeue(ctx context.Context) error {
	if err := r.channel.Send(ctx, r.Message); err != nil {
		return err
	}
	return r.Ack(ctx)
}

// RequeueAfter has the message delivered again once the delay is over. Zero means at once.
func (r *Received) RequeueAfter(ctx context.Context, delay time.Duration) error {
	if postponer, ok := r.delivery.(Postponer); ok {
		return postponer.Postpone(ctx, delay)
	}
	if err := r.channel.SendAfter(ctx, r.Message, delay); err != nil {
		return err
	}
	return r.Ack(ctx)
}
