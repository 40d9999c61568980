package engine

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"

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
