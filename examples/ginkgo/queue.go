// Package queue keeps messages in a sorted set on Redis, where a score is the time at which a message is due.
package queue

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// Queue is one queue, with one consumer.
type Queue struct {
	Client *redis.Client
	Key    string
}

// Send adds a message, or puts back one that was taken.
func (q Queue) Send(ctx context.Context, body string, delay time.Duration) error {
	return q.Client.ZAdd(ctx, q.Key, redis.Z{Score: float64(time.Now().Add(delay).UnixMicro()), Member: body}).Err()
}

// Poll takes a message that is due. It gives redis.Nil if there is none.
func (q Queue) Poll(ctx context.Context) (string, error) {
	now := strconv.FormatInt(time.Now().UnixMicro(), 10)
	due, err := q.Client.ZRangeArgs(ctx, redis.ZRangeArgs{Key: q.Key, Start: 0, Stop: now, ByScore: true, Count: 1}).Result()
	switch {
	case err != nil:
		return "", err
	case len(due) == 0:
		return "", redis.Nil
	}
	return due[0], q.Client.ZRem(ctx, q.Key, due[0]).Err()
}
