// Package redis adapts Redis Streams, through go-redis.
package redis

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/confrun/confrun/examples/messaging"
)

const (
	group = "workers"
	field = "message"
)

type gateway struct{ client *goredis.Client }

// Dial connects to host:port. Each topic is a stream with one consumer group.
func Dial(ctx context.Context, address string) (messaging.Gateway, error) {
	client := goredis.NewClient(&goredis.Options{Addr: address, Protocol: 2, ReadTimeout: 30 * time.Second})
	if err := client.Ping(ctx).Err(); err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return gateway{client}, nil
}

func (g gateway) Declare(ctx context.Context, route messaging.Route) error {
	for _, topic := range route.Topics() {
		if err := g.client.XGroupCreateMkStream(ctx, topic, group, "0").Err(); err != nil {
			return err
		}
	}
	return nil
}

func (g gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	return g.client.XAdd(ctx, &goredis.XAddArgs{Stream: topic, Values: []any{field, m.Encode()}}).Err()
}

func (g gateway) Close() error { return g.client.Close() }
