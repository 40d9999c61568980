package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"time"
)

// The methods of AMQP 0-9-1, each as its class and its number.
const (
	connectionStartOK = "\x00\x0a\x00\x0b"
	connectionTune    = "\x00\x0a\x00\x1e"
	connectionTuneOK  = "\x00\x0a\x00\x1f"
	connectionOpen    = "\x00\x0a\x00\x28"
	connectionOpenOK  = "\x00\x0a\x00\x29"
	connectionClose   = "\x00\x0a\x00\x32"
	connectionCloseOK = "\x00\x0a\x00\x33"
	connectionBlocked = "\x00\x0a\x00\x3c"
	channelOpen       = "\x00\x14\x00\x0a"
	channelOpenOK     = "\x00\x14\x00\x0b"
	channelClose      = "\x00\x14\x00\x28"
	basicPublish      = "\x00\x3c\x00\x28"

	methodFrame, headerFrame = 1, 2
	internalError            = "\x02\x1d" // 541, as for a virtual host that is down
)

// publishInterval is the shortest alarm that AwaitAlarm is sure to see.
const publishInterval = 100 * time.Millisecond

// errTurnedAway is a broker that answers, and lets the probe go no further.
var errTurnedAway = errors.New("the broker turned the probe away")

func amqp(_ context.Context, conn net.Conn, target Target) error {
	err := amqpOpen(conn, target.Login)
	if err == nil {
		err = amqpPublish(conn)
	}
	if err == nil {
		// A broker that blocks publishers says so, and reads no more.
		_, err = amqpCall(conn, 0, connectionClose+"\x00\xc8\x00\x00\x00\x00\x00", connectionCloseOK)
	}
	if errors.Is(err, errTurnedAway) {
		return nil
	}
	return err
}

// AwaitAlarm keeps publishing to an AMQP broker on one connection, and gives a NotServing as soon as it
// is blocked. It gives nil if the broker does not let it publish, and another error if the connection ends.
func AwaitAlarm(ctx context.Context, target Target) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", target.Address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err = amqpOpen(conn, target.Login); errors.Is(err, errTurnedAway) {
		return nil
	} else if err != nil {
		return err
	}
	go func() {
		for amqpPublish(conn) == nil {
			time.Sleep(publishInterval)
		}
	}()
	_, err = amqpAwait(conn, channelClose) // which ends a publisher that lacks the permission
	return err
}

// amqpOpen logs in and opens channel 1.
func amqpOpen(conn io.ReadWriter, login *Login) error {
	head, err := exchange(conn, []byte("AMQP\x00\x00\x09\x01"), 7)
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(head, []byte("AMQP")): // it speaks only 1.0
		return errTurnedAway
	case !bytes.HasPrefix(head, []byte{methodFrame, 0, 0}):
		return foreign("AMQP", head)
	case login == nil:
		return errTurnedAway
	}
	if _, err := amqpPayload(conn, head); err != nil {
		return err
	}
	capabilities := shortString("connection.blocked") + "t\x01" + shortString("authentication_failure_close") + "t\x01"
	properties := shortString("connection_name") + "S" + longString("confrun") + shortString("capabilities") + "F" + longString(capabilities)
	limits, err := amqpCall(conn, 0, connectionStartOK+longString(properties)+shortString("PLAIN")+
		longString("\x00"+login.User+"\x00"+login.Password)+shortString("en_US"), connectionTune)
	if errors.Is(err, io.EOF) { // the protocol's own way to refuse a login
		return errTurnedAway
	} else if err != nil {
		return err
	}
	const noHeartbeat = "\x00\x00"
	if err := amqpSend(conn, methodFrame, 0, connectionTuneOK+limits[:min(6, len(limits))]+noHeartbeat); err != nil {
		return err
	}
	if _, err := amqpCall(conn, 0, connectionOpen+shortString(cmp.Or(login.Place, "/"))+"\x00\x00", connectionOpenOK); err != nil {
		return err
	}
	_, err = amqpCall(conn, 1, channelOpen+"\x00", channelOpenOK)
	return err
}

// amqpPublish sends an empty message that no queue receives. RabbitMQ tells a connection of an alarm only
// if it publishes while the alarm stands.
func amqpPublish(conn io.Writer) error {
	return cmp.Or(
		amqpSend(conn, methodFrame, 1, basicPublish+"\x00\x00"+shortString("")+shortString("confrun.probe")+"\x00"),
		amqpSend(conn, headerFrame, 1, basicPublish[:2]+strings.Repeat("\x00", 12)), // no body and no properties
	)
}

func amqpCall(conn io.ReadWriter, channel byte, request, answer string) (string, error) {
	if err := amqpSend(conn, methodFrame, channel, request); err != nil {
		return "", err
	}
	return amqpAwait(conn, answer)
}

func amqpSend(conn io.Writer, kind, channel byte, payload string) error {
	_, err := io.WriteString(conn, string([]byte{kind, 0, channel})+longString(payload)+"\xce")
	return err
}

// amqpAwait gives the arguments of the wanted method.
func amqpAwait(conn io.Reader, wanted string) (string, error) {
	for head := make([]byte, 7); ; {
		if _, err := io.ReadFull(conn, head); err != nil {
			return "", err
		}
		payload, err := amqpPayload(conn, head)
		if err != nil {
			return "", err
		}
		if head[0] != methodFrame || len(payload) < 4 {
			continue
		}
		switch method, arguments := payload[:4], payload[4:]; {
		case method == connectionBlocked:
			return "", Alarm(leadingString(arguments))
		case method == wanted:
			return arguments, nil
		case method == connectionClose && strings.HasPrefix(arguments, internalError):
			return "", notServing("it says %.200s", leadingString(arguments[len(internalError):]))
		case method == connectionClose, method == channelClose:
			return "", errTurnedAway
		}
	}
}

func amqpPayload(conn io.Reader, head []byte) (string, error) {
	size := binary.BigEndian.Uint32(head[3:])
	if size > maxAnswer {
		return "", foreign("AMQP", head)
	}
	payload := make([]byte, size+1) // with the frame's end
	_, err := io.ReadFull(conn, payload)
	return string(payload[:size]), err
}

func shortString(text string) string { return string([]byte{byte(len(text))}) + text }

func longString(text string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(text)))) + text
}

// leadingString reads the short string with which some arguments begin.
func leadingString(arguments string) string {
	if arguments == "" {
		return ""
	}
	return arguments[1:min(1+int(arguments[0]), len(arguments))]
}
