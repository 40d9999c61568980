package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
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
	basicQos          = "\x00\x3c\x00\x0a"
	basicQosOK        = "\x00\x3c\x00\x0b"
	basicPublish      = "\x00\x3c\x00\x28"

	methodFrame, headerFrame  = 1, 2
	accessRefused, notAllowed = "\x01\x93", "\x02\x12" // the reply codes 403 and 530
)

// amqpPublish sends an empty message that no queue receives. RabbitMQ tells a connection of an alarm only
// if it publishes while the alarm stands.
var amqpPublish = amqpFrame(methodFrame, 1, basicPublish+"\x00\x00"+shortString("")+shortString("confrun.probe")+"\x00") +
	amqpFrame(headerFrame, 1, basicPublish[:2]+strings.Repeat("\x00", 12)) // no body and no properties

// amqpHeld publishes, and then asks for something that changes nothing and is answered. Tests may close its
// connection through the management API.
var amqpHeld = held{open: amqpOpen, testsMayClose: true, ping: func(conn io.ReadWriter) error {
	_, err := amqpCall(conn, amqpPublish+amqpFrame(methodFrame, 1, basicQos+"\x00\x00\x00\x00\x00\x00\x00"), basicQosOK)
	return err
}}

// errRefused is the answer ACCESS_REFUSED or NOT_ALLOWED.
var errRefused = errors.New("the broker refused the login")

// errVersion1 is the greeting of a broker that speaks only AMQP 1.0, which is all that is asked of it.
var errVersion1 = errors.New("it speaks AMQP 1.0")

// Alarm makes the NotServing error of a broker that blocks publishers, with the broker's own reason.
func Alarm(reason string) error {
	return NotServing{error: fmt.Errorf("the broker raised an alarm (%.100s), which blocks every publisher", reason), Alarm: true}
}

func amqp(_ context.Context, conn net.Conn, target Target) error {
	err := amqpOpen(conn, target)
	if err == nil {
		// A broker that blocks publishers says so, and reads no more.
		_, err = amqpCall(conn, amqpPublish+amqpFrame(methodFrame, 0, connectionClose+"\x00\xc8\x00\x00\x00\x00\x00"), connectionCloseOK)
	}
	if errors.Is(err, errVersion1) {
		return nil
	}
	return err
}

// amqpOpen logs in and opens channel 1.
func amqpOpen(conn io.ReadWriter, target Target) error {
	env := target.Env // from which the official image makes an account
	login := target.loginOr(Login{User: cmp.Or(env["RABBITMQ_DEFAULT_USER"], "guest"), Password: cmp.Or(env["RABBITMQ_DEFAULT_PASS"], "guest"), Database: env["RABBITMQ_DEFAULT_VHOST"]})
	head, err := exchange(conn, "AMQP\x00\x00\x09\x01", 7)
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(head, []byte("AMQP")): // it speaks only 1.0
		return errVersion1
	case !bytes.HasPrefix(head, []byte{methodFrame, 0, 0}):
		return wrongProtocol("AMQP", head)
	case target.Login == nil && env == nil:
		return target.refused()
	}
	if _, err := amqpPayload(conn, head); err != nil {
		return err
	}
	capabilities := shortString("connection.blocked") + "t\x01" + shortString("authentication_failure_close") + "t\x01"
	properties := shortString("connection_name") + "S" + longString("confrun") + shortString("capabilities") + "F" + longString(capabilities)
	credentials := shortString("PLAIN") + longString("\x00"+login.User+"\x00"+login.Password)
	limits, err := amqpCall(conn, amqpFrame(methodFrame, 0, connectionStartOK+longString(properties)+credentials+shortString("en_US")), connectionTune)
	if errors.Is(err, errRefused) || errors.Is(err, io.EOF) { // to hang up is the protocol's own way to refuse a login
		return target.refused()
	} else if err != nil {
		return err
	}
	const noHeartbeat = "\x00\x00"
	tune := amqpFrame(methodFrame, 0, connectionTuneOK+limits[:min(6, len(limits))]+noHeartbeat)
	open := amqpFrame(methodFrame, 0, connectionOpen+shortString(cmp.Or(login.Database, "/"))+"\x00\x00")
	if _, err := amqpCall(conn, tune+open, connectionOpenOK); errors.Is(err, errRefused) && login.Given {
		return refusal("that the virtual host, which is the probe's database, exists and is open to its user")
	} else if errors.Is(err, errRefused) { // the tests may make it
		return unasked("the virtual host is absent or closed to the probe", "give the probe a `user`, `password` and `database`")
	} else if err != nil {
		return err
	}
	_, err = amqpCall(conn, amqpFrame(methodFrame, 1, channelOpen+"\x00"), channelOpenOK)
	return err
}

func amqpFrame(kind, channel byte, payload string) string {
	return string([]byte{kind, 0, channel}) + longString(payload) + "\xce"
}

// amqpCall sends some frames, and gives the arguments of the wanted method once it comes.
func amqpCall(conn io.ReadWriter, frames, wanted string) (string, error) {
	for head, err := exchange(conn, frames, 7); ; head, err = read(conn, 7) {
		if err != nil {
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
		case method == connectionClose && (strings.HasPrefix(arguments, accessRefused) || strings.HasPrefix(arguments, notAllowed)):
			return "", errRefused
		case method == channelClose && strings.HasPrefix(arguments, accessRefused):
			return "", notPermitted("publish")
		case method == connectionClose, method == channelClose:
			return "", notServing("it says %.200s", leadingString(arguments[min(2, len(arguments)):]))
		}
	}
}

func amqpPayload(conn io.Reader, head []byte) (string, error) {
	size := binary.BigEndian.Uint32(head[3:])
	if size > maxAnswer {
		return "", wrongProtocol("AMQP", head)
	}
	payload, err := read(conn, int(size)+1) // with the frame's end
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
