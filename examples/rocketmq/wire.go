package rocketmq

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// fields is a message of the proxy's API, apache.rocketmq.v2, as it travels. The adapter needs so few that it
// spells them by their field numbers.
type fields []byte

func (f fields) with(field protowire.Number, content []byte) fields {
	return protowire.AppendBytes(protowire.AppendTag(f[:len(f):len(f)], field, protowire.BytesType), content)
}

func (f fields) withText(field protowire.Number, text string) fields {
	return f.with(field, []byte(text))
}

func (f fields) withNumber(field protowire.Number, value uint64) fields {
	return protowire.AppendVarint(protowire.AppendTag(f[:len(f):len(f)], field, protowire.VarintType), value)
}

// at follows a path of fields, and gives nil where one is absent. A number comes as its varint.
func (f fields) at(path ...protowire.Number) fields {
	for len(path) > 0 {
		field, kind, tag := protowire.ConsumeTag(f)
		if tag < 0 {
			return nil
		}
		size := protowire.ConsumeFieldValue(field, kind, f[tag:])
		switch {
		case size < 0:
			return nil
		case field != path[0]:
			f = f[tag+size:]
		case kind == protowire.BytesType:
			f, _ = protowire.ConsumeBytes(f[tag:])
			path = path[1:]
		default:
			return f[tag : tag+size]
		}
	}
	return f
}

func resource(name string) fields { return fields{}.withText(2, name) }

func duration(d time.Duration) fields {
	return fields{}.withNumber(1, uint64(d/time.Second)).withNumber(2, uint64(d%time.Second))
}

// refusal reads the Status with which each answer starts.
func refusal(answer fields) error {
	const ok, noMessage = 20000, 40401
	if code, _ := protowire.ConsumeVarint(answer.at(1, 1)); code != ok && code != noMessage {
		return fmt.Errorf("the proxy says %d: %s", code, answer.at(1, 2))
	}
	return nil
}

// codec passes fields through gRPC as they are.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(message any) ([]byte, error) { return message.(fields), nil }

func (codec) Unmarshal(data []byte, message any) error {
	*message.(*fields) = append(fields{}, data...)
	return nil
}
