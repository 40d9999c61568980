package probe

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
)

func mqtt(_ context.Context, conn net.Conn, target Target) error {
	const (
		disconnect = "\xe0\x00"
		connack    = 0x20

		cleanSession, hasPassword, hasUser         = 0x02, 0x40, 0x80
		serverUnavailable, badLogin, notAuthorised = 3, 4, 5
	)
	text := func(s string) string { return string(binary.BigEndian.AppendUint16(nil, uint16(len(s)))) + s }
	flags, payload := byte(cleanSession), text("") // no client id, so that no client is taken over
	if login := target.Login; login != nil {
		flags, payload = flags|hasUser|hasPassword, payload+text(login.User)+text(login.Password)
	}
	connect := text("MQTT") + string([]byte{4, flags, 0, 60}) + payload // version 3.1.1, and a keep-alive of a minute
	answer, err := exchange(conn, string(binary.AppendUvarint([]byte{0x10}, uint64(len(connect))))+connect, 4)
	switch {
	case err != nil:
		return err
	case answer[0] != connack:
		return wrongProtocol("MQTT", answer)
	case answer[3] == badLogin, answer[3] == notAuthorised:
		return target.refused()
	case answer[3] == serverUnavailable:
		return errors.New("it says that the server is unavailable")
	}
	_, _ = io.WriteString(conn, disconnect)
	return nil
}
