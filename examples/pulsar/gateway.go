// Package pulsar adapts Apache Pulsar, through its Go client.
package pulsar

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/log"

	"github.com/confrun/confrun/examples/messaging"
)

type gateway struct {
	client    pulsar.Client
	producers sync.Map // by topic
}

// Dial connects to a pulsar:// URL. Each topic has one subscription.
func Dial(_ context.Context, url string) (messaging.Gateway, error) {
	client, err := pulsar.NewClient(pulsar.ClientOptions{URL: url, OperationTimeout: time.Minute, Logger: log.DefaultNopLogger()})
	return &gateway{client: client}, err
}

// Declare makes each topic by opening its producer.
func (g *gateway) Declare(_ context.Context, route messaging.Route) error {
	for _, topic := range route.Topics() {
		producer, err := g.client.CreateProducer(pulsar.ProducerOptions{Topic: topic, DisableBatching: true})
		if err != nil {
			return err
		}
		g.producers.Store(topic, producer)
	}
	return nil
}

func (g *gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	producer, declared := g.producers.Load(topic)
	if !declared {
		return errors.New("the topic " + topic + " was never declared")
	}
	_, err := producer.(pulsar.Producer).Send(ctx, &pulsar.ProducerMessage{Key: m.Key, Payload: m.Encode()})
	return err
}

func (g *gateway) Close() error {
	g.client.Close()
	return nil
}
