package conformance

import (
	"context"
	"time"

	"github.com/confrun/confrun/examples/messaging"
)

// settle is what a test does with a message that it is given.
type settle func(*messaging.Received, context.Context) error

// arrival is a message as a test saw it.
type arrival struct {
	message messaging.Message
	at      time.Time
	settled error // what settling it returned
}

// receiver waits, until ctx ends, for the next message, and settles it.
type receiver func(ctx context.Context, how settle) (arrival, error)

// variant is a way to consume. Its stop returns once the consumer is no longer in use.
type variant func(*messaging.Consumer) (next receiver, stop func())

var variants = map[string]variant{"Blocking": blocking, "Callback": callback}

func blocking(consumer *messaging.Consumer) (receiver, func()) {
	next := func(ctx context.Context, how settle) (arrival, error) {
		received, err := consumer.Receive(ctx)
		if err != nil {
			return arrival{}, err
		}
		return how.apply(received, time.Now()), nil
	}
	return next, func() {}
}

// callback settles each message inside the handler, as an application would.
func callback(consumer *messaging.Consumer) (receiver, func()) {
	listening, cancel := context.WithCancel(context.Background())
	orders, arrivals, stopped := make(chan settle), make(chan arrival), make(chan struct{})
	var why error
	go func() {
		defer close(stopped)
		why = consumer.Listen(listening, func(received *messaging.Received) {
			at := time.Now()
			select {
			case how := <-orders:
				arrivals <- how.apply(received, at)
			case <-listening.Done():
			}
		})
	}()

	next := func(ctx context.Context, how settle) (arrival, error) {
		select {
		case orders <- how:
			return <-arrivals, nil
		case <-stopped:
			return arrival{}, why
		case <-ctx.Done():
			return arrival{}, ctx.Err()
		}
	}
	return next, func() {
		cancel()
		<-stopped
	}
}

func (how settle) apply(received *messaging.Received, at time.Time) arrival {
	ctx, cancel := context.WithTimeout(context.Background(), setUpLimit)
	defer cancel()
	return arrival{message: received.Message, at: at, settled: how(received, ctx)}
}

var (
	withAck     settle = (*messaging.Received).Ack
	withNack    settle = (*messaging.Received).Nack
	withRequeue settle = (*messaging.Received).Requeue
)

func withDelay(delay time.Duration) settle {
	return func(r *messaging.Received, ctx context.Context) error { return r.RequeueAfter(ctx, delay) }
}

func withRejection(reason messaging.Reason, description string) settle {
	return func(r *messaging.Received, ctx context.Context) error { return r.Reject(ctx, reason, description) }
}
