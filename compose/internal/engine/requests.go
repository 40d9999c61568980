package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/confrun/confrun/compose/internal/port"
)

// List lists the resources of one kind that have each label, given as name or name=value. It includes
// containers that do not run.
func (c *Client) List(ctx context.Context, kind string, labels ...string) (resources []Resource, err error) {
	ctx, end := c.bounded(ctx)
	defer end(&err)
	wanted := filters.NewArgs()
	for _, label := range labels {
		wanted.Add("label", label)
	}
	switch kind {
	case Containers:
		containers, err := c.api.ContainerList(ctx, container.ListOptions{All: true, Filters: wanted})
		for _, one := range containers {
			resources = append(resources, containerOf(one))
		}
		return resources, err
	case Networks:
		networks, err := c.api.NetworkList(ctx, network.ListOptions{Filters: wanted})
		for _, one := range networks {
			resources = append(resources, Resource{Kind: kind, ID: one.ID, Name: one.Name, Labels: one.Labels})
		}
		return resources, err
	case Volumes:
		volumes, err := c.api.VolumeList(ctx, volume.ListOptions{Filters: wanted})
		for _, one := range volumes.Volumes {
			resources = append(resources, Resource{Kind: kind, ID: one.Name, Name: one.Name, Labels: one.Labels})
		}
		return resources, err
	}
	images, err := c.api.ImageList(ctx, image.ListOptions{Filters: wanted})
	for _, one := range images {
		resources = append(resources, Resource{Kind: kind, ID: one.ID, Name: strings.Join(one.RepoTags, " "), Labels: one.Labels})
	}
	return resources, err
}

// ListAll is List for several kinds.
func (c *Client) ListAll(ctx context.Context, kinds []string, labels ...string) (resources []Resource, failures error) {
	for _, kind := range kinds {
		found, err := c.List(ctx, kind, labels...)
		resources, failures = append(resources, found...), errors.Join(failures, err)
	}
	return resources, failures
}

func containerOf(listed container.Summary) Resource {
	r := Resource{Kind: Containers, ID: listed.ID, Image: listed.Image, ImageID: listed.ImageID, Labels: listed.Labels}
	for _, name := range listed.Names {
		if strings.Count(name, "/") == 1 { // the others are links
			r.Name = name[1:]
		}
	}
	for _, p := range listed.Ports {
		if p.PublicPort != 0 {
			r.Ports = append(r.Ports, Published{port.Port{Protocol: p.Type, Host: p.IP, Number: int(p.PublicPort)}, int(p.PrivatePort)})
		}
	}
	if listed.State == container.StateRunning {
		for _, mount := range listed.Mounts {
			r.Uses = append(r.Uses, Volumes+" "+mount.Name)
		}
		for name := range cmp.Or(listed.NetworkSettings, &container.NetworkSettingsSummary{}).Networks {
			r.Uses = append(r.Uses, Networks+" "+name)
		}
	}
	return r
}

// State inspects a container.
func (c *Client) State(ctx context.Context, id string) (_ State, err error) {
	ctx, end := c.bounded(ctx)
	defer end(&err)
	found, err := c.api.ContainerInspect(ctx, id)
	if errdefs.IsNotFound(err) {
		return State{ID: id, Status: "removed"}, nil
	}
	if err != nil {
		return State{}, err
	}
	state := State{
		ID: id, Status: found.State.Status, ExitCode: found.State.ExitCode, OOMKilled: found.State.OOMKilled,
		Restarts: found.RestartCount, Terminal: found.Config.Tty, Command: append([]string{found.Path}, found.Args...),
		Writable: slices.Sorted(maps.Keys(found.HostConfig.Tmpfs)),
	}
	if !found.HostConfig.ReadonlyRootfs {
		state.Writable = append(state.Writable, "/", "/dev/shm")
	}
	for _, mount := range found.Mounts {
		if mount.RW {
			state.Writable = append(state.Writable, mount.Destination)
		}
	}
	state.Started, _ = time.Parse(time.RFC3339Nano, found.State.StartedAt)
	state.Finished, _ = time.Parse(time.RFC3339Nano, found.State.FinishedAt)
	for own := range found.Config.ExposedPorts {
		state.Exposed = append(state.Exposed, own.Int())
	}
	for own, bindings := range found.HostConfig.PortBindings {
		for _, binding := range bindings {
			if number, _ := strconv.Atoi(binding.HostPort); number != 0 {
				state.Ports = append(state.Ports, Published{port.Port{Protocol: own.Proto(), Host: binding.HostIP, Number: number}, own.Int()})
			}
		}
	}
	if health := found.State.Health; health != nil {
		state.Health = health.Status
		if len(health.Log) > 0 {
			state.HealthLog = health.Log[len(health.Log)-1].Output
		}
		if check := found.Config.Healthcheck; check != nil && len(check.Test) > 1 {
			state.HealthTimeout = cmp.Or(check.Timeout, defaultHealthTimeout)
			if state.HealthCommand = check.Test[1:]; check.Test[0] == "CMD-SHELL" {
				state.HealthCommand = append([]string{"/bin/sh", "-c"}, check.Test[1:]...)
			}
		}
	}
	return state, nil
}

// Processes gives the command line of each of a container's processes, or the last column that some
// options of ps choose. It asks the runtime, which knows of a death before the engine does.
func (c *Client) Processes(ctx context.Context, id string, psOptions ...string) (commands []string, err error) {
	ctx, end := c.bounded(ctx)
	defer end(&err)
	top, err := c.api.ContainerTop(ctx, id, psOptions)
	for _, columns := range top.Processes {
		commands = append(commands, columns[len(columns)-1])
	}
	return commands, err
}

// Log writes a container's stdout and stderr since a time by the engine's clock. If lines is not 0, it writes
// only the last so many.
func (c *Client) Log(ctx context.Context, of State, since time.Time, lines int, follow bool, out io.Writer) (err error) {
	if !follow {
		var end func(*error)
		ctx, end = c.bounded(ctx)
		defer end(&err)
	}
	options := container.LogsOptions{ShowStdout: true, ShowStderr: true, Follow: follow && of.Status == "running", Since: stamp(since)}
	if lines > 0 {
		options.Tail = strconv.Itoa(lines)
	}
	log, err := c.api.ContainerLogs(ctx, of.ID, options)
	if err != nil {
		return err
	}
	defer log.Close()
	if of.Terminal {
		_, err = io.Copy(out, log)
	} else {
		_, err = stdcopy.StdCopy(out, out, log)
	}
	return err
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return fmt.Sprintf("%d.%09d", t.Unix(), t.Nanosecond())
}

// Events reports each of the containers' events with one of the actions, from since to until. With a
// zero until it goes on until the stream breaks. Of the past, the engine keeps only its last 256 events.
func (c *Client) Events(ctx context.Context, ids, actions []string, since, until time.Time, report func(Event)) (err error) {
	if !until.IsZero() {
		var end func(*error)
		ctx, end = c.bounded(ctx)
		defer end(&err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	wanted := filters.NewArgs(filters.Arg("type", "container"), filters.Arg("type", "network"))
	for _, action := range actions {
		wanted.Add("event", action)
	}
	messages, failed := c.api.Events(ctx, events.ListOptions{Since: stamp(since), Until: stamp(until), Filters: wanted})
	for {
		select {
		case message := <-messages:
			code, _ := strconv.Atoi(message.Actor.Attributes["exitCode"])
			// A network's event names its container only in an attribute, by which the engine cannot filter.
			id := message.Actor.ID
			if message.Type == events.NetworkEventType {
				id = message.Actor.Attributes["container"]
			}
			if slices.Contains(ids, id) {
				report(Event{id, string(message.Action), code})
			}
		case err := <-failed:
			if err == io.EOF && !until.IsZero() { //nolint:errorlint // a wrapped one is a connection that closed with no answer
				return nil
			}
			return fmt.Errorf("cannot tell whether a service ran out of memory, since the Docker engine's events broke off: %w", err)
		}
	}
}

// Restart stops a container, with a second's grace, and starts it again.
func (c *Client) Restart(ctx context.Context, id string) (err error) {
	ctx, end := c.bounded(ctx)
	defer end(&err)
	return c.api.ContainerRestart(ctx, id, container.StopOptions{Timeout: new(1)})
}

// Image inspects an image.
func (c *Client) Image(ctx context.Context, reference string) (_ Image, err error) {
	ctx, end := c.bounded(ctx)
	defer end(&err)
	found, err := c.api.ImageInspect(ctx, reference)
	result := Image{ID: found.ID, origins: found.RepoDigests}
	if found.Config != nil {
		result.Labels = found.Config.Labels
	}
	return result, unlessGone(err)
}

// Remove kills a container and removes it with its anonymous volumes, or removes another resource that nothing uses.
func (c *Client) Remove(ctx context.Context, resource Resource) (err error) {
	ctx, end := c.bounded(ctx)
	defer end(&err)
	switch resource.Kind {
	case Containers:
		err = c.api.ContainerRemove(ctx, resource.ID, container.RemoveOptions{Force: true, RemoveVolumes: true})
	case Networks:
		err = c.api.NetworkRemove(ctx, resource.ID)
	case Volumes:
		err = c.api.VolumeRemove(ctx, resource.ID, false)
	default:
		_, err = c.api.ImageRemove(ctx, resource.ID, image.RemoveOptions{PruneChildren: true})
	}
	return unlessGone(err)
}

func unlessGone(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
