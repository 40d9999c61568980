package compose

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/model"
)

const orIsolate = "or set `isolate: true` on the stack"

func (c *containers) needs() model.Needs {
	needs := c.model.Needs(c.copy.Isolate)
	for _, probe := range c.stack.spec.Ready {
		if probe.Port != 0 && c.model.OnHostNetwork(probe.Service) {
			needs.Ports = append(needs.Ports, model.Port{Protocol: "tcp", Number: probe.Port})
		}
	}
	return needs
}

func (c *containers) things(needs model.Needs) []string {
	var things []string
	for _, port := range needs.Ports {
		things = append(things, portThing(c.copy.Host, port.Protocol, port.Number))
	}
	for prefix, names := range map[string][]string{"container name ": needs.Containers, "network ": needs.Networks, "volume ": needs.Volumes, "": needs.Borrowed} {
		for _, name := range names {
			things = append(things, onHost(prefix+name, c.copy.Host))
		}
	}
	return things
}

// checkClashes fails if anything has what the stack needs, now that no live confrun of this user does.
// It gives the ports that containers publish.
func (c *containers) checkClashes(ctx context.Context, needs model.Needs) (published []int, err error) {
	others, err := c.client.Containers(ctx)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		thing, advice := "", ", "+orIsolate
		// A namesake on a shared network would get half of the stack's own traffic.
		if name := cmp.Or(other.Labels[labelService], other.Name); slices.Contains(c.model.Services(), name) {
			if shared := slices.IndexFunc(other.Uses, func(used string) bool { return slices.Contains(needs.Borrowed, used) }); shared >= 0 {
				thing, advice = fmt.Sprintf("the place of %s on the %s", name, other.Uses[shared]), ""
			}
		}
		if slices.Contains(needs.Containers, other.Name) {
			thing = "the container name " + other.Name
		}
		for _, port := range other.Ports {
			published = append(published, port.Published)
			if slices.ContainsFunc(needs.Ports, func(wanted model.Port) bool { return overlap(wanted, port) }) {
				thing = portThing("", port.Protocol, port.Published)
			}
		}
		if thing != "" {
			if err := c.clash(ctx, thing, "the container "+other.Name, advice, other.Labels); err != nil {
				return nil, err
			}
		}
	}
	for kind, names := range map[string][]string{engine.Network: needs.Networks, engine.Volume: needs.Volumes} {
		if err := c.checkNames(ctx, kind, names); err != nil {
			return nil, err
		}
	}
	if c.client.Host.Local() {
		for _, port := range needs.Ports {
			if err := checkFree(ctx, port); err != nil {
				return nil, fmt.Errorf("%w: stop that, %s", err, orIsolate)
			}
		}
	}
	return published, nil
}

func overlap(wanted model.Port, taken engine.Port) bool {
	all := func(ip string) bool { return ip == "" || net.ParseIP(ip).IsUnspecified() }
	return wanted.Number == taken.Published && wanted.Protocol == taken.Protocol &&
		(all(wanted.HostIP) || all(taken.HostIP) || wanted.HostIP == taken.HostIP)
}

// checkNames matters because Compose would use an existing network or volume, with the user's data in it.
func (c *containers) checkNames(ctx context.Context, kind string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	others, err := c.client.Resources(ctx, kind)
	for _, other := range others {
		if err == nil && slices.Contains(names, other.Name) {
			err = c.clash(ctx, "the name "+other.Name, "a "+kind, ", "+orIsolate, other.Labels)
		}
	}
	return err
}

// clash removes this project's own leftover, and names anything else.
func (c *containers) clash(ctx context.Context, thing, holder, advice string, labels map[string]string) error {
	s := c.stack
	switch project := labels[labelComposeProject]; {
	case labels[labelCopy] != "" && labels[labelProject] == s.host.project:
		return s.evict(ctx, s.host.recordOf(c.client, labels), thing)
	case labels[labelCopy] != "":
		return fmt.Errorf("%s is taken by %s, of confrun's stack %s in %s: run `confrun down` there%s", thing, holder, labels[labelStack], labels[labelRoot], advice)
	case project != "":
		holder += " of the Compose project " + project
	}
	return fmt.Errorf("%s is taken by %s, which confrun did not start and leaves alone: remove it%s", thing, holder, advice)
}
