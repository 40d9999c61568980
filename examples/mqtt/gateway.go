// Package mqtt adapts MQTT 3.1.1 at QoS 1, through Eclipse Paho.
package mqtt

import (
	"context"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/confrun/confrun/examples/messaging"
)

const (
	atLeastOnce   = 1
	quiesceMillis = 5000 // the longest that a disconnect may take
)

type gateway struct {
	url    string
	client paho.Client
}

// Dial connects to a tcp:// URL.
func Dial(ctx context.Context, url string) (messaging.Gateway, error) {
	client := paho.NewClient(paho.NewClientOptions().AddBroker(url))
	if err := wait(ctx, client.Connect()); err != nil {
		return nil, err
	}
	return gateway{url: url, client: client}, nil
}

// Declare has nothing to create. A topic keeps messages from its first subscription on.
func (gateway) Declare(context.Context, messaging.Route) error { return nil }

func (g gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	return g.publish(ctx, topic, m.Encode())
}

func (g gateway) publish(ctx context.Context, topic string, data []byte) error {
	return wait(ctx, g.client.Publish(topic, atLeastOnce, false, data))
}

func (g gateway) Close() error {
	g.client.Disconnect(quiesceMillis)
	return nil
}

func wait(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-ctx.Done():
		return ctx.Err()
	}
}
