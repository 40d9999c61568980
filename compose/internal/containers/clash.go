package containers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/compose/internal/port"
)

const orIsolate = ", or set `isolate: true` on the stack"

func (c *Project) needs() model.Needs {
	needs := c.model.Needs(c.changes.Isolate)
	for _, probe := range c.Spec.Ready {
		if probe.Port != 0 && c.model.OnHostNetwork(probe.Service) {
			needs.Ports = append(needs.Ports, port.TCP("", probe.Port))
		}
	}
	return needs
}

// Resources names its fixed ports, names and subnets, and the external networks and volumes that it uses.
func (c *Project) Resources() (resources []string, err error) {
	needs := c.needs()
	for _, needed := range needs.Ports {
		needs.Names = append(needs.Names, needed.Name())
	}
	for _, name := range slices.Concat(needs.Names, needs.Borrowed) {
		resources = append(resources, port.OnHost(name, c.changes.Host))
	}
	return resources, nil
}

// checkClashes fails if a container or program has a port or name that the stack needs. The locks have already
// ruled out this user's live runs. It gives the ports that other containers publish.
func (c *Project) checkClashes(ctx context.Context) (published []int, err error) {
	needs, kinds := c.needs(), []string{engine.Containers}
	if len(needs.Names) > 0 { // Compose would use an existing network or volume, with the user's data in it
		kinds = append(kinds, engine.Networks, engine.Volumes)
	}
	others, err := c.client.ListAll(ctx, kinds)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		for _, taken := range other.Ports {
			published = append(published, taken.Number)
		}
		if resource, advice := c.clashWith(other, needs); resource != "" {
			if err := c.resolveClash(ctx, other, resource, advice); err != nil {
				return nil, err
			}
		}
	}
	for _, needed := range needs.Ports {
		if c.changes.Host != "" {
			break // they are ports of another machine
		}
		if err := needed.CheckFree(ctx); err != nil {
			return nil, fmt.Errorf("%w: stop that%s", err, orIsolate)
		}
	}
	return published, nil
}

// clashWith names what another container, network or volume has that the stack needs, or gives "".
func (c *Project) clashWith(other engine.Resource, needs model.Needs) (resource, advice string) {
	for _, taken := range other.Ports {
		if slices.ContainsFunc(needs.Ports, func(needed port.Port) bool { return overlap(needed, taken.Port) }) {
			return taken.Name(), orIsolate
		}
	}
	service := cmp.Or(other.Labels[engine.LabelService], other.Name)
	shared := slices.IndexFunc(other.Uses, func(used string) bool { return slices.Contains(needs.Borrowed, used) })
	switch {
	case other.Kind == engine.Containers && slices.Contains(needs.Names, "container name "+other.Name):
		return "the container name " + other.Name, orIsolate
	case other.Kind != engine.Containers && slices.Contains(needs.Names, other.Kind+" "+other.Name):
		return "the name " + other.Name, orIsolate
	case shared >= 0 && slices.Contains(c.model.ServiceNames(), service): // it would get half of the stack's own traffic
		return fmt.Sprintf("the place of %s on the %s", service, other.Uses[shared]), ""
	}
	return "", ""
}

func overlap(a, b port.Port) bool {
	return a.Name() == b.Name() && (port.IsAny(a.Host) || port.IsAny(b.Host) || a.Host == b.Host)
}

// resolveClash removes this project's own leftover, and names anything else in an error.
func (c *Project) resolveClash(ctx context.Context, other engine.Resource, resource, advice string) error {
	holder, labels := "a "+other.Kind, other.Labels
	if other.Kind == engine.Containers {
		holder = "the container " + other.Name
	}
	switch name, stack := labels[engine.LabelCopy], labels[engine.LabelStack]; {
	case c.Store.Owns(other):
		return c.Evict(ctx, c.Store.NewRecord(name, stack, &c.client.Endpoint), resource)
	case name != "":
		return fmt.Errorf("%s is taken by %s, of confrun's stack %s in %s: run `confrun down` there%s", resource, holder, stack, labels[engine.LabelRoot], advice)
	case labels[engine.LabelComposeProject] != "":
		holder += " of the Compose project " + labels[engine.LabelComposeProject]
	}
	return fmt.Errorf("%s is taken by %s, which confrun did not start and leaves alone: remove it%s", resource, holder, advice)
}
