package messaging

import (
	"context"
	"maps"
	"time"
)

// Reason says why a message was rejected.
type Reason string

// The reasons for a rejection.
const (
	NoReason      Reason = ""
	DeliveryError Reason = "delivery-error" // handling it failed
	Unacceptable  Reason = "unacceptable"   // it can never be handled
)

// The headers that a rejected message gains.
const (
	HeaderOriginalTopic = "original-topic"
	HeaderOriginalType  = "original-type"
	HeaderReason        = "rejection-reason"
	HeaderDescription   = "rejection-description"
	HeaderRejectedAt    = "rejected-at" // RFC 3339
)

// Reject moves the message to the channel that the reason calls for, or drops it if there is none.
func (r *Received) Reject(ctx context.Context, reason Reason, description string) error {
	if native, ok := r.delivery.(DeadLetterer); ok {
		return native.DeadLetter(ctx)
	}
	destination := r.channel.Route.destination(reason)
	if destination == "" {
		return r.Ack(ctx)
	}
	if err := r.channel.Gateway.Publish(ctx, destination, r.stamped(reason, description)); err != nil {
		return err
	}
	return r.Ack(ctx)
}

func (r Route) destination(reason Reason) string {
	if reason == Unacceptable && r.Invalid != "" {
		return r.Invalid
	}
	return r.DeadLetter
}

func (r *Received) stamped(reason Reason, description string) Message {
	m := r.Message
	m.Headers = map[string]string{}
	maps.Copy(m.Headers, r.Message.Headers)
	m.Headers[HeaderOriginalTopic] = r.channel.Route.Topic
	m.Headers[HeaderOriginalType] = m.Type
	m.Headers[HeaderReason] = string(reason)
	m.Headers[HeaderDescription] = description
	m.Headers[HeaderRejectedAt] = time.Now().UTC().Format(time.RFC3339Nano)
	return m
}
