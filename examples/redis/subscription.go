package redis

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/confrun/confrun/examples/messaging"
)

// The ids that XREADGROUP takes for this consumer's unacknowledged entries, and for new ones.
const pending, fresh = "0", ">"

func (g gateway) Subscribe(_ context.Context, topic string) (messaging.Subscription, error) {
	return subscription{client: g.client, stream: topic}, nil
}

type subscription struct {
	client *goredis.Client
	stream string
}

func (s subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	for from := pending; ; from = fresh {
		streams, err := s.client.XReadGroup(ctx, &goredis.XReadGroupArgs{
			Group: group, Consumer: "worker", Streams: []string{s.stream, from}, Count: 1,
			Block: 50 * time.Millisecond, // a blocked read does not notice that ctx has ended
		}).Result()
		if err != nil && !errors.Is(err, goredis.Nil) {
			return nil, err
		}
		if len(streams) > 0 && len(streams[0].Messages) > 0 {
			return delivery{s, streams[0].Messages[0]}, nil
		}
	}
}

// Close has nothing to end: an unsettled entry stays pending for the next subscription.
func (subscription) Close() error { return nil }

type delivery struct {
	from  subscription
	entry goredis.XMessage
}

func (d delivery) Data() []byte {
	data, _ := d.entry.Values[field].(string)
	return []byte(data)
}

func (d delivery) Ack(ctx context.Context) error {
	return d.from.client.XAck(ctx, d.from.stream, group, d.entry.ID).Err()
}

// Nack leaves the entry pending, which is where Receive looks first.
func (delivery) Nack(context.Context) error { return nil }
