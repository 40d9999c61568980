// Package pubsub adapts Google Pub/Sub, through its gRPC API.
package pubsub

import (
	"context"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/confrun/confrun/examples/messaging"
)

const (
	topics        = "projects/confrun/topics/"
	subscriptions = "projects/confrun/subscriptions/"
)

type gateway struct {
	*grpc.ClientConn
	publisher  pubsubpb.PublisherClient
	subscriber pubsubpb.SubscriberClient
}

// Dial connects to an emulator's host:port. It has no TLS and no credentials, so it cannot reach Google.
func Dial(_ context.Context, address string) (messaging.Gateway, error) {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	return gateway{connection, pubsubpb.NewPublisherClient(connection), pubsubpb.NewSubscriberClient(connection)}, err
}

// Declare gives each topic one subscription, which keeps the order of a key's messages.
func (g gateway) Declare(ctx context.Context, route messaging.Route) error {
	for _, name := range route.Topics() {
		if _, err := g.publisher.CreateTopic(ctx, &pubsubpb.Topic{Name: topics + name}); err != nil {
			return err
		}
		if _, err := g.subscriber.CreateSubscription(ctx, &pubsubpb.Subscription{
			Name: subscriptions + name, Topic: topics + name, AckDeadlineSeconds: 120, EnableMessageOrdering: true,
		}); err != nil {
			return err
		}
	}
	return nil
}

func (g gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	_, err := g.publisher.Publish(ctx, &pubsubpb.PublishRequest{Topic: topics + topic, Messages: []*pubsubpb.PubsubMessage{{Data: m.Encode(), OrderingKey: m.Key}}})
	return err
}
