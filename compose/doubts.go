package compose

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/logs"
)

var (
	// fullDiskLine has the system's own words, which a broker in any language passes on.
	fullDiskLine = regexp.MustCompile(`no space left on device|\benospc\b|disk quota exceeded`)
	// crashLine is what PostgreSQL logs, for a probe that cannot log in and ask.
	crashLine = []byte("all server processes terminated; reinitializing")
)

// outage is a time in which the stack did not serve. Each that is noted is a new value.
type outage struct{ reason string }

// noteOutage casts doubt on the failures and skips of each attempt that is under way.
func (s *Stack) noteOutage(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.latestOutage.Store(&outage{s.describe(err)})
	}
}

// Outage is for after End, when tests have failed or skipped. It says how the stack did not serve for a part of
// the attempt, or gives "". If the tests may restart their broker, only a full disk counts.
func (w *Watch) Outage(restartsExpected bool) string {
	s := w.stack
	ctx, cancel := wait.WithAwakeTimeout(w.ctx, watchTimeout, nil)
	defer cancel()
	damage := s.broker.FullDisk(ctx)
	for i, log := range w.logs {
		if damage == nil {
			damage = damageIn(ctx, log, w.from[i], restartsExpected)
		}
	}
	if s.report(w.ctx, s.worn, damage); damage != nil {
		return s.describe(damage)
	}
	if restartsExpected {
		return ""
	}
	return cmp.Or(s.worn.reason(), w.outage)
}

// damageIn finds a fault that a broker reports in its log, and that may be over before anybody asks.
func damageIn(ctx context.Context, log kind.Log, from int64, restartsExpected bool) (damage error) {
	_, _ = log.Scan(ctx, kind.Window{From: from}, func(line []byte, _ bool) bool {
		const maxQuoted = 300
		if fullDiskLine.Match(bytes.ToLower(line)) {
			damage = fmt.Errorf("the disk of %s was full: %s", log.Name, logs.Clean(string(line), maxQuoted))
		} else if bytes.Contains(line, crashLine) && !restartsExpected {
			damage = fmt.Errorf("%s crashed, and recovered", log.Name)
		}
		return damage == nil
	})
	return damage
}

// Unprobed says why confrun could not ask whether the stack served during the attempt, or gives "".
func (w *Watch) Unprobed() string { return w.unprobed }

// blindSpot names a broker that nothing asks. A stack that is already running and has no probe is the user's to vouch for.
func (s *Stack) blindSpot() error {
	asking := slices.DeleteFunc(slices.Concat(s.checks, s.passedGuesses()), func(c kind.Check) bool {
		return c.Kind == "log" || c.Kind == "alarm" || s.whyUnasked(c.Name) != nil
	})
	isAsked := func(service string) bool {
		return slices.ContainsFunc(asking, func(c kind.Check) bool { return c.Kind == "command" || c.Service == service })
	}
	for _, check := range s.checks {
		if why := s.whyUnasked(check.Name); why != nil && !isAsked(check.Service) {
			return fmt.Errorf("%s cannot tell whether the broker serves, since %w", check.Name, why)
		}
	}
	if s.hasCheck(kind.Check.SpeaksProtocol) {
		return nil
	}
	for _, g := range s.guesses {
		if _, _, said := g.state(); said != nil {
			return fmt.Errorf("its broker was not seen to serve: %s: %w", g.Name, said)
		}
		if why := s.whyUnasked(g.Name); why != nil && !isAsked(g.Service) {
			return fmt.Errorf("it has no probe under `ready` that speaks its broker's protocol, and %w", why)
		}
	}
	if s.isExternal() || s.isBareProcess() || s.hasCheck(func(c kind.Check) bool { return c.IsProbe() && c.Kind != "log" }) {
		return nil
	}
	const advice = "give it a probe under `ready`, other than `log`"
	if len(asking) == 0 {
		return errors.New("confrun has no way to ask whether it serves: " + advice)
	}
	if s.services == nil || slices.ContainsFunc(s.copy.Spec.Ready, isHealthcheck) {
		return nil
	}
	for _, listener := range s.broker.Listeners() {
		if len(listener.Ports) > 0 && !isAsked(listener.Service) {
			return fmt.Errorf("confrun has no way to ask whether service %s serves: %s", listener.Service, advice)
		}
	}
	return nil
}
