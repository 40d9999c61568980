package mqtt

import (
	"context"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/confrun/confrun/examples/messaging"
)

// inboxSize is above the 20 unacknowledged messages that brokers allow a client by default, so
// Paho's handler never blocks.
const inboxSize = 64

// Subscribe resumes the persistent session that is named after the topic.
func (g gateway) Subscribe(ctx context.Context, topic string) (messaging.Subscription, error) {
	s := subscription{gateway: g, topic: topic, inbox: make(chan paho.Message, inboxSize)}
	s.session = paho.NewClient(paho.NewClientOptions().AddBroker(g.url).
		SetClientID(topic).SetCleanSession(false).SetAutoAckDisabled(true).
		SetDefaultPublishHandler(func(_ paho.Client, msg paho.Message) { s.inbox <- msg }))
	if err := wait(ctx, s.session.Connect()); err != nil {
		return nil, err
	}
	if err := wait(ctx, s.session.Subscribe(topic, atLeastOnce, nil)); err != nil {
		s.session.Disconnect(quiesceMillis)
		return nil, err
	}
	return s, nil
}

type subscription struct {
	gateway gateway
	topic   string
	session paho.Client
	inbox   chan paho.Message
}

func (s subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	select {
	case msg := <-s.inbox:
		return delivery{s.gateway, msg}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s subscription) Close() error {
	defer s.session.Disconnect(quiesceMillis)
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	// Nothing answers an acknowledgement. A round trip shows that the broker has read them all.
	return wait(ctx, s.session.Subscribe(s.topic, atLeastOnce, nil))
}

type delivery struct {
	gateway gateway
	msg     paho.Message
}

func (d delivery) Data() []byte { return d.msg.Payload() }

func (d delivery) Ack(context.Context) error {
	d.msg.Ack()
	return nil
}

// Nack publishes the message again: MQTT has no negative acknowledgement.
func (d delivery) Nack(ctx context.Context) error {
	if err := d.gateway.publish(ctx, d.msg.Topic(), d.msg.Payload()); err != nil {
		return err
	}
	return d.Ack(ctx)
}
