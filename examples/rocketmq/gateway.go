// Package rocketmq adapts Apache RocketMQ 5, through its proxy's gRPC API.
package rocketmq

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/confrun/confrun/examples/messaging"
)

const (
	service = "/apache.rocketmq.v2.MessagingService/"
	// realTopic is the one that the recipe's job makes, since a client can make none. Each of the
	// library's topics is a tag in it, with a consumer group of the same name.
	realTopic = "confrun"
)

type gateway struct {
	*grpc.ClientConn
	queue fields // the topic's one queue, as its route gives it
}

// Dial connects to the proxy's host:port.
func Dial(ctx context.Context, address string) (messaging.Gateway, error) {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(codec{})))
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 16)
	const ipv4 = 1
	endpoints := fields{}.withNumber(1, ipv4).with(2, fields{}.withText(1, host).withNumber(2, number))
	g := gateway{ClientConn: connection}
	route, err := g.call(as(ctx, "router"), "QueryRoute", fields{}.with(1, resource(realTopic)).with(2, endpoints))
	if err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	g.queue = route.at(2)
	return g, nil
}

// as names the client on whose behalf calls are made.
func as(ctx context.Context, client string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "x-mq-client-id", client, "x-mq-language", "GO")
}

func (g gateway) call(ctx context.Context, method string, request fields) (answer fields, err error) {
	if err := g.Invoke(ctx, service+method, request, &answer); err != nil {
		return nil, err
	}
	return answer, refusal(answer)
}

// Declare has nothing to make: the broker makes a consumer group when it first asks for a message.
func (gateway) Declare(context.Context, messaging.Route) error { return nil }

func (g gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	const normal = 1
	properties := fields{}.withText(1, topic).withText(3, rand.Text()).withNumber(6, normal) // its tag, id and type
	_, err := g.call(as(ctx, "producer"), "SendMessage", fields{}.with(1, fields{}.with(1, resource(realTopic)).with(3, properties).with(4, m.Encode())))
	return err
}
