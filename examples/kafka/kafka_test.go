package kafka_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/confrun/confrun/examples/conformance"
	"github.com/confrun/confrun/examples/kafka"
	"github.com/confrun/confrun/examples/messaging"
)

func TestKafka(t *testing.T) {
	consumer := target("Consumer", kafka.Options{Partitions: 1, ConsumerProtocol: true})
	consumer.Controls = map[string]conformance.Control{"GroupUsesConsumerProtocol": groupUsesConsumerProtocol}
	conformance.Run(t,
		target("Classic", kafka.Options{Partitions: 1}),
		target("PartitionKey", kafka.Options{Partitions: 3}),
		consumer,
	)
}

func target(configuration string, options kafka.Options) conformance.Target {
	return conformance.Target{Configuration: configuration, AddressFrom: "KAFKA_BROKERS", Dial: options.Dial}
}

// The client falls back to the classic protocol in silence, and every behaviour would still pass.
func groupUsesConsumerProtocol(ctx context.Context, gateway messaging.Gateway, topic string) error {
	protocol, err := gateway.(*kafka.Gateway).GroupProtocol(ctx, topic)
	if err == nil && protocol != "consumer" {
		return fmt.Errorf("the broker lists the group under the %q protocol, want \"consumer\"", protocol)
	}
	return err
}
