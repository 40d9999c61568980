package kafka

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/confrun/confrun/examples/messaging"
)

// Subscribe joins the topic's group, and returns once it has been given partitions.
func (g *Gateway) Subscribe(ctx context.Context, topic string) (messaging.Subscription, error) {
	assigned := make(chan struct{})
	announce := sync.OnceFunc(func() { close(assigned) })
	options := slices.Concat(g.common, []kgo.Opt{
		kgo.ConsumerGroup(topic), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		// A partition that becomes ready during a fetch waits for that fetch to end.
		kgo.FetchMaxWait(time.Second),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
			if len(partitions[topic]) > 0 {
				announce()
			}
		}),
	})
	if g.options.ConsumerProtocol {
		options = append(options, kgo.ServerSideBalancer())
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	select {
	case <-assigned:
		return subscription{client}, nil
	case <-ctx.Done():
		client.Close()
		return nil, fmt.Errorf("group %s was given no partitions: %w", topic, ctx.Err())
	}
}

type subscription struct{ client *kgo.Client }

func (s subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	for {
		fetches := s.client.PollRecords(ctx, 1)
		if records := fetches.Records(); len(records) > 0 {
			return delivery{s.client, records[0]}, nil
		}
		// The client reports passing trouble too, such as a coordinator that is still loading.
		if err := fetches.Err(); err != nil && !kerr.IsRetriable(err) {
			return nil, err
		}
	}
}

func (s subscription) Close() error {
	s.client.Close()
	return nil
}

type delivery struct {
	client *kgo.Client
	record *kgo.Record
}

func (d delivery) Data() []byte { return d.record.Value }

func (d delivery) Ack(ctx context.Context) error { return d.client.CommitRecords(ctx, d.record) }

// Nack rewinds the partition: a consumer group has no other way to refuse a record.
func (d delivery) Nack(context.Context) error {
	d.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{
		d.record.Topic: {d.record.Partition: {Epoch: -1, Offset: d.record.Offset}},
	})
	return nil
}
