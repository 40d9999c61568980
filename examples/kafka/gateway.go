// Package kafka adapts Apache Kafka, through franz-go.
package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/confrun/confrun/examples/messaging"
)

// Options choose between Kafka's ways to work.
type Options struct {
	// Partitions is how many each topic has. A message's key picks one.
	Partitions int32
	// ConsumerProtocol joins groups as KIP-848 describes, and not by the classic protocol.
	ConsumerProtocol bool
}

// Gateway talks to one Kafka cluster. Each topic is consumed by a group of the same name.
type Gateway struct {
	options Options
	common  []kgo.Opt
	client  *kgo.Client
}

// Dial connects to brokers, a list of host:port with commas between.
func (o Options) Dial(ctx context.Context, brokers string) (messaging.Gateway, error) {
	common := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(brokers, ",")...),
		kgo.DisableClientMetrics(),
		// A new topic has no leader for a moment, and the defaults would ask again after seconds.
		kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return time.Duration(min(tries, 10)) * 100 * time.Millisecond }),
	}
	client, err := kgo.NewClient(slices.Concat(common, []kgo.Opt{
		kgo.ProducerLinger(0), kgo.DisableIdempotentWrite(), kgo.UnknownTopicRetries(-1),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	})...)
	if err != nil {
		return nil, err
	}
	if err := client.Ping(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return &Gateway{options: o, common: common, client: client}, nil
}

// Declare creates the route's topics.
func (g *Gateway) Declare(ctx context.Context, route messaging.Route) error {
	request := kmsg.NewPtrCreateTopicsRequest()
	for _, name := range route.Topics() {
		topic := kmsg.NewCreateTopicsRequestTopic()
		topic.Topic, topic.NumPartitions, topic.ReplicationFactor = name, g.options.Partitions, -1
		request.Topics = append(request.Topics, topic)
	}
	response, err := request.RequestWith(ctx, g.client)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return fmt.Errorf("topic %s: %w", topic.Topic, err)
		}
	}
	return nil
}

// Publish writes the message to the partition that its key picks.
func (g *Gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	return g.client.ProduceSync(ctx, &kgo.Record{Topic: topic, Key: []byte(m.Key), Value: m.Encode()}).FirstErr()
}

// GroupProtocol asks the broker which protocol the topic's group uses: "classic" or "consumer".
func (g *Gateway) GroupProtocol(ctx context.Context, topic string) (string, error) {
	response, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, g.client)
	if err != nil {
		return "", err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return "", err
	}
	for _, group := range response.Groups {
		if group.Group == topic {
			return strings.ToLower(group.GroupType), nil
		}
	}
	return "", fmt.Errorf("the broker lists no group %s", topic)
}

// Close disconnects.
func (g *Gateway) Close() error {
	g.client.Close()
	return nil
}
