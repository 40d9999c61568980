package probe

import (
	"context"
	"errors"
	"io"
	"net"
)

func mqtt(_ context.Context, conn net.Conn, _ Target) error {
	const (
		// MQTT 3.1.1 with a clean session and no client id, so that no client is taken over.
		connect           = "\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00"
		disconnect        = "\xe0\x00"
		connack           = 0x20
		serverUnavailable = 3
	)
	answer, err := exchange(conn, connect, 4)
	switch {
	case err != nil:
		return err
	case answer[0] != connack:
		return wrongProtocol("MQTT", answer)
	case answer[3] == serverUnavailable:
		return errors.New("it says that the server is unavailable")
	}
	_, _ = io.WriteString(conn, disconnect)
	return nil
}
