package compose

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

const externalPoll = 2 * time.Second

// external is a stack that is already running. Its probes are all that can be seen of it.
type external struct{ stack *Stack }

func (s *Stack) reachExternal(ctx context.Context) error {
	things, err := s.externalThings()
	if err == nil {
		err = s.makeChecks(s.spec.Ready)
	}
	if err == nil {
		err = s.takeTurn(ctx, things)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.readyTimeout())
	defer cancel()
	return s.await(ctx, s.untilFormed(s.checks))
}

// externalThings names the broker in each way that another run, or another checkout, could know it.
func (s *Stack) externalThings() ([]string, error) {
	things := []string{fmt.Sprintf("stack %s of project %s", s.spec.Name, s.host.project)}
	settings, err := s.Env(nil)
	if err != nil {
		return nil, err
	}
	for _, name := range s.spec.Requires.Env {
		settings = append(settings, name+"="+os.Getenv(name))
	}
	if len(settings) > 0 {
		things = append(things, fmt.Sprintf("stack %s with settings %.4x", s.spec.Name, sha256.Sum256(fmt.Appendf(nil, "%q", settings))))
	}
	for _, one := range s.spec.Ready {
		if one.Address == "" {
			continue
		}
		address, err := s.expand(one.Address)
		if err != nil {
			return nil, err
		}
		host, port, err := net.SplitHostPort(address)
		number, _ := strconv.Atoi(port)
		if err != nil || number == 0 {
			return nil, fmt.Errorf("the %s probe needs host:port, and %s gives something else", one.Kind, one.Address)
		}
		things = append(things, portThing(host, "tcp", number))
	}
	return things, nil
}

func (*external) placeholders() map[string]any { return map[string]any{} }

func (e *external) check(one plan.Probe) (check, error) {
	return e.stack.hostCheck(one, probe.Target{})
}

func (e *external) follow(ctx context.Context) string {
	for pause(ctx, externalPoll) {
		for _, one := range e.stack.checks {
			if one.kind == "command" {
				continue
			}
			err := one.run(ctx)
			if _, answers := errors.AsType[probe.NotServing](err); err != nil && !answers && !errors.Is(err, probe.ErrSilent) {
				return fmt.Sprintf("the broker stopped answering: %s: %v", one.name, err)
			}
		}
	}
	return ""
}

func (*external) trouble(context.Context) string               { return "" }
func (*external) audit(context.Context, []check) string        { return "" }
func (*external) lastLines(context.Context, string) string     { return "" }
func (*external) logFromNow() func(context.Context, io.Writer) { return nil }
