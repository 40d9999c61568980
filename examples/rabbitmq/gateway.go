// Package rabbitmq adapts RabbitMQ, through amqp091-go.
package rabbitmq

import (
	"context"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/confrun/confrun/examples/messaging"
)

// Options choose between RabbitMQ's ways to work.
type Options struct {
	// QueueType is "classic" or "quorum".
	QueueType string
	// NativeDeadLetters leaves rejected messages to the broker. A queue has one dead-letter
	// route, so nothing then reaches the invalid channel.
	NativeDeadLetters bool
}

type gateway struct {
	options    Options
	connection *amqp.Connection
	channel    *amqp.Channel
}

// Dial connects to an amqp:// URL. Each topic is a queue on the default exchange.
func (o Options) Dial(_ context.Context, url string) (messaging.Gateway, error) {
	connection, err := amqp.Dial(url)
	if err != nil {
		return nil, err
	}
	channel, err := connection.Channel()
	if err == nil {
		err = channel.Confirm(false)
	}
	if err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	return &gateway{options: o, connection: connection, channel: channel}, nil
}

func (g *gateway) Declare(_ context.Context, route messaging.Route) error {
	for _, queue := range route.Topics() {
		arguments := amqp.Table{"x-queue-type": g.options.QueueType}
		if g.options.NativeDeadLetters && queue == route.Topic && route.DeadLetter != "" {
			arguments["x-dead-letter-exchange"] = ""
			arguments["x-dead-letter-routing-key"] = route.DeadLetter
		}
		if _, err := g.channel.QueueDeclare(queue, true, false, false, false, arguments); err != nil {
			return err
		}
	}
	return nil
}

func (g *gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	publishing := amqp.Publishing{DeliveryMode: amqp.Persistent, ContentType: "application/json", Body: m.Encode()}
	confirmation, err := g.channel.PublishWithDeferredConfirmWithContext(ctx, "", topic, false, false, publishing)
	if err != nil {
		return err
	}
	accepted, err := confirmation.WaitContext(ctx)
	if err == nil && !accepted {
		return fmt.Errorf("the broker refused a message for %s", topic)
	}
	return err
}

func (g *gateway) Close() error { return g.connection.Close() }
