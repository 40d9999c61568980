package scaffold

import (
	"maps"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
)

// stack is one entry under `stacks`.
type stack struct {
	Name                              string
	Compose, Services, Jobs, Profiles []string
	Isolate, Emulator                 bool
	Ready                             []*survey.Service
	Env                               map[string]string
}

// stackOf makes one stack of the services that some tests need at once.
func stackOf(services ...*survey.Service) stack {
	s := stack{Isolate: true, Ready: services, Env: map[string]string{}}
	s.Name = brokerNames(lists.Mapped(services, func(service *survey.Service) *broker.Broker { return service.Broker }))
	for _, service := range services {
		s.Compose, s.Profiles = lists.Added(s.Compose, service.Compose...), lists.Added(s.Profiles, service.Profiles...)
		s.Services, s.Jobs = lists.Added(s.Services, service.Start...), lists.Added(s.Jobs, service.Jobs...)
		s.Isolate, s.Emulator = s.Isolate && service.Isolate, s.Emulator || service.Broker.Emulated
		maps.Copy(s.Env, service.Env)
	}
	if !slices.ContainsFunc(services, func(service *survey.Service) bool { return service.Among }) {
		s.Services = nil
	}
	return s
}

// service gives what starts a broker, or nil.
func (s *scaffolding) service(b *broker.Broker) *survey.Service {
	if at := slices.IndexFunc(s.services, func(service *survey.Service) bool { return service.Broker == b }); at >= 0 {
		return s.services[at]
	}
	return nil
}

// stackFor gives the stack of those of the brokers that can be started. It has no name if there are none.
func (s *scaffolding) stackFor(brokers []*broker.Broker) stack {
	return stackOf(lists.Kept(s.services, func(service *survey.Service) bool { return slices.Contains(brokers, service.Broker) })...)
}

// brokerNames is the same for the same brokers in any order.
func brokerNames(brokers []*broker.Broker) string {
	return strings.Join(slices.Sorted(slices.Values(lists.Mapped(brokers, func(b *broker.Broker) string { return b.Name }))), "-")
}
