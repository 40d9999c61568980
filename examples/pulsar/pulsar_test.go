package pulsar_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/pulsar"
)

func TestPulsar(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "PULSAR_URL", Dial: pulsar.Dial})
}
