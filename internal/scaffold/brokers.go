package scaffold

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/internal/scaffold/traffic"
)

// brokers are the project's, each in a stack of its own, so that one which cannot start stops no other.
type brokers struct {
	*discovery
	host    *compose.Host
	running []runningBroker
	started []string
	failed  map[string]string
	blind   string
	copies  []string // of the compose files that are yet to be written
}

type runningBroker struct {
	*survey.Service
	stack *compose.Stack
	env   []string
	ports []int // on the host
	host  string
}

func (d *discovery) newBrokers(ctx context.Context) *brokers {
	host := compose.NewHost(compose.Options{
		Root: d.plan.Root, StateDir: d.store.Stacks(), Processes: d.store.Processes(), BuildTimeout: d.plan.BuildTimeout,
		Notify: func(stack, message string) { d.Progress("stack %s: %s", stack, message) },
	})
	if _, err := host.Sweep(ctx, false); err != nil {
		d.Progress("could not remove all that an earlier run left: %v", err)
	}
	return &brokers{discovery: d, host: host, failed: map[string]string{}}
}

// serve starts the brokers that a part is likely to need, in place of any that have their ports, and then all the others that fit.
func (b *brokers) serve(ctx context.Context, likely []*broker.Broker) error {
	isLikely := func(s *survey.Service) bool { return slices.Contains(likely, s.Broker) }
	for _, s := range lists.Added(lists.Kept(b.services, isLikely), b.services...) {
		b.stop(ctx, func(other runningBroker) bool {
			return isLikely(s) && !isLikely(other.Service) && s.Clashes(other.Service) && !s.Is(other.Service)
		})
		if b.failed[s.Broker.Name] != "" || slices.ContainsFunc(b.running, func(other runningBroker) bool {
			return other.Service == s || s.Clashes(other.Service)
		}) {
			continue
		}
		err := b.start(ctx, s)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
		case slices.Contains(b.recipes, s.Broker) || slices.ContainsFunc(s.Fixed, isTaken): // the tests would use whatever has the port
			return unprovenf("%s", b.stackFault(s, b.secrets.Redact(err.Error())))
		default:
			b.failed[s.Broker.Name] = b.secrets.Redact(err.Error())
			cause, _, _ := strings.Cut(b.failed[s.Broker.Name], "\n")
			b.Progress("going on without %s, to see whether any test needs it: %s", s.Label, cause)
		}
	}
	return nil
}

func isTaken(port int) bool {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	return err != nil || listener.Close() != nil
}

func (b *brokers) start(ctx context.Context, s *survey.Service) error {
	together := lists.Kept(b.services, s.Is)
	own := stackOf(together...)
	loaded, err := b.load(draft{Budget: budgetFor(nil), Stacks: []stack{own}, Transports: []*transport{
		{ID: own.Name, Stack: own.Name, Rest: true, suite: &suite{Project: &survey.Project{Runner: "go", Dir: "."}}},
	}})
	if err != nil {
		return err
	}
	spec := loaded.Stacks[0]
	if s.Recipe != "" { // as deep in the tree as the file will be, so that its mounts lead to the same place
		spec.Compose = []string{filepath.Join(b.plan.Root, store.Folder, "discover-"+s.Broker.Name+".yaml")}
		b.copies = append(b.copies, spec.Compose[0])
		if err := os.WriteFile(spec.Compose[0], []byte(s.Recipe), 0o644); err != nil {
			return err
		}
	}
	b.Progress("starting stack %s", own.Name)
	stack, err := b.host.Start(ctx, spec)
	if err != nil {
		return err
	}
	up := runningBroker{Service: s, stack: stack, ports: slices.Clone(s.Fixed)}
	for _, target := range s.Ports {
		const probe = "CONFRUN_ADDRESS"
		if env, err := stack.Env(map[string]string{probe: fmt.Sprintf("{{address %q %d}}", target.Service, target.Port)}); err == nil {
			host, port, _ := net.SplitHostPort(variable(env, probe))
			number, _ := strconv.Atoi(port)
			up.host, up.ports = host, lists.Added(up.ports, number)
		}
	}
	up.env, err = stack.Env(nil)
	b.running = append(b.running, up)
	b.started = lists.Added(b.started, lists.Mapped(together, func(s *survey.Service) string { return s.Broker.Name })...)
	return err
}

// variable gives the last value of a name in a list of NAME=value.
func variable(env []string, name string) (value string) {
	for _, entry := range env {
		if own, is := strings.CutPrefix(entry, name+"="); is {
			value = own
		}
	}
	return value
}

// env gives the variables of every broker and the project's own. Where two brokers set one, a likely one wins.
func (b *brokers) env(likely []*broker.Broker, own map[string]string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(own)) {
		env = append(env, name+"="+own[name])
	}
	for _, last := range []bool{false, true} {
		for _, up := range b.running {
			if slices.Contains(likely, up.Broker) == last {
				env = append(env, up.env...)
			}
		}
	}
	return env
}

// ports gives those to watch, and the broker on each.
func (b *brokers) ports() (traffic.Ports, map[int]string) {
	ports, names := traffic.Ports{Numbers: map[int]bool{}}, map[int]string{}
	for _, up := range b.running {
		ports.Remote = ports.Remote || up.host != "" && up.host != "localhost" && !net.ParseIP(up.host).IsLoopback()
		for _, port := range up.ports {
			ports.Numbers[port], names[port] = true, up.Broker.Name
		}
	}
	return ports, names
}

func (b *brokers) stop(ctx context.Context, which func(runningBroker) bool) {
	for _, up := range lists.Kept(b.running, which) {
		if err := up.stack.Discard(ctx); err != nil {
			b.Progress("stack %s could not be removed; run `confrun down`: %v", up.Label, err)
		}
	}
	b.running = slices.DeleteFunc(b.running, which)
}

func (b *brokers) close(ctx context.Context) {
	b.stop(ctx, func(runningBroker) bool { return true })
	b.host.Close()
	for _, file := range b.copies {
		_ = os.Remove(file) // the next discovery would write over it
	}
}
