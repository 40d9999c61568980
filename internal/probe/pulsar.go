package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/url"

	"google.golang.org/protobuf/encoding/protowire"
)

// Pulsar's commands. Each travels in the field that has its number.
const (
	pulsarConnect        = 2
	pulsarProducer       = 5
	pulsarError          = 14
	pulsarPing           = 18
	pulsarLookup         = 23
	pulsarLookupResponse = 24
)

// Pulsar's errors.
const (
	pulsarUnauthenticated = 3
	pulsarUnauthorised    = 4
	pulsarNoTopic         = 11
	pulsarNotAllowed      = 22
)

// pulsar looks a topic up and opens a producer on it. A standalone listens long before it has made the default
// namespace, and only a producer shows that its storage works. No message is sent.
func pulsar(ctx context.Context, conn net.Conn, target Target) error {
	const protocolVersion, redirect, failed = 19, 0, 2
	topic := []byte(cmp.Or(target.Topic, "persistent://public/default/confrun-probe"))
	answer, err := pulsarCall(conn, pulsarConnect, message{}.with(1, []byte("confrun")).withNumber(4, protocolVersion))
	if err != nil || answer.at(pulsarError) != nil {
		return cmp.Or(err, pulsarRefusal(answer.at(pulsarError, 2), answer.at(pulsarError, 3), target))
	}
	if answer, err = pulsarCall(conn, pulsarLookup, message{}.with(1, topic).withNumber(2, 1)); err != nil {
		return err
	}
	found := answer.at(pulsarLookupResponse)
	if found == nil || found.at(3).number() == failed {
		return pulsarRefusal(found.at(6), found.at(7), target)
	}
	owner, throughHere := found.at(1), found.at(8).number() != 0
	if target.TLS != nil {
		owner = found.at(2)
	}
	if address, err := url.Parse(string(owner)); !throughHere && err == nil && address.Host != target.Address {
		return checkAdvertised(ctx, "Pulsar", address.Host, target) // the topic is another broker's to serve
	} else if found.at(3).number() == redirect {
		return notServing("no broker owns the topic yet")
	}
	// As a client does, name the owner to whatever stands before it.
	return connect(ctx, target, func(_ context.Context, conn net.Conn, _ Target) error {
		hello := message{}.with(1, []byte("confrun")).withNumber(4, protocolVersion)
		if _, address, _ := bytes.Cut(owner, []byte("://")); throughHere {
			hello = hello.with(6, address)
		}
		if _, err := pulsarCall(conn, pulsarConnect, hello); err != nil {
			return err
		}
		answer, err := pulsarCall(conn, pulsarProducer, message{}.with(1, topic).withNumber(2, 1).withNumber(3, 2))
		if err != nil || answer.at(pulsarError) == nil {
			return err
		}
		return pulsarRefusal(answer.at(pulsarError, 2), answer.at(pulsarError, 3), target)
	})
}

func pulsarRefusal(code, words message, target Target) error {
	switch code.number() {
	case pulsarUnauthenticated, pulsarUnauthorised:
		return nil
	case pulsarNoTopic, pulsarNotAllowed: // a broker may make no topics by itself, or only partitioned ones
		if target.Topic == "" && !bytes.Contains(bytes.ToLower(words), []byte("namespace")) {
			return nil
		}
	}
	return notServing("it says %.200s", words)
}

func pulsarCall(conn io.ReadWriter, command protowire.Number, content message) (message, error) {
	request := longString(longString(string(message{}.withNumber(1, uint64(command)).with(command, content))))
	for head, err := exchange(conn, request, 8); ; head, err = read(conn, 8) {
		if err != nil {
			return nil, err
		}
		size := binary.BigEndian.Uint32(head[4:])
		if size > maxAnswer || binary.BigEndian.Uint32(head) != size+4 {
			return nil, wrongProtocol("Pulsar", head)
		}
		if answer, err := read(conn, int(size)); err != nil || message(answer).at(1).number() != pulsarPing {
			return answer, err
		}
	}
}
