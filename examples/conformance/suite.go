// Package conformance holds the behaviours that every gateway must show, written once.
//
// Tests are named <configuration>/<variant>/<behaviour>. They all run in parallel, each on topics
// of its own, so any number of runs may share a broker. An error that starts with "harness: " came
// before the behaviour was exercised, and says nothing about it.
package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/confrun/confrun/examples/messaging"
)

// Target is one configuration of one transport.
type Target struct {
	Configuration string
	// AddressFrom names the environment variable that holds the broker's address.
	AddressFrom string
	Dial        func(ctx context.Context, address string) (messaging.Gateway, error)
	// NativeDeadLetters holds dead letters to their routing alone: the broker writes them.
	NativeDeadLetters bool
	// Controls are checks of the configuration itself, made while the topic is being consumed.
	Controls map[string]Control
	// GiveUpAfter replaces the default wait for a message. GIVE_UP_AFTER wins over it.
	GiveUpAfter time.Duration
}

// Control reports an error when a configuration is not what it claims to be.
type Control func(ctx context.Context, gateway messaging.Gateway, topic string) error

var tests = map[string]func(*testing.T, setting){
	"Requeue":              requeue,
	"RequeueWithZeroDelay": requeueWithZeroDelay,
	"Nack":                 nack,

	"DeadLetterReadable":  deadLetterReadable,
	"RejectDeliveryError": rejectDeliveryError,
	"RejectUnacceptable":  rejectUnacceptable,
	"RejectFallsBack":     rejectFallsBack,
	"RejectWithoutReason": rejectWithoutReason,
	"RejectAddsMetadata":  rejectAddsMetadata,

	"SchedulerWired":   schedulerWired,
	"RequeueWithDelay": requeueWithDelay,
	"SendWithDelay":    sendWithDelay,

	"RejectWithoutChannels": rejectWithoutChannels,
}

// setting is a target in one variant.
type setting struct {
	Target
	variant variant
}

// Run runs every behaviour and control for each target, in each variant.
func Run(t *testing.T, targets ...Target) {
	for _, target := range targets {
		parallel(t, target.Configuration, func(t *testing.T) {
			for name, variant := range variants {
				parallel(t, name, func(t *testing.T) { setting{target, variant}.run(t) })
			}
		})
	}
}

func (s setting) run(t *testing.T) {
	for name, test := range tests {
		parallel(t, name, func(t *testing.T) { test(t, s) })
	}
	for name, control := range s.Controls {
		parallel(t, name, func(t *testing.T) {
			f := s.open(t, noChannels)
			f.warmUp()
			if err := control(f.ctx, f.channel.Gateway, f.channel.Route.Topic); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}
