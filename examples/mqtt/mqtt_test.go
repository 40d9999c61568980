package mqtt_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/mqtt"
)

func TestMQTT(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "MQTT_URL", Dial: mqtt.Dial})
}
