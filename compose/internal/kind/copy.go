package kind

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/compose/internal/state"
	"github.com/confrun/confrun/plan"
)

const (
	// CleanUpTime bounds what goes on after a context was cancelled.
	CleanUpTime     = 2 * time.Minute
	firstChosenPort = 20000
)

// Copy is one running instance of a plan's stack. It holds what every kind of stack needs.
type Copy struct {
	Spec         *plan.Stack
	Store        *state.Store
	Processes    string // the folder in which child processes are recorded
	BuildTimeout time.Duration
	Notify       func(format string, args ...any)

	Record *state.Record // nil for a stack that confrun does not start
	Locks  state.Lock

	// Each kind fills in the fields below that apply to it.
	Placeholders   map[string]any
	Images         map[string]string              // each service's image@digest
	Values         func(variable string) []string // a variable's values in the stack's own files
	GuessedSecrets []string                       // among the variables that those files may use
	// OldPorts are the host ports from which isolation has moved the stack, and NewPorts those that it has instead.
	OldPorts, NewPorts []port.Port
}

// ReadyTimeout is the deadline for readiness.
func (c *Copy) ReadyTimeout() time.Duration { return cmp.Or(c.Spec.ReadyTimeout, 2*time.Minute) }

// Waiting tells the user why the stack waits for a lock.
func (c *Copy) Waiting(resource, holder string) {
	c.Notify("waiting for %s, which %s is using", resource, cmp.Or(holder, "another stack"))
}

// Evict removes another of the project's stacks that holds a resource, once no run is using it.
func (c *Copy) Evict(ctx context.Context, other *state.Record, resource string) error {
	if claimed, err := c.Store.Claim(ctx, other, c.Waiting); !claimed {
		return err
	}
	found, err := c.Store.Remove(ctx, other)
	if found {
		c.Notify("removed the idle stack %s, which held %s", other.Stack, resource)
	}
	return err
}

// ChoosePort locks a port of a host that nothing uses, below the range of outgoing connections.
func (c *Copy) ChoosePort(host string, taken []int) (int, error) {
	for range 1000 {
		p := port.TCP("", firstChosenPort+rand.N(port.FirstEphemeral-firstChosenPort))
		resource := port.OnHost(p.Name(), host)
		lock, err := c.Store.Lock(context.Background(), c.Spec.Name, nil, resource)
		if err != nil {
			return 0, err
		}
		if lock != nil && !slices.Contains(taken, p.Number) && (!port.IsLocal(host) || p.CanBind()) {
			c.Locks, c.Record.Holds = append(c.Locks, lock...), append(c.Record.Holds, resource)
			return p.Number, nil
		}
		lock.Release()
	}
	return 0, fmt.Errorf("found no free port from %d to %d", firstChosenPort, port.FirstEphemeral-1)
}
