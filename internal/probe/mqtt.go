package probe

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"net"
)

const mqttDisconnect, mqttPing, mqttPong = "\xe0\x00", "\xc0\x00", "\xd0\x00"

var mqttHeld = held{open: mqttConnect, ping: func(conn io.ReadWriter) error {
	answer, err := exchange(conn, mqttPing, len(mqttPong))
	if err == nil && string(answer) != mqttPong {
		return wrongProtocol("MQTT", answer)
	}
	return err
}}

func mqtt(_ context.Context, conn net.Conn, target Target) error {
	err := mqttConnect(conn, target)
	if err == nil {
		_, _ = io.WriteString(conn, mqttDisconnect)
	}
	return err
}

func mqttConnect(conn io.ReadWriter, target Target) error {
	const (
		connack = 0x20

		cleanSession, hasPassword, hasUser = 0x02, 0x40, 0x80

		accepted, badVersion, badIdentifier, serverUnavailable, badLogin, notAuthorised = 0, 1, 2, 3, 4, 5
	)
	text := func(s string) string { return string(binary.BigEndian.AppendUint16(nil, uint16(len(s)))) + s }
	// Every broker must take up to 23 letters and digits as a client id. A random one takes no client over.
	flags, payload := byte(cleanSession), text("confrun"+rand.Text()[:16])
	if login := target.Login; login != nil {
		flags, payload = flags|hasUser|hasPassword, payload+text(login.User)+text(login.Password)
	}
	connect := text("MQTT") + string([]byte{4, flags, 0, 60}) + payload // version 3.1.1, and a keep-alive of a minute
	answer, err := exchange(conn, string(binary.AppendUvarint([]byte{0x10}, uint64(len(connect))))+connect, 4)
	if err != nil {
		return err
	}
	if answer[0] != connack {
		return wrongProtocol("MQTT", answer)
	}
	switch code := answer[3]; code {
	case accepted:
		return nil
	case badLogin, notAuthorised:
		return target.refused()
	case serverUnavailable:
		return errors.New("it says that the server is unavailable")
	case badVersion:
		return notServing("it refuses MQTT 3.1.1")
	case badIdentifier:
		return notServing("it rejects the client's identifier")
	default:
		return notServing("it refuses the connection with the code %d", code)
	}
}
