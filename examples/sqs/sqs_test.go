package sqs_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/sqs"
)

func TestSQS(t *testing.T) {
	conformance.Run(t, conformance.Target{Configuration: "default", AddressFrom: "AWS_ENDPOINT_URL", Dial: sqs.Dial})
}
