package rocketmq_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/rocketmq"
)

func TestRocketMQ(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "ROCKETMQ_ENDPOINT", Dial: rocketmq.Dial})
}
