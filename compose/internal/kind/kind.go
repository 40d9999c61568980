// Package kind says what each kind of stack implements, and holds the parts that they share. The kinds are
// containers, process and external.
package kind

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

// Broker is one copy of a stack, of any kind.
type Broker interface {
	// Resources names what no other stack may use meanwhile, such as "port 6379".
	Resources() ([]string, error)
	// Target gives what a probe of a service should know beyond its address.
	Target(service string) probe.Target
	// Logs gives a service's logs, or for "" those of all that must stay up.
	Logs(service string) ([]Log, error)
	// Commands gives the command line of each of the stack's processes.
	Commands(ctx context.Context) ([]string, error)
	// Stopped says what has stopped as of now, or gives nil.
	Stopped(ctx context.Context) error
	// Follow reports losses as they happen, until ctx ends. A harm is a loss that no restart by a test explains.
	// A loss may be a mere Damage.
	Follow(ctx context.Context, lose, harm func(error))
	// Listeners gives what is known of each service, by which its broker may be recognised.
	Listeners() []Listener
	// Frozen names a process of a service that a signal has stopped, or gives nil.
	Frozen(ctx context.Context, service string) error
	// FullDisk names a place that the stack writes to and that has no room, or gives nil.
	FullDisk(ctx context.Context) error
}

// Listener is a service that the host may reach.
type Listener struct {
	Service, Image string
	Command        []string
	Ports          []int  // its own
	Address        string // in place of Service, for a stack that has no services
}

// Damage is a fault that leaves the stack running. It explains a failure, and the stack is not used again.
type Damage struct{ Cause error }

func (d Damage) Error() string { return d.Cause.Error() }

// IsDamage reports whether an error is a Damage.
func IsDamage(err error) bool {
	_, is := errors.AsType[Damage](err)
	return is
}

// IsStoppedState reads the state that ps gives for a process.
func IsStoppedState(state string) bool { return strings.HasPrefix(strings.TrimSpace(state), "T") }

// Owned is a Broker that confrun starts, and so has a Record and may be kept.
type Owned interface {
	Broker
	// Prepare does what must come before Definition.
	Prepare(ctx context.Context) error
	// Definition gives the settings, files and folders in which a kept copy must agree with this one.
	Definition(ctx context.Context) (settings any, paths []string)
	// Adopt takes over the kept copy that the Record describes, or says why it cannot.
	Adopt(ctx context.Context) error
	// Up starts a new copy. It does not wait for readiness.
	Up(ctx context.Context) error
}

// Check is a probe, or another condition for readiness, that is ready to run.
type Check struct {
	Kind, Service string
	Name          string // for messages
	Run           func(context.Context) error
	// Quick says that Run costs little, and fails from the moment that the broker is dead.
	Quick bool
	// Confirm is how a check that is not Quick can still find a dead broker; nil if it cannot.
	Confirm func(context.Context) error
	// HarmsEarly says that Confirm may keep a broker from starting, if it comes before the broker has answered.
	HarmsEarly bool
	Target     probe.Target // what a protocol's probe asks
}

// SpeaksProtocol reports whether the check asks a broker something over a connection.
func (c Check) SpeaksProtocol() bool { return c.Target.Kind != "" && c.Kind != "tcp" }

// IsProbe reports whether the check is one of the stack's `ready` probes, other than a healthcheck.
func (c Check) IsProbe() bool { return c.Kind != "alarm" && c.Kind != "healthcheck" }

// AwaitStopped waits until a broker notices that something has stopped, and gives nil if it does not in time.
func AwaitStopped(ctx context.Context, broker Broker, limit time.Duration) error {
	for began := time.Now(); ; {
		if loss := broker.Stopped(ctx); loss != nil || time.Since(began) > limit || !wait.For(ctx, 20*time.Millisecond) {
			return loss
		}
	}
}

// RestartedBy lists the services that some steps restart, in order.
func RestartedBy(steps []plan.Step) (services []string) {
	for _, step := range steps {
		if step.Restart != "" {
			services = append(services, step.Restart)
		}
	}
	return services
}
