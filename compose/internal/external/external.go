// Package external is the kind of stack that is already running. Its probes are all that can be seen of it.
package external

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/internal/probe"
)

type external struct{ *kind.Copy }

// New touches nothing.
func New(base *kind.Copy) kind.Broker { return external{base} }

// Resources names the broker in each way that another run, or another checkout, could know it.
func (e external) Resources() ([]string, error) {
	resources := []string{fmt.Sprintf("stack %s of project %s", e.Spec.Name, e.Store.Project)}
	settings, err := e.Settings()
	if err != nil {
		return nil, err
	}
	if len(settings) > 0 {
		resources = append(resources, fmt.Sprintf("stack %s with settings %.4x", e.Spec.Name, sha256.Sum256(fmt.Appendf(nil, "%q", settings))))
	}
	for _, one := range e.Spec.Ready {
		if one.Address == "" {
			continue
		}
		address, err := e.Expand(one.Address)
		if err != nil {
			return nil, err
		}
		probed := port.Parse(address)
		if probed.Number == 0 {
			return nil, fmt.Errorf("the %s probe needs host:port, and %s gives something else", one.Kind, one.Address)
		}
		resources = append(resources, port.OnHost(probed.Name(), probed.Host))
	}
	return resources, nil
}

// Listeners gives the addresses that a `tcp` probe dials anyway, or without probes the brokers on this machine that the
// tests' URLs name.
func (e external) Listeners() (listeners []kind.Listener) {
	if len(e.Spec.Ready) == 0 {
		return e.localBrokers()
	}
	for _, one := range e.Spec.Ready {
		if address, err := e.Expand(one.Address); err == nil && one.Kind == "tcp" && !one.TLS {
			listeners = append(listeners, kind.Listener{Address: one.Address, Ports: []int{port.Parse(address).Number}})
		}
	}
	return listeners
}

// programs gives the usual server for each scheme, by which its protocol is recognised.
var programs = map[string]string{"redis": "redis", "amqp": "rabbitmq", "nats": "nats", "mqtt": "mosquitto", "postgres": "postgres", "postgresql": "postgres", "pulsar": "pulsar"}

// localBrokers leaves another machine's alone, where a connection may be counted or billed.
func (e external) localBrokers() (listeners []kind.Listener) {
	settings, _ := e.Settings() // Resources reports a variable that cannot be expanded
	for _, setting := range settings {
		_, value, _ := strings.Cut(setting, "=")
		found, err := url.Parse(value)
		if err != nil || programs[found.Scheme] == "" || !port.IsLocal(found.Hostname()) {
			continue
		}
		address := found.Host
		if found.Port() == "" {
			address = net.JoinHostPort(found.Hostname(), strconv.Itoa(probe.UsualPort(programs[found.Scheme])))
		}
		if !slices.ContainsFunc(listeners, func(l kind.Listener) bool { return l.Address == address }) {
			listeners = append(listeners, kind.Listener{Address: address, Command: []string{programs[found.Scheme]}, Ports: []int{port.Parse(address).Number}})
		}
	}
	return listeners
}

func (external) Follow(context.Context, func(error), func(error)) {}
func (external) Frozen(context.Context, string) error             { return nil }
func (external) FullDisk(context.Context) error                   { return nil }
func (external) Commands(context.Context) ([]string, error)       { return nil, errors.ErrUnsupported }
func (external) Target(string) probe.Target                       { return probe.Target{} }
func (external) Logs(string) ([]kind.Log, error)                  { return nil, nil }
func (external) Stopped(context.Context) error                    { return nil }
