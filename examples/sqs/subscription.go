package sqs

import (
	"context"
	"math"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/confrun/confrun/examples/messaging"
)

const pollPause = 100 * time.Millisecond

func (g *gateway) Subscribe(_ context.Context, topic string) (messaging.Subscription, error) {
	from, err := g.channel(topic)
	return &subscription{client: g.queues, url: from.queueURL}, err
}

type subscription struct {
	client    *sqs.Client
	url       *string
	unsettled *delivery
}

// Receive polls, and lets each request finish: a long poll that was cancelled could still take a message.
func (s *subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	for {
		answer, err := s.client.ReceiveMessage(context.WithoutCancel(ctx), &sqs.ReceiveMessageInput{QueueUrl: s.url, MaxNumberOfMessages: 1})
		if err != nil {
			return nil, err
		}
		if len(answer.Messages) > 0 {
			s.unsettled = &delivery{s, answer.Messages[0]}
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
	from    *subscription
	message types.Message
}

func (d *delivery) Data() []byte { return []byte(*d.message.Body) }

func (d *delivery) Ack(ctx context.Context) error {
	d.from.unsettled = nil
	_, err := d.from.client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: d.from.url, ReceiptHandle: d.message.ReceiptHandle})
	return err
}

func (d *delivery) Nack(ctx context.Context) error { return d.Postpone(ctx, 0) }

// Postpone hides the message for whole seconds, which is as fine as SQS counts.
func (d *delivery) Postpone(ctx context.Context, delay time.Duration) error {
	d.from.unsettled = nil
	_, err := d.from.client.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: d.from.url, ReceiptHandle: d.message.ReceiptHandle, VisibilityTimeout: int32(math.Ceil(delay.Seconds())),
	})
	return err
}
