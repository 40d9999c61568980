package compose

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

// How long a start waits for a guess, which may be wrong.
const (
	namedBrokerWait = time.Minute
	usualPortWait   = 20 * time.Second // also for any listener that stays silent
	// hangUpWait tells a listener that wants TLS or a login from one that has only just opened.
	hangUpWait = 2 * time.Second
)

// guess is a probe of a broker that confrun recognised, and that `ready` does not ask in its protocol. It
// never fails a start, and is relied on only once it has passed.
type guess struct {
	kind.Check
	byName bool

	mutex  sync.Mutex
	passed bool
	wrong  bool  // something else listens there, or it will not speak to the probe
	said   error // the broker's latest reason for not being ready
}

func (s *Stack) makeGuesses() {
	s.guesses = nil
	var wanted []plan.Probe
	var byName []bool
	for _, listener := range s.broker.Listeners() {
		recognised := probe.Recognise(listener.Image, listener.Command, listener.Ports)
		for _, found := range recognised {
			wanted = append(wanted, plan.Probe{Kind: found.Kind, Path: found.Path, Service: listener.Service, Port: found.Port, Address: listener.Address})
			byName = append(byName, found.ByName)
		}
		// A log says only that a broker once started. From then on, the ports that it has opened must stay open.
		if recognised == nil && s.hasOnlyLogProbes(listener.Service) {
			for _, port := range listener.Ports {
				wanted, byName = append(wanted, plan.Probe{Kind: "tcp", Service: listener.Service, Port: port}), append(byName, false)
			}
		}
	}
	for i, one := range wanted {
		check, err := s.protocolCheck(one, slices.Concat(s.copy.Spec.Ready, wanted))
		isAsked := slices.ContainsFunc(s.checks, func(own kind.Check) bool {
			return own.SpeaksProtocol() && (own.Target.Address == check.Target.Address || own.Kind == one.Kind && own.Service == one.Service)
		})
		if err == nil && !isAsked {
			s.guesses = append(s.guesses, &guess{Check: check, byName: byName[i]})
		}
	}
}

// hasOnlyLogProbes reports whether `ready` has probes of the service, and all of them read its log.
func (s *Stack) hasOnlyLogProbes(service string) bool {
	own := slices.DeleteFunc(slices.Clone(s.copy.Spec.Ready), func(p plan.Probe) bool { return p.Service != service && p.Service != "" })
	return len(own) > 0 && !slices.ContainsFunc(own, func(p plan.Probe) bool { return p.Kind != "log" })
}

// isBareProcess reports whether the stack is a process that has said that it is ready, and that has no port to be asked
// at. All that there is to see of it is that it runs.
func (s *Stack) isBareProcess() bool {
	return len(s.copy.Spec.Process) > 0 && len(s.broker.Listeners()) == 0 && s.hasOnlyLogProbes("")
}

// try asks once, unless the guess is settled.
func (g *guess) try(ctx context.Context) error {
	if passed, wrong, _ := g.state(); passed || wrong {
		return nil
	}
	err := g.Run(ctx)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	_, otherProtocol := errors.AsType[probe.WrongProtocol](err)
	_, permanent := errors.AsType[probe.Permanent](err)
	switch {
	case err == nil:
		g.passed, g.said = true, nil
	case otherProtocol, permanent && !probe.Answered(err):
		g.wrong = true
		return nil
	case ctx.Err() == nil && !errors.Is(err, probe.ErrNoListener) && !errors.Is(err, probe.ErrClosed) && !errors.Is(err, probe.ErrSilent):
		g.said = err
	}
	return err
}

func (g *guess) state() (passed, wrong bool, said error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.passed, g.wrong, g.said
}

func (g *guess) hasPassed() bool {
	passed, _, _ := g.state()
	return passed
}

func (g *guess) giveUp() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.wrong = g.said == nil
}

// awaitGuesses waits for the recognised brokers, for a while. A service that `ready` has vouched for, or that
// merely stands beside a probed broker, is not waited for while nothing listens.
func (s *Stack) awaitGuesses(ctx context.Context) error {
	deadline, _ := ctx.Deadline()
	var checks []kind.Check
	for _, g := range s.guesses {
		hasHealthcheck := s.hasCheck(func(c kind.Check) bool { return c.Kind == "healthcheck" && c.Service == g.Service })
		isVouchedFor := s.hasCheck(func(c kind.Check) bool { return c.IsProbe() && (c.Service == g.Service || !hasHealthcheck) })
		limit := usualPortWait
		if g.byName {
			limit = namedBrokerWait
		}
		if s.hasCheck(kind.Check.SpeaksProtocol) && !hasHealthcheck || s.isExternal() && len(s.checks) == 0 {
			limit = 0
		}
		checks = append(checks, kind.Check{Name: g.Name, Service: g.Service, Run: g.patiently(min(limit, time.Until(deadline)/2), !isVouchedFor)})
	}
	return s.await(ctx, checks)
}

// patiently gives a check that passes once the guess has passed, or is not worth more waiting.
func (g *guess) patiently(limit time.Duration, awaitsListener bool) func(context.Context) error {
	began := time.Now()
	lastAbsent, lastLook := began, began
	return func(ctx context.Context) error {
		tryCtx, cancel := context.WithDeadline(ctx, began.Add(max(limit, hangUpWait)))
		defer cancel()
		err := g.try(tryCtx)
		absent := errors.Is(err, probe.ErrNoListener)
		if errors.Is(err, probe.ErrClosed) && (!awaitsListener || time.Since(lastLook) > hangUpWait/2) {
			// Docker's proxy also hangs up, where nothing listens behind it.
			absent = probe.Check(ctx, probe.Target{Kind: "tcp", Address: g.Target.Address, Direct: g.Target.Direct}) != nil
			if lastLook = time.Now(); !absent && time.Since(lastAbsent) > hangUpWait && errors.Is(g.try(tryCtx), probe.ErrClosed) {
				g.giveUp()
				return nil
			}
		}
		if absent {
			lastAbsent = time.Now()
		}
		_, permanent := errors.AsType[probe.Permanent](err)
		isLate := time.Since(began) >= limit
		if errors.Is(err, probe.ErrSilent) && (isLate || time.Since(lastAbsent) > usualPortWait) {
			g.giveUp()
			return nil
		}
		if permanent || isLate || absent && !awaitsListener {
			return nil
		}
		return err
	}
}

// passedGuesses gives the checks of the guesses that have proved right.
func (s *Stack) passedGuesses() (checks []kind.Check) {
	for _, g := range s.guesses {
		if g.hasPassed() {
			checks = append(checks, g.Check)
		}
	}
	return checks
}

func (s *Stack) hasCheck(is func(kind.Check) bool) bool { return slices.ContainsFunc(s.checks, is) }
