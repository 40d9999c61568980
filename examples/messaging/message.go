// Package messaging is the library under test: one way to send, requeue and reject, over any broker.
package messaging

import "encoding/json"

// Message is what travels. Every adapter puts it on the wire as JSON.
type Message struct {
	ID      string            `json:"id"`
	Type    string            `json:"type"`
	Key     string            `json:"key"` // messages with one key keep their order
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Encode gives the message's wire form.
func (m Message) Encode() []byte {
	data, _ := json.Marshal(m) // strings always marshal
	return data
}

// Decode reads a message's wire form.
func Decode(data []byte) (Message, error) {
	var m Message
	err := json.Unmarshal(data, &m)
	return m, err
}
