package probe

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protobuf message as it travels. The probes need so few that they spell them by their field numbers.
type message []byte

func (m message) with(field protowire.Number, content []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), content)
}

func (m message) withNumber(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// all gives each value of a field. A number comes as its varint.
func (m message) all(field protowire.Number) (values []message) {
	for {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return values
		}
		if number == field {
			value := m[protowire.SizeTag(number):size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		m = m[size:]
	}
}

// at follows a path of fields, and gives nil where one is absent.
func (m message) at(path ...protowire.Number) message {
	for _, field := range path {
		m = append(m.all(field), nil)[0]
	}
	return m
}

func (m message) number() uint64 {
	value, _ := protowire.ConsumeVarint(m)
	return value
}

// grpcCall makes one unary call.
func grpcCall(ctx context.Context, conn net.Conn, target Target, method string, request message) (message, error) {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	response, body, err := fetch(ctx, over(conn, &protocols), http.MethodPost, "http://"+target.Address+method, "\x00"+longString(string(request)), //nolint:bodyclose // fetch has
		map[string]string{"Content-Type": "application/grpc", "Te": "trailers", "X-Mq-Client-Id": "confrun"})
	if err != nil {
		return nil, err
	}
	said := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
	const frameHead = 5
	if said("Grpc-Status") != "0" || len(body) < frameHead {
		return nil, fmt.Errorf("%s gave the gRPC status %q: %.200s", method, said("Grpc-Status"), said("Grpc-Message"))
	}
	return body[frameHead:], nil
}
