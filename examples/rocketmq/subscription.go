package rocketmq

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"

	"github.com/confrun/confrun/examples/messaging"
)

const (
	loan = 2 * time.Minute
	// longPoll is the least that the proxy allows.
	longPoll = 5 * time.Second
)

// subscription is a simple consumer. The proxy knows it for as long as its telemetry stream is open.
type subscription struct {
	gateway
	client, group string
	filter        fields
	hangUp        context.CancelFunc
	unsettled     *delivery
}

func (g gateway) Subscribe(ctx context.Context, topic string) (messaging.Subscription, error) {
	const byTag, simpleConsumer = 1, 3
	s := &subscription{gateway: g, client: rand.Text(), group: topic, filter: fields{}.withNumber(1, byTag).withText(2, topic)}
	wants := fields{}.with(1, resource(s.group)).with(2, fields{}.with(1, resource(realTopic)).with(2, s.filter)).with(5, duration(longPoll))
	settings := fields{}.withNumber(1, simpleConsumer).with(4, duration(3*time.Second)).with(6, wants)

	ctx, s.hangUp = context.WithCancel(as(ctx, s.client))
	telemetry, err := g.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, service+"Telemetry")
	var answer fields
	if err == nil {
		err = cmp.Or(telemetry.SendMsg(fields{}.with(2, settings)), telemetry.RecvMsg(&answer), refusal(answer))
	}
	if err != nil {
		s.hangUp()
	}
	return s, err
}

func (s *subscription) Receive(ctx context.Context) (messaging.Delivery, error) {
	for {
		message, err := s.poll(ctx)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if message != nil {
			s.unsettled = &delivery{s, message}
			return s.unsettled, nil
		}
	}
}

// poll gives nil if no message came.
func (s *subscription) poll(ctx context.Context) (message fields, err error) {
	// The proxy refuses a call whose deadline is nearer than its poll, so it is told only of a cancel.
	polling, cancel := context.WithTimeout(as(context.Background(), s.client), loan)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	stream, err := s.NewStream(polling, &grpc.StreamDesc{ServerStreams: true}, service+"ReceiveMessage")
	if err != nil {
		return nil, err
	}
	request := fields{}.with(1, resource(s.group)).with(2, s.queue).with(3, s.filter).withNumber(4, 1).with(5, duration(loan)).with(7, duration(longPoll))
	for err = stream.SendMsg(request); err == nil; {
		var answer fields
		switch err = stream.RecvMsg(&answer); {
		case answer.at(1) != nil:
			err = refusal(answer)
		case answer.at(2) != nil:
			message = answer.at(2)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return message, err
}

func (s *subscription) Close() error {
	defer s.hangUp()
	if s.unsettled == nil {
		return nil
	}
	return s.unsettled.Nack(context.Background())
}

type delivery struct {
	from    *subscription
	message fields
}

func (d *delivery) Data() []byte { return d.message.at(4) }

func (d *delivery) id() fields { return d.message.at(3, 3) }

func (d *delivery) receipt() fields { return d.message.at(3, 12) }

func (d *delivery) Ack(ctx context.Context) error {
	return d.settle(ctx, "AckMessage", fields{}.with(3, fields{}.with(1, d.id()).with(2, d.receipt())))
}

// Nack ends the loan at once. The broker brings the message back within a few seconds.
func (d *delivery) Nack(ctx context.Context) error {
	return d.settle(ctx, "ChangeInvisibleDuration", fields{}.with(3, d.receipt()).with(4, duration(10*time.Millisecond)).with(5, d.id()))
}

func (d *delivery) settle(ctx context.Context, method string, request fields) error {
	d.from.unsettled = nil
	_, err := d.from.call(as(ctx, d.from.client), method, request.with(1, resource(d.from.group)).with(2, resource(realTopic)))
	return err
}
