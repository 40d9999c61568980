package engine

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose/internal/port"
)

// hostOverride is Testcontainers' own variable, which the machines that need one already set.
const hostOverride = "TESTCONTAINERS_HOST_OVERRIDE"

// Host is where the ports that an engine publishes are reached.
type Host struct {
	Name    string
	Gateway bool // it is the engine's bridge, seen from one of the engine's containers
}

// findHost chooses as Testcontainers does: the override, then the machine that the endpoint names, then
// the gateway if the engine's socket is mounted in a container.
func findHost(endpoint Endpoint, override string, inContainer bool, gateway func() (string, error)) (Host, error) {
	if override != "" {
		return Host{Name: override}, nil
	}
	if inContainer && strings.HasPrefix(endpoint.URL, "unix://") {
		if address, err := gateway(); address != "" || err != nil {
			return Host{Name: address, Gateway: true}, err
		}
	}
	address, err := url.Parse(endpoint.URL)
	if err == nil && (address.Scheme == "tcp" || address.Scheme == "ssh") && !port.IsLocal(address.Hostname()) {
		return Host{Name: address.Hostname()}, nil
	}
	return Host{Name: port.Loopback}, nil
}

// gatewayOf gives a network's gateway. An engine names none on its first start, and has taken the
// subnet's first address.
func gatewayOf(named, subnet string) string {
	if prefix, err := netip.ParsePrefix(subnet); named == "" && err == nil {
		return prefix.Masked().Addr().Next().String()
	}
	return named
}

func isOwnAddress(ip string) bool {
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(address net.Addr) bool { return strings.HasPrefix(address.String(), ip+"/") })
}
