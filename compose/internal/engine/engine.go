// Package engine talks to a Docker engine. Starting containers is left to Compose.
package engine

import (
	"strings"
	"time"
)

// Container is one of the engine's containers, as a listing shows it.
type Container struct {
	ID, Name, Image, ImageID string
	Labels                   map[string]string
	Ports                    []Port
	Uses                     []string // "network NAME" and "volume NAME", while it runs
}

// Port is a container's port and where it is published.
type Port struct {
	Protocol, HostIP  string
	Target, Published int
}

// State is what a container is doing.
type State struct {
	Status        string // created, running, paused, restarting, removing, exited or dead; "removed" once gone
	ExitCode      int
	OOMKilled     bool
	Restarts      int
	Started       time.Time
	Health        string // "" without a healthcheck
	HealthLog     string // what the last check printed
	HealthCommand []string
	Terminal      bool
	Exposed       []int  // its own ports, published or not
	Ports         []Port // those asked for by number, which a listing omits while the container is down
}

// Resource is a network, a volume or an image.
type Resource struct {
	Kind, ID, Name string
	Labels         map[string]string
}

// The kinds of Resource.
const (
	Network = "network"
	Volume  = "volume"
	Image   = "image"
)

// Event is a container's death ("die"), a kill for memory ("oom") or a "pause".
type Event struct {
	Container, Action, ExitCode string
}

// LogWindow chooses part of a container's log.
type LogWindow struct {
	Since  time.Time // by the engine's clock
	Lines  int       // only the last so many; 0 for all
	Follow bool
}

// pinned gives image@digest: the registry's digest where the image came from one, else its id.
func pinned(name, id string, repoDigests []string) string {
	if strings.Contains(name, "@") {
		return name
	}
	if len(repoDigests) > 0 {
		_, id, _ = strings.Cut(repoDigests[0], "@")
	}
	return name + "@" + id
}
