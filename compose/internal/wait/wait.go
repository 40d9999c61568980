// Package wait holds the ways in which stacks wait.
package wait

import (
	"context"
	"time"

	"github.com/sourcegraph/conc/iter"
)

// For sleeps, and reports false if ctx ended first.
func For(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return ctx.Err() == nil
	}
}

// All calls do for all the items at once, and joins the errors.
func All[T any](items []T, do func(T) error) error {
	_, err := iter.Mapper[T, struct{}]{MaxGoroutines: 16}.MapErr(items, func(item *T) (struct{}, error) { return struct{}{}, do(*item) })
	return err
}

// Backoff gives the time until the next poll. It is a hundredth of the time waited so far, so that is all
// that polling adds to the wait.
func Backoff(began time.Time) time.Duration {
	return min(max(4*time.Millisecond, time.Since(began)/100), 250*time.Millisecond)
}
