package engine

import (
	"context"
	"errors"
	"time"

	"github.com/confrun/confrun/compose/internal/wait"
)

const (
	// requestTimeout bounds each request that is no stream. It leaves room for a busy engine.
	requestTimeout = 30 * time.Second
	// pingTimeout is how long an engine that has stalled has to show that it is back.
	pingTimeout = 2 * time.Second
)

// ErrStalled is the error of a request that the engine did not answer in time.
var ErrStalled = errors.New("the Docker engine does not answer")

// bounded gives one request its deadline. After a stall it first pings the engine, so that a run waits out
// one long deadline, and not one for each request of its clean-up. Defer end with the request's error.
func (c *Client) bounded(parent context.Context) (_ context.Context, end func(*error)) {
	limit := c.requestTimeout
	if c.stalled.Load() && !c.answersPing(parent) {
		limit = 0
	}
	ctx, cancel := wait.WithAwakeTimeout(parent, limit, ErrStalled)
	return ctx, func(err *error) {
		defer cancel()
		if *err == nil {
			c.stalled.Store(false)
		} else if errors.Is(context.Cause(ctx), ErrStalled) {
			c.stalled.Store(true)
			*err = ErrStalled
		}
	}
}

func (c *Client) answersPing(ctx context.Context) bool {
	ctx, cancel := wait.WithAwakeTimeout(ctx, min(pingTimeout, c.requestTimeout), ErrStalled)
	defer cancel()
	_, err := c.api.Ping(ctx)
	return err == nil
}
