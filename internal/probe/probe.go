// Package probe asks a broker, in its own protocol, whether it would do a test's work. A published port
// accepts connections long before that, and a broker may answer long before it serves.
//
// A broker that refuses a login which confrun only inferred, or the lack of one, can be asked no more, and counts as ready.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
}

// Kinds lists every probe, in the order in which messages name them.
var Kinds = []Kind{
	{Name: "kafka", Port: 9092, Keys: []string{"user", "password", "sasl"}, ask: kafka},
	{Name: "amqp", Port: 5672, Keys: []string{"user", "password", "database"}, ask: amqp},
	{Name: "redis", Port: 6379, Keys: []string{"user", "password"}, ask: redis},
	{Name: "nats", Port: 4222, Keys: []string{"user", "password"}, ask: nats, startsPlain: true},
	{Name: "mqtt", Port: 1883, Keys: []string{"user", "password"}, ask: mqtt},
	{Name: "postgres", Port: 5432, Keys: []string{"user", "password", "database"}, ask: postgres, startsPlain: true},
	{Name: "pulsar", Port: 6650, Keys: []string{"topic"}, ask: pulsar},
	{Name: "rocketmq", Port: 8081, Keys: []string{"topic"}, ask: rocketMQ},
	{Name: "rocketmq-namesrv", Port: 9876, Keys: []string{"topic"}, ask: rocketMQNameServer},
	{Name: "sqs", Port: 5000, ask: sqs},
	{Name: "pubsub", Port: 8085, ask: pubSub},
	{Name: "http", Keys: []string{"path", "user", "password"}, ask: httpGet},
	{Name: "tcp", ask: tcp},
	{Name: "log"},
	{Name: "command"},
	{Name: "healthcheck"},
}

// Names gives the name of each of the Kinds.
func Names() (names []string) {
	for _, kind := range Kinds {
		names = append(names, kind.Name)
	}
	return names
}

// Named gives the Kind of that name, or the zero Kind if there is none.
func Named(name string) Kind {
	if at := slices.Index(Names(), name); at >= 0 {
		return Kinds[at]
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

	startsPlain bool
}

// Login is an account on a broker.
type Login struct {
	User, Password string
	Database       string // or virtual host; "" for the default
	SASL           string // Kafka's mechanism
	// Given says that the config gave it to the probe, so that a refusal is a fault.
	Given bool
}

// refused is what a probe makes of a broker that turns its login down.
func (t Target) refused() error {
	switch {
	case t.hasOwnLogin():
		return refusal("the probe's user and password")
	case t.TLS != nil && t.TLS.Cert != "":
		return refusal("the probe's cert, and give it a user and password if the broker wants those too")
	}
	return nil
}

// cannotLogIn is what a probe makes of a broker that it has no way to log in to.
func (t Target) cannotLogIn(why string) error {
	if t.hasOwnLogin() {
		return GiveUp("the probe's login cannot be tried: %s", why)
	}
	return nil
}

func (t Target) hasOwnLogin() bool { return t.Login != nil && t.Login.Given }

// loginOr gives the target's login, or else the one that the broker was started with. The config's own login also
// takes that one's database, unless it names another.
func (t Target) loginOr(made Login) Login {
	if t.Login == nil {
		return made
	}
	login := *t.Login
	if login.Given {
		login.Database = cmp.Or(login.Database, made.Database)
	}
	return login
}

// refusal never quotes the broker, which may repeat what it was sent. It is also a NotServing, since an
// after-start step may be what makes the account.
func refusal(what string) error {
	return Permanent{notServing("the broker refused the credentials: check %s", what)}
}

// ErrSilent may only mean that the broker is busy.
var ErrSilent = errors.New("no answer came")

// Permanent is an error that waiting will not change.
type Permanent struct{ error }

func (p Permanent) Unwrap() error { return p.error }

// GiveUp makes a Permanent.
func GiveUp(format string, args ...any) error { return Permanent{fmt.Errorf(format, args...)} }

// NotServing is the answer of a living broker that would refuse a test's work.
type NotServing struct {
	error
	Unformed bool // it is a cluster that waits for somebody to form it
	Alarm    bool // it blocks publishers for want of memory or disk space
}

func notServing(format string, args ...any) error {
	return NotServing{error: fmt.Errorf(format, args...)}
}

// Refusal gives the NotServing in a check's error, or the zero one.
func Refusal(err error) NotServing {
	found, _ := errors.AsType[NotServing](err)
	return found
}

// Answered reports whether a check found a living broker, serving or not.
func Answered(err error) bool { return err == nil || Refusal(err).error != nil }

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
		return errors.New("nothing listens there")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return errors.New("the port accepts, and then closes without an answer")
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

func wrongProtocol(protocol string, answer []byte) error {
	return fmt.Errorf("the answer %.40q is not %s", answer, protocol)
}
