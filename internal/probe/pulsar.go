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
	pulsarConnected      = 3
	pulsarProducer       = 5
	pulsarError          = 14
	pulsarProducerOpen   = 17
	pulsarPing           = 18
	pulsarPong           = 19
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

var pulsarHeld = held{
	open: func(conn io.ReadWriter, target Target) error { return pulsarGreet(conn, nil, target) },
	ping: func(conn io.ReadWriter) error {
		answer, err := pulsarCall(conn, pulsarPing, message{})
		if err == nil && answer.at(1).number() != pulsarPong {
			return wrongProtocol("Pulsar's pong", answer)
		}
		return err
	},
}

// pulsarGreet opens a session. As a client does, it names the topic's owner to whatever stands before that.
func pulsarGreet(conn io.ReadWriter, owner []byte, target Target) error {
	const protocolVersion = 19
	hello := message{}.with(1, []byte("confrun")).withNumber(4, protocolVersion)
	if owner != nil {
		hello = hello.with(6, owner)
	}
	answer, err := pulsarCall(conn, pulsarConnect, hello)
	if err != nil || answer.at(1).number() == pulsarConnected {
		return err
	}
	return pulsarRefusal(answer.at(pulsarError, 2), answer.at(pulsarError, 3), target)
}

// pulsar looks a topic up and opens a producer on it. A standalone listens long before it has made the default
// namespace, and only a producer shows that its storage works. No message is sent.
func pulsar(ctx context.Context, conn net.Conn, target Target) error {
	const redirect, failed = 0, 2
	topic := []byte(cmp.Or(target.Topic, "persistent://public/default/confrun-probe"))
	if err := pulsarGreet(conn, nil, target); err != nil {
		return err
	}
	answer, err := pulsarCall(conn, pulsarLookup, message{}.with(1, topic).withNumber(2, 1))
	if err != nil {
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
	var behind []byte
	if throughHere {
		_, behind, _ = bytes.Cut(owner, []byte("://"))
	}
	return connect(ctx, target, func(_ context.Context, conn net.Conn, _ Target) error {
		if err := pulsarGreet(conn, behind, target); err != nil {
			return err
		}
		answer, err := pulsarCall(conn, pulsarProducer, message{}.with(1, topic).withNumber(2, 1).withNumber(3, 2))
		if err != nil || answer.at(1).number() == pulsarProducerOpen {
			return err
		}
		return pulsarRefusal(answer.at(pulsarError, 2), answer.at(pulsarError, 3), target)
	})
}

func pulsarRefusal(code, words message, target Target) error {
	switch code.number() {
	case pulsarUnauthenticated, pulsarUnauthorised:
		return needsAccount()
	case pulsarNoTopic, pulsarNotAllowed: // a broker may make no topics by itself, or only partitioned ones
		if target.Topic == "" && !bytes.Contains(bytes.ToLower(words), []byte("namespace")) {
			return unasked("the broker does not make the probe's topic", "give the probe a `topic` that exists")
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
