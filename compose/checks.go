package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// makeChecks turns the stack's probes and its services' healthchecks into checks of the copy as it now is.
func (s *Stack) makeChecks() error {
	s.checks, s.answers = nil, new(answers)
	for _, one := range s.copy.Spec.Ready {
		made, err := s.checksOf(one)
		if err != nil {
			return fmt.Errorf("the %s probe: %w", one.Kind, err)
		}
		for _, check := range made {
			check.Kind, check.Service = one.Kind, cmp.Or(check.Service, one.Service)
			s.checks = append(s.checks, check)
		}
	}
	if s.services != nil {
		all, _ := s.healthChecks("") // a stack without healthchecks is no error here
		s.checks = append(s.checks, slices.DeleteFunc(all, func(check kind.Check) bool { return s.listsHealthcheck(check.Service) })...)
	}
	s.addAlarmChecks()
	s.makeGuesses()
	return nil
}

// healthChecks runs each healthcheck directly, since the engine's own verdict takes intervals to change.
func (s *Stack) healthChecks(service string) ([]kind.Check, error) {
	checks, err := s.services.HealthChecks(service)
	for i, check := range checks {
		direct := s.timed(check.Name, check.Confirm)
		checks[i].Run = func(ctx context.Context) error {
			if check.HarmsEarly && !s.hasAnswered(check.Service) {
				return check.Run(ctx)
			}
			return direct(ctx)
		}
	}
	return checks, err
}

func isHealthcheck(one plan.Probe) bool { return one.Kind == "healthcheck" }

func (s *Stack) listsHealthcheck(service string) bool {
	return slices.ContainsFunc(s.copy.Spec.Ready, func(one plan.Probe) bool { return isHealthcheck(one) && cmp.Or(one.Service, service) == service })
}

// hasAnswered is for healthchecks, which run after the other checks have passed.
func (s *Stack) hasAnswered(service string) bool {
	return slices.ContainsFunc(slices.Concat(s.checks, s.passedGuesses()), func(check kind.Check) bool { return check.IsProbe() && check.Service == service })
}

func (s *Stack) checksOf(one plan.Probe) (checks []kind.Check, err error) {
	switch {
	case one.Kind == "command":
		run := s.timed("the command probe", func(ctx context.Context) error { return s.copy.RunTemplates(ctx, one.Command) })
		return []kind.Check{{Name: "the command probe", Run: run, Confirm: run}}, nil
	case one.Kind == "healthcheck" && s.services != nil:
		return s.healthChecks(one.Service)
	case one.Kind == "log":
		pattern, err := regexp.Compile(one.Line)
		all, logsErr := s.broker.Logs(one.Service)
		for _, log := range all {
			run := func(ctx context.Context) error { return s.awaitLine(ctx, log, pattern) }
			checks = append(checks, kind.Check{Name: "the log probe of " + cmp.Or(log.Service, log.Name), Run: run})
		}
		return checks, cmp.Or(err, logsErr)
	}
	check, err := s.protocolCheck(one, s.copy.Spec.Ready)
	return []kind.Check{check}, err
}

// protocolCheck makes the check of a probe that opens a connection. It is one of all the probes of its stack.
func (s *Stack) protocolCheck(one plan.Probe, all []plan.Probe) (_ kind.Check, err error) {
	target := s.broker.Target(one.Service)
	target.Address, err = s.copy.Expand(cmp.Or(one.Address, fmt.Sprintf("{{address %q %d}}", one.Service, one.Port)))
	target.Kind, target.Path = one.Kind, one.Path
	settings, _ := s.copy.Settings() // Start reports a variable that cannot be expanded
	logins := loginsIn(settings, target)
	if target.Topic = one.Topic; one.TLS {
		path := func(name string) string {
			if name == "" {
				return ""
			}
			return files.Resolve(s.copy.Store.Root, name)
		}
		target.TLS = &probe.TLS{CA: path(one.CA), Cert: path(one.Cert), Key: path(one.Key), ServerName: one.ServerName}
	}
	if one.User+one.Password != "" {
		target.Login = &probe.Login{User: fromShell(one.User), Password: fromShell(one.Password), Database: one.Database, SASL: one.SASL, Given: true}
		logins = nil
	}
	target.MayBeReplica = slices.ContainsFunc(all, func(other plan.Probe) bool {
		return other.Kind == one.Kind && (other.Service != one.Service || other.Port != one.Port || other.Address != one.Address)
	})
	name := fmt.Sprintf("the %s probe of %s", one.Kind, target.Address)
	if !s.isRemote(target) { // one remote address may stand for several servers
		target.OnLife = s.followLife(name)
	}
	check := kind.Check{Kind: one.Kind, Service: one.Service, Name: name, Target: target, Quick: true}
	check.Run = func(ctx context.Context) error {
		if s.isReady.Load() && s.answers.has(name) {
			return unlessUnasked(probe.Check(ctx, s.targetOf(check)))
		}
		began := time.Now()
		asked, err := checkWithAny(ctx, target, logins)
		if unlessUnasked(err) == nil {
			s.answers.keep(name, answer{time.Since(began), asked.Login, err})
		}
		return unlessUnasked(err)
	}
	if one.Kind == "tcp" && !target.Direct { // it must give Docker's proxy time to hang up
		check.Quick, check.Confirm = false, check.Run
	}
	return check, err
}

func (s *Stack) isRemote(target probe.Target) bool {
	return s.isExternal() && !port.IsLocal(port.Parse(target.Address).Host)
}

// unlessUnasked lets tests start on a broker that will not tell the probe more. Their failures are then no result.
func unlessUnasked(err error) error {
	if probe.IsUnasked(err) {
		return nil
	}
	return err
}

// awaitLine reads a log once, from its writer's latest start, and follows it. A line counts before it is
// complete, since a broker's last one may lack its newline.
func (s *Stack) awaitLine(ctx context.Context, log kind.Log, pattern *regexp.Regexp) error {
	const noMatch = "no line of the log matches"
	matched, err := log.Scan(ctx, kind.Window{From: kind.LatestStart, Follow: true}, func(line []byte, _ bool) bool {
		return !pattern.MatchString(logs.Clean(string(line), 2*kind.TailBytes))
	})
	switch {
	case matched:
		return nil
	case log.Job && err == nil: // await notices by itself when a service or process ends
		return probe.GiveUp("%s has ended, and %s%s", log.Name, noMatch, log.LastLines(ctx))
	case err != nil && ctx.Err() == nil:
		return probe.GiveUp("%w", cmp.Or(s.broker.Stopped(ctx), fmt.Errorf("the log probe cannot read the log of %s: %w", log.Name, err)))
	}
	return errors.New(noMatch)
}
