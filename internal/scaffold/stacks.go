package scaffold

import (
	"fmt"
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
	Fresh                             bool
	Parallel                          int
	services                          []*survey.Service
	Ready                             []*survey.Service
	Env                               map[string]string
}

// stackOf makes one stack of the services that some tests need at once.
func stackOf(services ...*survey.Service) stack {
	s := stack{Isolate: true, Parallel: 1, services: services, Env: map[string]string{}}
	s.Name = strings.Join(slices.Sorted(slices.Values(lists.Mapped(services, func(service *survey.Service) string { return service.Label }))), "-")
	for _, service := range services {
		if !slices.ContainsFunc(s.Ready, service.Is) {
			s.Ready = append(s.Ready, service)
		}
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

// layStacks gives each transport a stack, and adds those that were asked for. Stacks become one if they would start one
// service on a fixed port, or differ only in brokers that are quick to start.
func (s *scaffolding) layStacks(d *draft) error {
	sets := lists.Mapped(d.Transports, func(t *transport) []*broker.Broker { return t.brokers })
	sets = append(sets, lists.Mapped(s.recipes, func(b *broker.Broker) []*broker.Broker { return []*broker.Broker{b} })...)
	needs := lists.Mapped(sets, func(brokers []*broker.Broker) []*survey.Service {
		return lists.Kept(s.services, func(service *survey.Service) bool { return slices.Contains(brokers, service.Broker) })
	})
	for grew := true; grew; {
		grew = false
		for i := range needs {
			for _, other := range needs {
				joined := lists.Added(slices.Clone(needs[i]), other...)
				belongTogether := shareAPort(needs[i], other) || sameHeavyBrokers(needs[i], other)
				if len(joined) > len(needs[i]) && belongTogether && clash(joined) == nil {
					needs[i], grew = lists.Kept(s.services, func(service *survey.Service) bool { return slices.Contains(joined, service) }), true
				}
			}
		}
	}
	d.Stacks = nil
	for i, services := range needs {
		if err := clash(services); err != nil {
			return err
		}
		st := stackOf(services...)
		if i < len(d.Transports) {
			d.Transports[i].Stack = st.Name
		}
		if st.Name != "" && !slices.ContainsFunc(d.Stacks, func(other stack) bool { return other.Name == st.Name }) {
			d.Stacks = append(d.Stacks, st)
		}
	}
	return nil
}

func shareAPort(a, b []*survey.Service) bool {
	return slices.ContainsFunc(a, func(one *survey.Service) bool {
		return slices.ContainsFunc(b, func(other *survey.Service) bool { return one.Is(other) && one.Clashes(other) })
	})
}

// sameHeavyBrokers is false where joining would have one broker's tests wait for another that is slow to start.
func sameHeavyBrokers(a, b []*survey.Service) bool {
	isHeavy := func(service *survey.Service) bool { return !service.Broker.Light }
	return slices.ContainsFunc(a, isHeavy) && slices.Equal(lists.Kept(a, isHeavy), lists.Kept(b, isHeavy))
}

// clash refuses services that could not run at once.
func clash(services []*survey.Service) error {
	for i, one := range services {
		for _, other := range services[:i] {
			if !one.Is(other) && one.Clashes(other) {
				return fmt.Errorf("some tests need both %s (%s) and %s (%s), which want the same port; give one another port, or name only the folders to take, as in `confrun init PATH`",
					one.Name, one.Compose[0], other.Name, other.Compose[0])
			}
		}
	}
	return nil
}

// uses reports whether one of the draft's stacks starts the service.
func (d draft) uses(service *survey.Service) bool {
	return slices.ContainsFunc(d.Stacks, func(st stack) bool { return slices.Contains(st.services, service) })
}

// brokerNames is the same for the same brokers in any order.
func brokerNames(brokers []*broker.Broker) string {
	return strings.Join(slices.Sorted(slices.Values(lists.Mapped(brokers, func(b *broker.Broker) string { return b.Name }))), "-")
}
