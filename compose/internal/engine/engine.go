// Package engine talks to a Docker engine. Starting containers is left to Compose.
package engine

import (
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
	Digest string            // the registry's if the image came from one, and otherwise its ID
	Labels map[string]string // which its containers inherit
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
	Exposed       []int       // its own ports, published or not
	Ports         []Published // those asked for by number, which a listing omits while the container is down
}

// Event is a container's death ("die"), a kill for lack of memory ("oom") or a "pause".
type Event struct {
	Container, Action string
	ExitCode          int
}

// LogWindow chooses part of a container's log.
type LogWindow struct {
	Since       time.Time // by the engine's clock
	LatestStart bool      // in place of Since
	Lines       int       // only the last so many; 0 for all
	Follow      bool
}
