package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

var urlInText = regexp.MustCompile(`\w+://[^\s,;]+`)

// makeChecks turns the stack's probes, or else its healthchecks, into checks of the copy as it now is.
func (s *Stack) makeChecks() error {
	s.checks = nil
	for _, one := range s.copy.Spec.Ready {
		made, err := s.checksOf(one)
		if err != nil {
			return fmt.Errorf("the %s probe: %w", one.Kind, err)
		}
		for _, check := range made {
			check.Kind, check.Service = one.Kind, one.Service
			s.checks = append(s.checks, check)
		}
	}
	if s.checks == nil && s.services != nil {
		s.checks, _ = s.services.HealthChecks("") // a stack without healthchecks is no error here
	}
	s.addAlarmChecks()
	return nil
}

func (s *Stack) checksOf(one plan.Probe) (checks []kind.Check, err error) {
	switch {
	case one.Kind == "command":
		run := func(ctx context.Context) error { return s.copy.RunTemplates(ctx, one.Command) }
		return []kind.Check{{Name: "the command probe", Run: run, Confirm: run}}, nil
	case one.Kind == "healthcheck" && s.services != nil:
		return s.services.HealthChecks(one.Service)
	case one.Kind == "log":
		pattern, err := regexp.Compile(one.Line)
		all, logsErr := s.broker.Logs(one.Service)
		for _, log := range all {
			run := func(ctx context.Context) error { return s.awaitLine(ctx, log, pattern) }
			checks = append(checks, kind.Check{Name: "the log probe of " + cmp.Or(log.Service, log.Name), Run: run})
		}
		return checks, cmp.Or(err, logsErr)
	}
	target := s.broker.Target(one.Service)
	target.Address, err = s.copy.Expand(cmp.Or(one.Address, fmt.Sprintf("{{address %q %d}}", one.Service, one.Port)))
	target.Kind, target.Path, target.Login = one.Kind, one.Path, s.testsLogin(target.Address)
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
	}
	target.MayBeReplica = slices.ContainsFunc(s.copy.Spec.Ready, func(other plan.Probe) bool {
		return other.Kind == one.Kind && (other.Service != one.Service || other.Port != one.Port || other.Address != one.Address)
	})
	run := func(ctx context.Context) error { return probe.Check(ctx, target) }
	check := kind.Check{Name: fmt.Sprintf("the %s probe of %s", one.Kind, target.Address), Target: target, Run: run, Quick: true}
	if one.Kind == "tcp" && !target.Direct { // it must give Docker's proxy time to hang up
		check.Quick, check.Confirm = false, run
	}
	return []kind.Check{check}, err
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

// testsLogin finds a URL of the probed address among the variables that the tests get. Credentials thus
// go only where the tests would send them.
func (s *Stack) testsLogin(address string) *probe.Login {
	settings, _ := s.copy.Settings() // Start reports a variable that cannot be expanded
	probed := port.Parse(address)
	for _, text := range urlInText.FindAllString(strings.Join(settings, " "), -1) {
		found, err := url.Parse(text)
		if err != nil || found.User == nil {
			continue
		}
		if named := port.Parse(found.Host); port.OnHost(named.Name(), named.Host) == port.OnHost(probed.Name(), probed.Host) {
			password, _ := found.User.Password()
			return &probe.Login{User: found.User.Username(), Password: password, Database: strings.TrimPrefix(found.Path, "/")}
		}
	}
	return nil
}

func fromShell(template string) string {
	value, _ := plan.Expand(template, map[string]any{"env": os.Getenv}) // the template was checked as it was read
	return value
}

func probePasswords(stack *plan.Stack) (passwords []string) {
	for _, one := range stack.Ready {
		passwords = append(passwords, fromShell(one.Password))
	}
	return passwords
}
