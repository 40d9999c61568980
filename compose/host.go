// Package compose gives one stack's life: up, ready, watch, down. A stack is made of compose files,
// or is a local process, or is already running.
//
// All that it starts is labelled and on record first, so that a later run can remove what a killed
// one left. It never removes, or hands to the tests, anything that it did not start.
package compose

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/turn"
)

// Options configure a Host.
type Options struct {
	Root      string // the folder that the plan's paths start from
	StateDir  string // for process stacks' logs and scratch folders
	Processes string // where child processes are noted, for Sweep

	Keep    bool // Release leaves a stack up for the next Start
	Isolate bool // treat every compose stack as if it set Isolate

	BuildTimeout time.Duration // for pulling and building; 10 minutes if 0

	// Notify, if set, hears why a Start is waiting and what it replaced. Any goroutine may call it.
	Notify func(stack, message string)
}

// Host starts the stacks of one project. It is safe for concurrent use.
type Host struct {
	options Options
	// shared is the user's folder for turns and records, so that they hold between checkouts, and
	// outlive a deleted state folder.
	shared  string
	project string

	mutex    sync.Mutex
	endpoint *engine.Endpoint
	clients  map[engine.Endpoint]*engine.Client
	compose  func() ([]string, error)

	askVersion sync.Once
	oldCompose bool
}

// NewHost touches neither the disk nor Docker.
func NewHost(options Options) *Host {
	options.Root, _ = filepath.Abs(options.Root)
	options.StateDir, _ = filepath.Abs(cmp.Or(options.StateDir, filepath.Join(options.Root, ".confrun")))
	options.BuildTimeout = cmp.Or(options.BuildTimeout, 10*time.Minute)
	h := &Host{options: options, clients: map[engine.Endpoint]*engine.Client{}, compose: sync.OnceValues(findCompose)}
	h.shared = filepath.Join(options.StateDir, "stacks")
	if cache, err := os.UserCacheDir(); err == nil {
		h.shared = filepath.Join(cache, "confrun", "stacks")
	}
	// Machines that share an engine cannot see each other's turns, so they must not count as one project.
	machine := ""
	if runtime.GOOS != "darwin" { // there the name follows the network
		machine, _ = os.Hostname()
	}
	root, _ := filepath.EvalSymlinks(options.Root)
	h.project = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", machine, h.shared, cmp.Or(root, options.Root))))
	return h
}

// Engine gives nil if a Docker engine answers, and otherwise says where it looked.
func (h *Host) Engine(ctx context.Context) error {
	_, err := h.engine(ctx)
	return err
}

// Close ends the Host's connections. Release or Discard its stacks first.
func (h *Host) Close() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, client := range h.clients {
		client.Close()
	}
}

func (h *Host) engine(ctx context.Context) (*engine.Client, error) {
	endpoint, err := h.currentEndpoint(ctx)
	if err != nil {
		return nil, err
	}
	return h.engineAt(ctx, endpoint)
}

func (h *Host) currentEndpoint(ctx context.Context) (engine.Endpoint, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.endpoint == nil {
		endpoint, err := engine.Resolve(ctx)
		if err != nil {
			return endpoint, err
		}
		h.endpoint = &endpoint
	}
	return *h.endpoint, nil
}

func (h *Host) engineAt(ctx context.Context, endpoint engine.Endpoint) (*engine.Client, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.clients[endpoint] == nil {
		client, err := engine.Connect(ctx, endpoint)
		if err != nil {
			return nil, err
		}
		h.clients[endpoint] = client
	}
	return h.clients[endpoint], nil
}

func (h *Host) desk(stack string) turn.Desk {
	return turn.Desk{Dir: h.shared, Holder: fmt.Sprintf("stack %s of %s (process %d)", stack, h.options.Root, os.Getpid())}
}

func (h *Host) path(relative string) string { return under(h.options.Root, relative) }

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, filepath.FromSlash(path))
}
