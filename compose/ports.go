package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/confrun/confrun/compose/internal/model"
)

const (
	loopback = "127.0.0.1"
	// Chosen ports lie below the range that outgoing connections use.
	firstChosenPort    = 20000
	firstEphemeralPort = 32768
	// portRelease is how long a port may stay taken after its last user has gone.
	portRelease = time.Second
)

func isLocal(host string) bool {
	ip := net.ParseIP(host)
	return host == "" || host == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// portThing names a port for a turn.
func portThing(host, protocol string, number int) string {
	thing := fmt.Sprintf("port %d", number)
	if protocol != "tcp" {
		thing += "/" + protocol
	}
	return onHost(thing, host)
}

func onHost(thing, host string) string {
	if isLocal(host) {
		return thing
	}
	return thing + " on " + host
}

// choosePort takes a turn at a port of the host that nothing uses.
func (s *Stack) choosePort(host string, published []int) (int, error) {
	for range 1000 {
		number := firstChosenPort + rand.N(firstEphemeralPort-firstChosenPort)
		thing := portThing(host, "tcp", number)
		turn, err := s.host.desk(s.spec.Name).Try(thing)
		if err != nil {
			return 0, err
		}
		if turn != nil && !slices.Contains(published, number) && (!isLocal(host) || canBind(model.Port{Protocol: "tcp", Number: number})) {
			s.turns = append(s.turns, turn)
			s.record.Holds = append(s.record.Holds, thing)
			return number, nil
		}
		turn.End()
	}
	return 0, fmt.Errorf("found no free port from %d to %d", firstChosenPort, firstEphemeralPort-1)
}

// checkFree fails if a program on this machine has a port. An engine may publish over such a port
// without complaint, and the tests would then reach that program.
func checkFree(ctx context.Context, port model.Port) error {
	for deadline := time.Now().Add(portRelease); !canBind(port) || answers(ctx, port); {
		if time.Now().After(deadline) || !pause(ctx, 100*time.Millisecond) {
			hint := ""
			if port.Number >= firstEphemeralPort && !answers(ctx, port) {
				hint = fmt.Sprintf(", or by an outgoing connection, as ports from %d up may be", firstEphemeralPort)
			}
			return fmt.Errorf("%s is taken by another program%s", portThing("", port.Protocol, port.Number), hint)
		}
	}
	return nil
}

// canBind tries loopback for a port on all addresses, since binding those wakes a desktop's firewall.
func canBind(port model.Port) bool {
	hosts := []string{port.HostIP}
	if isLocal(port.HostIP) {
		hosts = []string{ownAddress(port), "::1"} // a test's "localhost" may be either
	}
	for _, host := range hosts {
		var bound interface{ Close() error }
		var err error
		if port.Protocol == "udp" {
			bound, err = net.ListenPacket("udp", joinHostPort(host, port.Number))
		} else {
			bound, err = net.Listen("tcp", joinHostPort(host, port.Number))
		}
		if err == nil {
			bound.Close()
		} else if errors.Is(err, syscall.EADDRINUSE) {
			return false
		}
	}
	return true
}

// answers finds what canBind misses: on macOS, a listener on all addresses.
func answers(ctx context.Context, port model.Port) bool {
	if port.Protocol != "tcp" {
		return false
	}
	conn, err := (&net.Dialer{Timeout: 200 * time.Millisecond}).DialContext(ctx, "tcp", joinHostPort(ownAddress(port), port.Number))
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func ownAddress(port model.Port) string {
	if net.ParseIP(port.HostIP).IsUnspecified() {
		return loopback
	}
	return cmp.Or(port.HostIP, loopback)
}
