// Package containers is the kind of stack that is made of compose files.
package containers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/compose/internal/state"
	"github.com/confrun/confrun/internal/probe"
)

// Project is one copy of a stack, as a Compose project. It implements kind.Owned.
type Project struct {
	*kind.Copy
	compose func() (CLI, error)
	client  *engine.Client
	source  model.Source
	model   *model.Model
	changes model.Changes

	missing []string // images that Compose has to pull
	members []member
	// toRestart are the services that a step has yet to restart. Until then they may exit.
	toRestart []string
	readyAt   time.Time // by the engine's clock; any event since is a loss
	outage    atomic.Pointer[outage]
}

// member is one of the stack's containers.
type member struct {
	engine.Resource
	service string
	job     bool
	found   engine.State // when it was listed
}

func (m member) String() string {
	if m.job {
		return "job " + m.service
	}
	return "service " + m.service
}

// New connects to the engine and reads the stack's files.
func New(ctx context.Context, base *kind.Copy, compose func() (CLI, error), isolate bool) (_ *Project, err error) {
	c := &Project{Copy: base, compose: compose, source: model.SourceOf(base.Store.Root, base.Spec), changes: model.Changes{
		Isolate:     isolate,
		ImagePrefix: state.NamePrefix(base.Spec.Name) + base.Store.Project,
		ImageLabels: map[string]string{engine.LabelImage: base.Store.Project},
	}}
	if c.client, err = c.Store.Engines.Current(ctx); err != nil {
		return nil, err
	}
	if c.model, err = model.Load(ctx, c.source); err != nil {
		return nil, fmt.Errorf("cannot read its compose files: %w", err)
	}
	if lasting := c.model.LastingData(); c.Spec.Fresh && lasting != "" {
		return nil, fmt.Errorf("it is `fresh`, but %s, which would carry data from one copy to the next: use a volume of the stack's own, or mount it read-only (`:ro`)", lasting)
	}
	if host := c.client.Host; !port.IsLocal(host.Name) {
		c.changes.Host, c.changes.Gateway = host.Name, host.Gateway
	}
	c.Values, c.GuessedSecrets, c.Placeholders = c.model.Values, c.model.GuessedSecrets(), kind.AddressPlaceholders(c.address)
	c.Placeholders["container"] = func(service string) (string, error) {
		first, err := c.first(service)
		return first.ID, err
	}
	return c, nil
}

// find lists the copy's containers.
func (c *Project) find(ctx context.Context) error {
	listed, err := c.client.List(ctx, engine.Containers, engine.LabelCopy+"="+c.Record.Name)
	if err != nil {
		return err
	}
	slices.SortFunc(listed, func(a, b engine.Resource) int { return cmp.Compare(a.Name, b.Name) })
	c.members, c.Images, c.NewPorts = nil, map[string]string{}, nil
	for _, container := range slices.DeleteFunc(listed, func(r engine.Resource) bool { return r.Labels[engine.LabelHook] != "" }) {
		service := container.Labels[engine.LabelService]
		found, err := c.client.State(ctx, container.ID)
		image, imageErr := c.identify(ctx, service, container.ImageID)
		if err = cmp.Or(err, imageErr); err != nil {
			return err
		}
		container.Ports = append(found.Ports, container.Ports...)
		c.members = append(c.members, member{container, service, c.model.IsJob(service), found})
		for _, published := range container.Ports {
			c.NewPorts = append(c.NewPorts, published.Port)
		}
		c.Images[service] = image
	}
	if c.changes.Isolate {
		c.OldPorts = slices.DeleteFunc(c.model.Needs(false).Ports, func(old port.Port) bool {
			return slices.ContainsFunc(c.NewPorts, func(p port.Port) bool { return p.Number == old.Number })
		})
	}
	return nil
}

// of gives a service's containers, or for "" all that must stay up. It fails if there is none.
func (c *Project) of(service string) ([]member, error) {
	members := slices.DeleteFunc(slices.Clone(c.members), func(m member) bool { return m.service != service && (service != "" || m.job) })
	if len(members) == 0 {
		return nil, fmt.Errorf("no service %q runs in this stack; its services are %s", service, strings.Join(c.model.ServiceNames(), ", "))
	}
	return members, nil
}

func (c *Project) first(service string) (member, error) {
	members, err := c.of(service)
	if err != nil {
		return member{}, err
	}
	return members[0], nil
}

// longRunning gives the containers that must stay up.
func (c *Project) longRunning() []member {
	members, _ := c.of("")
	return members
}

func (c *Project) address(service string, own int) (port.Port, error) {
	service = c.model.NetworkOwner(service)
	first, err := c.first(service)
	if err != nil || c.model.OnHostNetwork(service) {
		return port.TCP(c.client.Host.Name, own), err
	}
	var all []string
	var found []engine.Published
	for _, published := range first.Ports {
		if all = append(all, fmt.Sprint(published.Target)); published.Target == own {
			found = append(found, published)
		}
	}
	if len(found) == 0 {
		slices.Sort(all)
		list := cmp.Or(strings.Join(slices.Compact(all), ", "), "none")
		return port.Port{}, fmt.Errorf("service %s does not publish its port %d; of its own ports it publishes %s", service, own, list)
	}
	preferred := slices.IndexFunc(found, func(p engine.Published) bool { return p.Protocol == "tcp" && !strings.Contains(p.Host, ":") })
	return c.reach(found[max(0, preferred)])
}

// reach says where a published port is reached from this machine.
func (c *Project) reach(p engine.Published) (port.Port, error) {
	switch host := c.client.Host.Name; {
	case port.IsAny(p.Host):
		p.Host = host
	case net.ParseIP(p.Host).IsLoopback() && !port.IsLocal(host):
		return port.Port{}, fmt.Errorf("port %d is published only on %s of the engine's machine, %s, and cannot be reached from here: publish it without that address, or set `%s: true` on its service", p.Target, p.Host, host, model.RemoteKey)
	}
	return p.Port, nil
}

// Target gives a service's settings, and each address at which the stack publishes a port.
func (c *Project) Target(service string) probe.Target {
	target := probe.Target{Direct: c.model.OnHostNetwork(service)}
	if config, known := c.model.Services[service]; known {
		target.Env, target.Command = config.Environment.ToMapping(), config.Command
	}
	for _, m := range c.members {
		for _, published := range m.Ports {
			if reached, err := c.reach(published); err == nil && !target.Direct {
				target.Published = append(target.Published, reached.Address())
			}
		}
	}
	return target
}

// Logs gives the log of each of a service's containers, or for "" of each that is no job.
func (c *Project) Logs(service string) (logs []kind.Log, err error) {
	members, err := c.of(service)
	for _, m := range members {
		logs = append(logs, c.log(m))
	}
	return logs, err
}

// log counts positions in nanoseconds of the engine's clock.
func (c *Project) log(m member) kind.Log {
	return kind.Log{
		Name: m.String(), Service: m.service, Job: m.job, MayAlarm: slices.Contains(m.found.Exposed, probe.Named("amqp").Port),
		Now: func() int64 { return c.client.Now().UnixNano() },
		Read: func(ctx context.Context, w kind.Window, out io.Writer) error {
			state, err := c.client.State(ctx, m.ID)
			if err != nil {
				return err
			}
			since := time.Unix(0, w.From)
			if w.From == kind.LatestStart {
				since = beforeLatestRun(state, slices.Contains(kind.RestartedBy(c.Spec.AfterStart), m.service))
			}
			return c.client.Log(ctx, state, since, w.Lines, w.Follow, out)
		},
	}
}

// beforeLatestRun gives a time that parts a container's latest run from the earlier ones in its log. Its start
// time will not do, since older engines take that after the container may have written its first lines.
func beforeLatestRun(state engine.State, restartedByStep bool) time.Time {
	switch {
	case !state.Finished.IsZero() && state.Finished.Before(state.Started):
		return state.Finished.Add(state.Started.Sub(state.Finished) / 2)
	case state.Finished.IsZero(), state.Restarts == 0 && !restartedByStep:
		return time.Time{}
	}
	return state.Started
}

// Commands lists the processes of each container that is no job.
func (c *Project) Commands(ctx context.Context) (commands []string, err error) {
	for _, m := range c.longRunning() {
		own, err := c.client.Processes(ctx, m.ID)
		if err != nil {
			return nil, err
		}
		commands = append(commands, own...)
	}
	return commands, nil
}
