package compose

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/model"
)

// containers is a copy of a compose stack.
type containers struct {
	stack  *Stack
	client *engine.Client
	model  *model.Model
	copy   model.Copy

	missing []string // images that Compose has to pull
	members []member

	// Once it is ready, any other start time of a container, and any event since, is a loss.
	started map[string]time.Time
	since   time.Time
	// toRestart are the services that a step has yet to restart. Until then they may exit.
	toRestart []string
}

type member struct {
	engine.Container
	service       string
	job           bool
	healthCommand []string // nil without a healthcheck
	exposed       []int
}

func (m member) String() string {
	if m.job {
		return "job " + m.service
	}
	return "service " + m.service
}

// find lists a copy's containers.
func (c *containers) find(ctx context.Context, name string) error {
	listed, err := c.client.Containers(ctx, labelCopy+"="+name)
	if err != nil {
		return err
	}
	slices.SortFunc(listed, func(a, b engine.Container) int { return cmp.Compare(a.Name, b.Name) })
	c.members, c.stack.images = nil, map[string]string{}
	for _, container := range listed {
		if container.Labels[labelHook] != "" {
			continue
		}
		service := container.Labels[labelService]
		state, err := c.client.State(ctx, container.ID)
		if err != nil {
			return err
		}
		container.Ports = append(state.Ports, container.Ports...)
		c.members = append(c.members, member{container, service, c.model.IsJob(service), state.HealthCommand, state.Exposed})
		// A built image's own name differs from checkout to checkout.
		if _, c.stack.images[service], err = c.client.Image(ctx, container.ImageID, cmp.Or(c.model.Image(service).Name, service)); err != nil {
			return err
		}
	}
	return nil
}

// of gives a service's containers, or for "" all that must stay up.
func (c *containers) of(service string) []member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m member) bool { return m.service != service && (service != "" || m.job) })
}

func (c *containers) named(service string) ([]member, error) {
	members := c.of(service)
	if len(members) == 0 {
		return nil, unplaceable{fmt.Errorf("no service %q runs in this stack; its services are %s", service, strings.Join(c.model.Services(), ", "))}
	}
	return members, nil
}

func (c *containers) placeholders() map[string]any {
	funcs := addressPlaceholders(c.address)
	funcs["container"] = func(service string) (string, error) {
		members, err := c.named(service)
		if err != nil {
			return "", err
		}
		return members[0].ID, nil
	}
	return funcs
}

func (c *containers) address(service string, target int) (host string, port int, err error) {
	service = c.model.NetworkOwner(service)
	members, err := c.named(service)
	if err != nil || c.model.OnHostNetwork(service) {
		return c.client.Host.Name, target, err
	}
	var others []string
	var found []engine.Port
	for _, published := range members[0].Ports {
		if published.Target == target {
			found = append(found, published)
		}
		others = append(others, fmt.Sprint(published.Target))
	}
	if len(found) == 0 {
		slices.Sort(others)
		list := cmp.Or(strings.Join(slices.Compact(others), ", "), "none")
		return "", 0, unplaceable{fmt.Errorf("service %s does not publish its port %d; of its own ports it publishes %s", service, target, list)}
	}
	best := found[max(0, slices.IndexFunc(found, func(p engine.Port) bool { return p.Protocol == "tcp" && !strings.Contains(p.HostIP, ":") }))]
	host, err = reachedAt(c.client.Host, best)
	return host, best.Published, err
}

func reachedAt(host engine.Host, port engine.Port) (string, error) {
	ip := net.ParseIP(port.HostIP)
	switch {
	case ip == nil || ip.IsUnspecified():
		return host.Name, nil
	case ip.IsLoopback() && !host.Local():
		return "", unplaceable{fmt.Errorf("port %d is published only on %s of the engine's machine, %s, and cannot be reached from here: publish it without that address, or set `%s: true` on its service", port.Target, ip, host.Name, model.RemoteKey)}
	}
	return port.HostIP, nil
}

func (c *containers) publishedAddresses() []string {
	var addresses []string
	for _, m := range c.members {
		for _, port := range m.Ports {
			if host, err := reachedAt(c.client.Host, port); err == nil {
				addresses = append(addresses, joinHostPort(host, port.Published))
			}
		}
	}
	return addresses
}
