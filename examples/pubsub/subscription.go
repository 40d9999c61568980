package pubsub

import (
	"context"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"github.com/confrun/confrun/examples/messaging"
)

const pollPause = 20 * time.Millisecond

func (g gateway) Subscribe(_ context.Context, topic string) (messaging.Subscription, error) {
	return &subscription{client: g.subscriber, name: subscriptions + topic}, nil
}

type subscription struct {
	client    pubsubpb.SubscriberClient
	name      string
	unsettled *delivery
}

// Receive polls, and lets each request finish: a pull that was cancelled could still take a message.
func (s *subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	request := &pubsubpb.PullRequest{Subscription: s.name, MaxMessages: 1, ReturnImmediately: true} //nolint:staticcheck // see above
	for {
		answer, err := s.client.Pull(context.WithoutCancel(ctx), request)
		if err != nil {
			return nil, err
		}
		if len(answer.ReceivedMessages) > 0 {
			s.unsettled = &delivery{s, answer.ReceivedMessages[0]}
			return s.unsettled, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollPause):
		}
	}
}

func (s *subscription) Close() error {
	if s.unsettled == nil {
		return nil
	}
	return s.unsettled.Nack(context.Background())
}

type delivery struct {
	from     *subscription
	received *pubsubpb.ReceivedMessage
}

func (d *delivery) Data() []byte { return d.received.Message.Data }

func (d *delivery) Ack(ctx context.Context) error {
	d.from.unsettled = nil
	_, err := d.from.client.Acknowledge(ctx, &pubsubpb.AcknowledgeRequest{Subscription: d.from.name, AckIds: []string{d.received.AckId}})
	return err
}

// Nack sets the message's deadline to zero.
func (d *delivery) Nack(ctx context.Context) error {
	d.from.unsettled = nil
	_, err := d.from.client.ModifyAckDeadline(ctx, &pubsubpb.ModifyAckDeadlineRequest{Subscription: d.from.name, AckIds: []string{d.received.AckId}})
	return err
}
