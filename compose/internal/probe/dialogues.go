package probe

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

func redis(conn io.ReadWriter) error {
	if _, err := io.WriteString(conn, "*1\r\n$4\r\nPING\r\n"); err != nil {
		return err
	}
	line, err := bufio.NewReader(io.LimitReader(conn, maxAnswer)).ReadString('\n')
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(line, "+PONG"), strings.HasPrefix(line, "-NOAUTH"), strings.HasPrefix(line, "-NOPERM"):
		return nil
	case strings.HasPrefix(line, "-DENIED"):
		return hopeless("Redis is in protected mode and refuses the host: start it with --protected-mode no, or set a password")
	case strings.HasPrefix(line, "-"):
		return fmt.Errorf("it says %.100s", strings.TrimSpace(line[1:]))
	}
	return foreign("Redis", []byte(line))
}

func amqp(conn io.ReadWriter) error {
	answer, err := exchange(conn, []byte("AMQP\x00\x00\x09\x01"), 8)
	if err != nil {
		return err
	}
	// A 0-9-1 broker sends a method frame on channel 0; one that speaks only 1.0 sends its own header.
	if bytes.HasPrefix(answer, []byte{1, 0, 0}) || bytes.HasPrefix(answer, []byte("AMQP")) {
		return nil
	}
	return foreign("AMQP", answer)
}

func nats(conn io.ReadWriter) error {
	lines := bufio.NewReader(io.LimitReader(conn, maxAnswer))
	info, err := lines.ReadString('\n')
	switch {
	case err != nil:
		return err
	case !strings.HasPrefix(info, "INFO "):
		return foreign("NATS", []byte(info))
	case strings.Contains(info, `"tls_required":true`), strings.Contains(info, `"auth_required":true`):
		return nil
	}
	if _, err := io.WriteString(conn, "CONNECT {\"verbose\":false,\"name\":\"confrun\"}\r\nPING\r\n"); err != nil {
		return err
	}
	line, err := lines.ReadString('\n')
	if err == nil && !strings.HasPrefix(line, "PONG") {
		return fmt.Errorf("it says %.100s", strings.TrimSpace(line))
	}
	return err
}

func mqtt(conn io.ReadWriter) error {
	const (
		// MQTT 3.1.1 with a clean session and no client id, so that no client is taken over.
		connect           = "\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00"
		disconnect        = "\xe0\x00"
		connack           = 0x20
		serverUnavailable = 3
	)
	answer, err := exchange(conn, []byte(connect), 4)
	switch {
	case err != nil:
		return err
	case answer[0] != connack:
		return foreign("MQTT", answer)
	case answer[3] == serverUnavailable:
		return errors.New("it says that the server is unavailable")
	}
	_, _ = io.WriteString(conn, disconnect)
	return nil
}

func postgres(conn io.ReadWriter) error {
	const (
		startup          = "\x00\x03\x00\x00user\x00postgres\x00application_name\x00confrun\x00\x00"
		cannotConnectNow = "C57P03\x00"
	)
	head, err := exchange(conn, append(binary.BigEndian.AppendUint32(nil, uint32(4+len(startup))), startup...), 5)
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if head[0] != 'R' && head[0] != 'E' || size < 4 || size > maxAnswer {
		return foreign("PostgreSQL", head)
	}
	fields := make([]byte, size-4)
	if _, err := io.ReadFull(conn, fields); err != nil {
		return err
	}
	if head[0] == 'E' && bytes.Contains(fields, []byte(cannotConnectNow)) {
		return errors.New("it says that the database system is starting up or shutting down")
	}
	return nil
}
