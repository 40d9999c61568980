// Package probe asks a broker, in its own protocol, whether it would do a test's work. A published port
// accepts connections long before that, and a broker may answer long before it serves.
//
// A broker that refuses the probe's credentials, or the lack of them, can be asked no more, and counts as ready.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	patience = 5 * time.Second
	// proxyGrace is how long Docker's proxy may take to hang up when nothing listens behind it.
	proxyGrace = 200 * time.Millisecond
	maxAnswer  = 1 << 20
)

// Target is a broker to ask.
type Target struct {
	Kind    string // kafka, amqp, redis, nats, mqtt, postgres, http or tcp
	Address string
	Path    string // http
	Direct  bool   // no proxy accepts on the broker's behalf
	// Published are the addresses that a Kafka may advertise; none for any that answers.
	Published []string
	Login     *Login // nil for none
	// MayBeReplica says that another probe of the stack can stand for the server that takes writes.
	MayBeReplica bool
}

// Login is how the tests themselves get in.
type Login struct {
	User, Password string
	Place          string // a virtual host or a database; "" for the default
}

// ErrSilent may only mean that the broker is busy.
var ErrSilent = errors.New("no answer came")

// Hopeless is an answer that waiting will not change.
type Hopeless struct{ error }

// GiveUp makes a Hopeless.
func GiveUp(format string, args ...any) error { return Hopeless{fmt.Errorf(format, args...)} }

// NotServing is the answer of a living broker that would refuse a test's work.
type NotServing struct {
	error
	Unformed bool // it is a cluster that waits for somebody to form it
	Alarm    bool // it blocks publishers for want of memory or disk space
}

// Alarm is the NotServing of a broker that blocks publishers for a reason.
func Alarm(reason string) error {
	return NotServing{error: fmt.Errorf("the broker raised an alarm (%.100s), which blocks every publisher", reason), Alarm: true}
}

func notServing(format string, args ...any) error {
	return NotServing{error: fmt.Errorf(format, args...)}
}

var dialogues = map[string]func(context.Context, net.Conn, Target) error{
	"kafka": kafka, "amqp": amqp, "redis": redis, "nats": nats, "mqtt": mqtt, "postgres": postgres,
}

// Check asks once, and gives nil if the broker is ready.
func Check(ctx context.Context, target Target) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if target.Kind == "http" {
		return plainly(get(ctx, target))
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", target.Address)
	if err != nil {
		return plainly(err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	switch dialogue := dialogues[target.Kind]; {
	case dialogue != nil:
		return plainly(dialogue(ctx, conn, target))
	case target.Kind == "tcp" && target.Direct:
		return nil
	case target.Kind == "tcp":
		return plainly(staysOpen(ctx, conn, target.Address))
	}
	return GiveUp("there is no probe %q", target.Kind)
}

func plainly(err error) error {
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

// staysOpen tries two connections, since on a busy machine the proxy may once be slow to hang up.
func staysOpen(ctx context.Context, first net.Conn, address string) error {
	if err := hangUp(first); err != nil {
		return err
	}
	second, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer second.Close()
	return cmp.Or(hangUp(second), ctx.Err())
}

func hangUp(conn net.Conn) error {
	_ = conn.SetReadDeadline(time.Now().Add(proxyGrace))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}

func get(ctx context.Context, target Target) error {
	url := "http://" + target.Address + "/" + strings.TrimPrefix(target.Path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return Hopeless{err}
	}
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("GET %s gave %s", request.URL.Path, response.Status)
	}
	return nil
}

// exchange sends a request and reads so many bytes of the answer.
func exchange(conn io.ReadWriter, request []byte, size int) ([]byte, error) {
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	answer := make([]byte, size)
	_, err := io.ReadFull(conn, answer)
	return answer, err
}

func foreign(protocol string, answer []byte) error {
	return fmt.Errorf("the answer %.40q is not %s", answer, protocol)
}
