// Package kind says what each kind of stack implements, and holds the parts that they share. The kinds are
// containers, process and external.
package kind

import (
	"context"
	"time"

	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

// Broker is one copy of a stack, of any kind. The methods that give a string say how it was lost, or give "".
type Broker interface {
	// Resources names what no other stack may use meanwhile, such as "port 6379".
	Resources() ([]string, error)
	// Target gives what a probe of a service should know beyond its address.
	Target(service string) probe.Target
	// Logs gives a service's logs, or for "" those of all that must stay up.
	Logs(service string) ([]Log, error)
	// Commands gives the command line of each of the stack's processes.
	Commands(ctx context.Context) ([]string, error)
	// Stopped says what has stopped, as of now.
	Stopped(ctx context.Context) string
	// Audit is a thorough Stopped: it also finds what is over, or has only just happened. The checks have just passed.
	Audit(ctx context.Context, checks []Check) string
	// Follow reports losses as they happen, until ctx ends. Harm is a loss that no restart by a test explains.
	Follow(ctx context.Context, checks []Check, lose, harm func(string))
}

// Owned is a Broker that confrun starts, and so has a Record and may be kept.
type Owned interface {
	Broker
	// Prepare does what must come before Definition.
	Prepare(ctx context.Context) error
	// Definition gives the settings, files and folders in which a kept copy must agree with this one.
	Definition() (settings any, paths []string)
	// Adopt takes over the kept copy that the Record describes, or says why it cannot.
	Adopt(ctx context.Context) error
	// Up starts a new copy. It does not wait for readiness.
	Up(ctx context.Context) error
}

// Services is what a Broker made of containers can do besides.
type Services interface {
	// Jobs gives checks that pass when each job has succeeded.
	Jobs() []Check
	// HealthChecks gives the healthchecks of a service, or for "" those that any service has.
	HealthChecks(service string) ([]Check, error)
	Restart(ctx context.Context, service string) error
	Exec(ctx context.Context, service string, argv []string) error
	// Settle calls await, with checks of its own, until no container has restarted meanwhile.
	Settle(ctx context.Context, await func([]Check) error) error
	// OutOfMemory names a service that was killed for lack of memory. If the engine's events broke off after
	// began, it says that it cannot tell.
	OutOfMemory(ctx context.Context, began time.Time) string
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
	Target  probe.Target // what a protocol's probe asks
}

// AwaitStopped gives a broker some time to notice that something has stopped.
func AwaitStopped(ctx context.Context, broker Broker, limit time.Duration) string {
	for deadline := time.Now().Add(limit); ; {
		if loss := broker.Stopped(ctx); loss != "" || time.Now().After(deadline) || !wait.For(ctx, 20*time.Millisecond) {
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
