// Package port names host ports, and finds out whether a program on this machine has one.
package port

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/confrun/confrun/compose/internal/wait"
)

const (
	// Loopback is the address of this machine.
	Loopback = "127.0.0.1"
	// FirstEphemeral begins the range that outgoing connections use.
	FirstEphemeral = 32768
	// releaseTime is how long a port may stay taken after its last user has gone.
	releaseTime = time.Second
)

// Port is a port of some host. A Host of "" stands for all of this machine's addresses.
type Port struct {
	Protocol, Host string
	Number         int
}

// TCP makes a TCP port.
func TCP(host string, number int) Port { return Port{"tcp", host, number} }

// Parse reads host:port. The Number is 0 if the address has another form.
func Parse(address string) Port {
	host, digits, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(digits)
	return TCP(host, number)
}

// Address gives host:port.
func (p Port) Address() string { return net.JoinHostPort(p.Host, strconv.Itoa(p.Number)) }

// Name names the port for locks and messages, and leaves its host out.
func (p Port) Name() string {
	if p.Protocol != "tcp" {
		return fmt.Sprintf("port %d/%s", p.Number, p.Protocol)
	}
	return fmt.Sprintf("port %d", p.Number)
}

// IsLocal reports whether a host is this machine.
func IsLocal(host string) bool {
	return IsAny(host) || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// IsAny reports whether a host stands for all of a machine's addresses.
func IsAny(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }

// OnHost adds a host to the name of a port or another resource, unless it is this machine.
func OnHost(name, host string) string {
	if IsLocal(host) {
		return name
	}
	return name + " on " + host
}

// CheckFree fails if a program on this machine has the port. An engine may publish over such a port
// without complaint, and the tests would then reach that program.
func (p Port) CheckFree(ctx context.Context) error {
	for deadline := time.Now().Add(releaseTime); !p.CanBind() || p.Answers(ctx); {
		if time.Now().Before(deadline) && wait.For(ctx, 100*time.Millisecond) {
			continue
		}
		if p.Number >= FirstEphemeral && !p.Answers(ctx) {
			return fmt.Errorf("%s is taken by another program, or by an outgoing connection, as ports from %d up may be", p.Name(), FirstEphemeral)
		}
		return fmt.Errorf("%s is taken by another program", p.Name())
	}
	return nil
}

// CanBind reports whether the port could be listened on.
func (p Port) CanBind() bool {
	ipv6 := Port{p.Protocol, "::1", p.Number} // a test's "localhost" may be either loopback
	return !p.inUse() && (!IsLocal(p.Host) || !ipv6.inUse())
}

func (p Port) inUse() bool {
	var bound io.Closer
	var err error
	if p.Protocol == "udp" {
		bound, err = net.ListenPacket("udp", p.localAddress())
	} else {
		bound, err = net.Listen("tcp", p.localAddress())
	}
	if err == nil {
		bound.Close()
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

// Answers reports whether the port accepts a connection. On macOS, CanBind misses a listener on all addresses.
func (p Port) Answers(ctx context.Context) bool {
	if p.Protocol != "tcp" {
		return false
	}
	conn, err := (&net.Dialer{Timeout: 200 * time.Millisecond}).DialContext(ctx, "tcp", p.localAddress())
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// localAddress uses loopback in place of all addresses, since binding those wakes a desktop's firewall.
func (p Port) localAddress() string {
	if IsAny(p.Host) {
		p.Host = Loopback
	}
	return p.Address()
}
