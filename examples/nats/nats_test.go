package nats_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/nats"
)

func TestNATS(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "NATS_URL", Dial: nats.Options{}.Dial})
}
