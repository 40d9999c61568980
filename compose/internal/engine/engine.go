// Package engine talks to a Docker engine. Starting containers is left to Compose.
package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/port"
)

// The kinds of Resource.
const (
	Containers = "container"
	Networks   = "network"
	Volumes    = "volume"
	Images     = "image"
)

// Resource is a container, a network, a volume or an image, as a listing shows it.
type Resource struct {
	Kind, ID, Name string
	Labels         map[string]string

	// The rest is only for a container.
	Image, ImageID string
	Ports          []Published
	Uses           []string // "network NAME" and "volume NAME", while it runs
}

// Published is the host port at which a container's own port is reached.
type Published struct {
	port.Port
	Target int
}

// Image is an image that the engine has. Its zero value stands for one that is missing.
type Image struct {
	ID     string
	Labels map[string]string // which its containers inherit

	origins []string // repository@digest, for each registry that it came from or went to
}

// Digest gives the digest that the image has in the repository of that name, or else in any, or else its ID.
// The ID differs between an engine's two kinds of image store, and between processors.
func (i Image) Digest(name string) string {
	found := i.ID
	for at, origin := range slices.Sorted(slices.Values(i.origins)) {
		repository, digest, _ := strings.Cut(origin, "@")
		if strings.Contains("/"+name+":", "/"+repository+":") {
			return digest
		} else if at == 0 {
			found = digest
		}
	}
	return found
}

// State is what a container is doing.
type State struct {
	ID                string
	Status            string // created, running, paused, restarting, removing, exited or dead; "removed" once gone
	ExitCode          int
	OOMKilled         bool
	Restarts          int
	Started, Finished time.Time // the latest of each; zero for none
	Health            string    // "" without a healthcheck
	HealthLog         string    // what the last check printed
	HealthCommand     []string
	HealthTimeout     time.Duration
	Command           []string // with its entrypoint
	Writable          []string // where it can write, one path for each mount
	Terminal          bool
	Exposed           []int       // its own ports, published or not
	Ports             []Published // those asked for by number, which a listing omits while the container is down
}

// Event is a container's death ("die"), a kill for lack of memory ("oom"), a "pause", or its "disconnect" from a network.
type Event struct {
	Container, Action string
	ExitCode          int
}

// Pool keeps one Client for each engine. Its zero value is ready, and safe for concurrent use.
type Pool struct {
	mutex   sync.Mutex
	clients map[Endpoint]*Client
	// silent spares each stack a wait of its own for an engine that has just left one unanswered.
	silent map[Endpoint]silence
}

type silence struct {
	until time.Time
	err   error
}

// Current connects to the engine that the user has chosen.
func (p *Pool) Current(ctx context.Context) (*Client, error) { return p.At(ctx, Endpoint{}) }

// At connects to the engine at an endpoint. The zero Endpoint stands for the current one.
func (p *Pool) At(ctx context.Context, endpoint Endpoint) (*Client, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.clients == nil {
		p.clients, p.silent = map[Endpoint]*Client{}, map[Endpoint]silence{}
	}
	if p.clients[endpoint] == nil {
		began := time.Now()
		if last := p.silent[endpoint]; began.Before(last.until) {
			return nil, last.err
		}
		client, err := connect(ctx, endpoint)
		if err != nil {
			if time.Since(began) >= connectTimeout {
				p.silent[endpoint] = silence{time.Now().Add(connectTimeout), err}
			}
			return nil, err
		}
		p.clients[endpoint], p.clients[client.Endpoint] = client, client
	}
	return p.clients[endpoint], nil
}

// Close ends idle connections.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, client := range p.clients {
		client.api.Close()
	}
}
