package pulsar

import (
	"context"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/confrun/confrun/examples/messaging"
)

func (g *gateway) Subscribe(_ context.Context, topic string) (messaging.Subscription, error) {
	consumer, err := g.client.Subscribe(pulsar.ConsumerOptions{
		Topic: topic, SubscriptionName: "workers", SubscriptionInitialPosition: pulsar.SubscriptionPositionEarliest,
		Type:                pulsar.Shared, // or a nack would bring back every unsettled message
		NackRedeliveryDelay: 50 * time.Millisecond, AckWithResponse: true,
	})
	return subscription{consumer}, err
}

type subscription struct{ consumer pulsar.Consumer }

func (s subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	message, err := s.consumer.Receive(ctx)
	return delivery{s.consumer, message}, err
}

func (s subscription) Close() error {
	s.consumer.Close()
	return nil
}

type delivery struct {
	consumer pulsar.Consumer
	message  pulsar.Message
}

func (d delivery) Data() []byte { return d.message.Payload() }

func (d delivery) Ack(context.Context) error { return d.consumer.Ack(d.message) }

func (d delivery) Nack(context.Context) error {
	d.consumer.Nack(d.message)
	return nil
}
