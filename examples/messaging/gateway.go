package messaging

import (
	"context"
	"time"
)

// Route names a topic and where its rejected messages go. An empty name means "no such channel".
type Route struct {
	Topic      string
	DeadLetter string
	Invalid    string
}

// Topics lists the route's channels.
func (r Route) Topics() []string {
	topics := []string{r.Topic}
	for _, topic := range []string{r.DeadLetter, r.Invalid} {
		if topic != "" {
			topics = append(topics, topic)
		}
	}
	return topics
}

// Gateway is what an adapter supplies for one broker.
type Gateway interface {
	// Declare creates the route's topics.
	Declare(ctx context.Context, route Route) error
	// Publish returns once the broker has the message.
	Publish(ctx context.Context, topic string, m Message) error
	// Subscribe goes on from where the topic's last subscription stopped.
	Subscribe(ctx context.Context, topic string) (Subscription, error)
	Close() error
}

// Subscription hands out one topic's messages. Each must be settled before the next is asked for.
type Subscription interface {
	// Receive blocks until there is a message or ctx ends.
	Receive(ctx context.Context) (Delivery, error)
	// Close gives an unsettled message back to the broker.
	Close() error
}

// Pusher is a Subscription whose broker can push messages. Others are polled.
type Pusher interface {
	// Push calls handle with each message until ctx ends.
	Push(ctx context.Context, handle func(Delivery)) error
}

// Delivery is one message on loan from the broker.
type Delivery interface {
	Data() []byte
	// Ack removes the message for good.
	Ack(ctx context.Context) error
	// Nack has it delivered again.
	Nack(ctx context.Context) error
}

// Postponer is a Delivery that the broker itself can hold back. Others go through the Scheduler.
type Postponer interface {
	Postpone(ctx context.Context, delay time.Duration) error
}

// DeadLetterer is a Delivery that the broker itself dead-letters, whatever the reason.
type DeadLetterer interface {
	DeadLetter(ctx context.Context) error
}
