package wait

import (
	"context"
	"time"
)

const awakeTick = 100 * time.Millisecond

// Awake is For, but counts only the time in which this program ran. Time that it spent stopped, asleep or
// starved says nothing of how long another program took.
func Awake(ctx context.Context, length time.Duration) bool {
	for ; length > 0; length -= awakeTick {
		if !For(ctx, min(length, awakeTick)) {
			return false
		}
	}
	return ctx.Err() == nil
}

// WithAwakeTimeout gives a context that ends with a cause once this program has been awake for so long.
func WithAwakeTimeout(ctx context.Context, length time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if Awake(ctx, length) {
			cancel(cause)
		}
	}()
	return ctx, func() { cancel(nil) }
}
