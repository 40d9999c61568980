// Package probe asks a broker, in its own protocol, whether it would do a test's work. A published port
// accepts connections long before that, and a broker may answer long before it serves.
//
// Each probe lists the answers that mean ready, and every other answer is an error.
package probe

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"syscall"
	"time"
)

// Kind is one kind of probe.
type Kind struct {
	Name string
	Port int // the broker's usual port; 0 if a config must give one
	// Keys are the config keys that it takes besides those of an address and of TLS.
	Keys []string
	// ask gives nil if the broker is ready. It is nil for the kinds that a stack answers without a connection.
	ask func(context.Context, net.Conn, Target) error
	// startsPlain says that its protocol has words before TLS, so that ask calls secure by itself.
	startsPlain bool
	// Slow says that a healthy broker of this kind may pause, as a JVM does to collect its garbage.
	Slow bool
	// held is how a Line asks a broker that logs each connection; nil for the others.
	held *held
}

// kinds lists every probe, in the order in which messages name them.
var kinds = []Kind{
	{Name: "kafka", Port: 9092, Keys: []string{"user", "password", "sasl"}, ask: kafka, Slow: true},
	{Name: "amqp", Port: 5672, Keys: []string{"user", "password", "database"}, ask: amqp, Slow: true, held: &amqpHeld},
	{Name: "redis", Port: 6379, Keys: []string{"user", "password"}, ask: redis},
	{Name: "nats", Port: 4222, Keys: []string{"user", "password"}, ask: nats, startsPlain: true},
	{Name: "mqtt", Port: 1883, Keys: []string{"user", "password"}, ask: mqtt, held: &mqttHeld},
	{Name: "postgres", Port: 5432, Keys: []string{"user", "password", "database"}, ask: postgres, startsPlain: true},
	{Name: "pulsar", Port: 6650, Keys: []string{"topic"}, ask: pulsar, Slow: true, held: &pulsarHeld},
	{Name: "rocketmq", Port: 8081, Keys: []string{"topic"}, ask: rocketMQ, Slow: true},
	{Name: "rocketmq-namesrv", Port: 9876, Keys: []string{"topic"}, ask: rocketMQNameServer, Slow: true},
	{Name: "sqs", Port: 5000, ask: sqs, Slow: true},
	{Name: "pubsub", Port: 8085, ask: pubSub, Slow: true},
	{Name: "http", Keys: []string{"path", "user", "password"}, ask: httpGet, Slow: true},
	{Name: "tcp", ask: tcp, Slow: true},
	{Name: "log"},
	{Name: "command"},
	{Name: "healthcheck"},
}

// Names gives the name of each of the kinds.
func Names() (names []string) {
	for _, kind := range kinds {
		names = append(names, kind.Name)
	}
	return names
}

// Named gives the Kind of that name, or the zero Kind if there is none.
func Named(name string) Kind {
	if at := slices.Index(Names(), name); at >= 0 {
		return kinds[at]
	}
	return Kind{}
}

const (
	timeout   = 5 * time.Second
	maxAnswer = 1 << 20
)

// Target is a broker to ask.
type Target struct {
	Kind    string
	Address string
	Path    string // http
	Topic   string // pulsar and rocketmq; "" for the probe's own choice
	TLS     *TLS   // nil for none
	Direct  bool   // no proxy accepts on the broker's behalf
	// Published are the addresses that the broker may advertise; none for any that answers.
	Published []string
	Login     *Login // nil for none
	// Env and Command are how the broker was started, and may hold a login. Env is nil if that is not known.
	Env     map[string]string
	Command []string
	// MayBeReplica says that another probe of the stack can stand for the server that takes writes.
	MayBeReplica bool
	// Started says that the broker has been ready, so that what only concerns its start need not be asked again.
	Started bool
	// OnLife, if set, is given a text that changes when the broker restarts, by the probes that can learn one.
	OnLife func(life string)

	startsPlain bool
}

// Check asks once, and gives nil if the broker is ready.
func Check(ctx context.Context, target Target) error {
	kind := Named(target.Kind)
	if target.startsPlain = kind.startsPlain; kind.ask == nil {
		return GiveUp("there is no probe %q", target.Kind)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return inPlainWords(connect(ctx, target, kind.ask))
}

// connect runs ask on a new connection, which stops working when ctx ends.
func connect(ctx context.Context, target Target, ask func(context.Context, net.Conn, Target) error) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", target.Address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	secured := conn
	if !target.startsPlain {
		if secured, err = target.secure(conn); err != nil {
			return err
		}
	}
	return explainAlert(ask(ctx, secured, target))
}

func inPlainWords(err error) error {
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return ErrNoListener
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return ErrClosed
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return ErrSilent
	}
	return err
}

// exchange sends a request and reads so many bytes of the answer.
func exchange(conn io.ReadWriter, request string, size int) ([]byte, error) {
	if _, err := io.WriteString(conn, request); err != nil {
		return nil, err
	}
	return read(conn, size)
}

func read(conn io.Reader, size int) ([]byte, error) {
	answer := make([]byte, size)
	_, err := io.ReadFull(conn, answer)
	return answer, err
}
