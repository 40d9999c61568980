// Package compose starts a stack, waits until it is ready, watches it while tests run, and removes it. A
// stack is made of compose files, or is a local process, or is already running.
//
// It labels and records all that it starts, so that a later run can remove what a killed one left. It
// never removes, or gives to the tests, a container or process that it did not start.
package compose

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/containers"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/state"
	"github.com/confrun/confrun/plan"
)

// Options configure a Host.
type Options struct {
	Root      string // the folder that the plan's paths start from
	StateDir  string // for process stacks' logs and scratch folders
	Processes string // the folder in which child processes are recorded for Sweep

	Keep    bool // Release leaves a stack up for the next Start
	Isolate bool // treat every compose stack as if it set Isolate

	BuildTimeout time.Duration // for pulling and building; 10 minutes if 0

	// Notify, if set, is told why a Start is waiting and what it replaced. Any goroutine may call it.
	Notify func(stack, message string)
}

// Host starts the stacks of one project. It is safe for concurrent use.
type Host struct {
	options Options
	store   *state.Store
	compose func() (containers.CLI, error)
}

// NewHost does not yet connect to Docker.
func NewHost(options Options) *Host {
	options.Root, _ = filepath.Abs(options.Root)
	options.StateDir, _ = filepath.Abs(cmp.Or(options.StateDir, filepath.Join(options.Root, ".confrun")))
	options.BuildTimeout = cmp.Or(options.BuildTimeout, 10*time.Minute)
	findCompose := func() (containers.CLI, error) { return containers.FindCLI(os.Getenv("CONFRUN_COMPOSE")) }
	return &Host{options, state.NewStore(options.Root, options.StateDir), sync.OnceValues(findCompose)}
}

// Engine gives nil if a Docker engine answers, and otherwise says where it looked.
func (h *Host) Engine(ctx context.Context) error {
	_, err := h.store.Engines.Current(ctx)
	return err
}

// Images gives what Stack.Images would give if the stack were started now, or nil for a stack without containers.
// It starts, pulls and builds nothing, so it fails where only a pull could tell.
func (h *Host) Images(ctx context.Context, spec *plan.Stack) (map[string]string, error) {
	if spec == nil || !spec.NeedsDocker() {
		return nil, nil
	}
	project, err := containers.New(ctx, &kind.Copy{Spec: spec, Store: h.store}, h.compose, false)
	if err != nil {
		return nil, err
	}
	return project.NextImages(ctx)
}

// Close ends the Host's connections. Release or Discard its stacks first.
func (h *Host) Close() { h.store.Engines.Close() }
