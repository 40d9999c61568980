package pubsub_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/pubsub"
)

func TestPubSub(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "PUBSUB_EMULATOR_HOST", Dial: pubsub.Dial})
}
