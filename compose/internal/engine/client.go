package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/internal/sys/files"
)

const (
	defaultURL           = client.DefaultDockerHost
	connectTimeout       = 20 * time.Second
	defaultHealthTimeout = 30 * time.Second // the engine's own
)

// Client is a connection to an engine. This is the only file that names Docker's own types.
type Client struct {
	Endpoint Endpoint
	Host     Host
	api      *client.Client
	ahead    time.Duration // how far the engine's clock is ahead of ours, at least

	requestTimeout time.Duration
	stalled        atomic.Bool // the latest request got no answer
}

// connect returns once the engine has answered.
func connect(ctx context.Context, endpoint Endpoint) (_ *Client, err error) {
	if endpoint.URL == "" {
		if endpoint, err = Resolve(ctx); err != nil {
			return nil, err
		}
	}
	options := []client.Opt{client.WithHost(endpoint.URL)}
	if endpoint.CertPath != "" || strings.HasPrefix(endpoint.URL, "ssh://") {
		options = []client.Opt{client.WithHost("http://docker.invalid"), client.WithDialContext(endpoint.dialThroughCLI)}
	}
	api, err := client.NewClientWithOpts(options...)
	if err != nil {
		return nil, fmt.Errorf("cannot use the Docker engine at %s: %w", endpoint.URL, err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	c := &Client{Endpoint: endpoint, api: api, requestTimeout: requestTimeout}
	ping, err := api.Ping(ctx)
	if err == nil {
		api.NegotiateAPIVersionPing(ping)
		err = c.readClock(ctx)
	}
	if err == nil {
		c.Host, err = findHost(endpoint, os.Getenv(hostOverride), files.IsRegular("/.dockerenv"), func() (string, error) { return c.gateway(ctx) })
	}
	if err != nil {
		api.Close()
		why := ""
		if !strings.Contains(err.Error(), "Is the docker daemon running") {
			why = " (" + err.Error() + ")"
		}
		return nil, fmt.Errorf("no Docker engine answers at %s%s: start one, or set DOCKER_HOST", endpoint.URL, why)
	}
	return c, nil
}

func (c *Client) readClock(ctx context.Context) error {
	if runtime.GOOS == "linux" && c.Endpoint.URL == defaultURL {
		return nil
	}
	info, err := c.api.Info(ctx)
	if now, parseErr := time.Parse(time.RFC3339Nano, info.SystemTime); parseErr == nil {
		c.ahead = time.Until(now)
	}
	return err
}

// gateway gives the address at which a container reaches the engine's machine, or "" if confrun shares
// the engine's own network, as it does beside an engine in the same container.
func (c *Client) gateway(ctx context.Context) (string, error) {
	bridge, err := c.api.NetworkInspect(ctx, network.NetworkBridge, network.InspectOptions{})
	if err != nil || len(bridge.IPAM.Config) == 0 {
		return "", unlessGone(err)
	}
	gateway := gatewayOf(bridge.IPAM.Config[0].Gateway, bridge.IPAM.Config[0].Subnet)
	if isOwnAddress(gateway) {
		return "", nil
	}
	// A rootless engine has its bridge in a network of its own.
	info, err := c.api.Info(ctx)
	if name, _ := os.Hostname(); err != nil || name == info.Name {
		return "", err
	}
	return gateway, nil
}

// Now is the time by the engine's clock.
func (c *Client) Now() time.Time { return time.Now().Add(c.ahead) }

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

// Exec runs a command in a container and gives its exit code.
func (c *Client) Exec(ctx context.Context, id string, argv []string, out io.Writer) (int, error) {
	created, err := c.api.ContainerExecCreate(ctx, id, container.ExecOptions{Cmd: argv, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return 0, err
	}
	attached, err := c.attach(ctx, created.ID)
	if err != nil {
		return 0, err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	if _, err := stdcopy.StdCopy(out, out, attached.Reader); err != nil {
		return 0, errors.Join(ctx.Err(), err)
	}
	for {
		ended, err := c.api.ContainerExecInspect(ctx, created.ID)
		if err != nil || !ended.Running {
			return ended.ExitCode, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// attach returns when ctx ends, which Docker's client does not while it waits for the engine to take the connection over.
func (c *Client) attach(ctx context.Context, execID string) (types.HijackedResponse, error) {
	var attached types.HijackedResponse
	done := make(chan error, 1)
	go func() {
		var err error
		attached, err = c.api.ContainerExecAttach(ctx, execID, container.ExecAttachOptions{})
		done <- err
	}()
	select {
	case err := <-done:
		return attached, err
	case <-ctx.Done():
		go func() {
			if <-done == nil {
				attached.Close()
			}
		}()
		return types.HijackedResponse{}, ctx.Err()
	}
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
