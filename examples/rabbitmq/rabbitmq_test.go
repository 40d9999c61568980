package rabbitmq_test

import (
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/rabbitmq"
)

func TestRabbitMQ(t *testing.T) {
	conformance.Run(t,
		target("Classic", rabbitmq.Options{QueueType: "classic"}),
		target("Quorum", rabbitmq.Options{QueueType: "quorum"}),
		// Fails FR-5. Only runbook/confrun.yaml runs it.
		target("Native", rabbitmq.Options{QueueType: "classic", NativeDeadLetters: true}),
	)
}

func target(configuration string, options rabbitmq.Options) conformance.Target {
	return conformance.Target{
		Configuration: configuration, AddressFrom: "RABBITMQ_URL", Dial: options.Dial,
		NativeDeadLetters: options.NativeDeadLetters,
	}
}
