package compose

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

var urlInText = regexp.MustCompile(`\w+://[^\s,;]+`)

// takeURLLogins are the probes of the brokers whose clients log in with the user in a URL.
var takeURLLogins = []string{"amqp", "redis", "nats", "mqtt", "postgres"}

// loginsIn finds the logins in the URLs of a probed address, among some variables of the tests. Credentials
// thus go only where the tests would send them.
func loginsIn(variables []string, target probe.Target) (logins []probe.Login) {
	probed := port.Parse(target.Address)
	for _, text := range urlInText.FindAllString(strings.Join(variables, " "), -1) {
		found, err := url.Parse(text)
		if err != nil || found.User == nil {
			continue
		}
		named := port.Parse(net.JoinHostPort(found.Hostname(), cmp.Or(found.Port(), fmt.Sprint(probe.Named(target.Kind).Port))))
		password, hasPassword := found.User.Password()
		// With only a user in the URL, the tests may have the password from elsewhere. For NATS that word is a token.
		login := probe.Login{User: found.User.Username(), Password: password, Database: strings.TrimPrefix(found.Path, "/"), OfTests: hasPassword || target.Kind == "nats"}
		if port.OnHost(named.Name(), named.Host) == port.OnHost(probed.Name(), probed.Host) && !slices.Contains(logins, login) {
			logins = append(logins, login)
		}
	}
	return logins
}

// checkWithAny asks with one login after another while the broker refuses them, since tests may have a wrong
// one on purpose. It gives the target that it asked last.
func checkWithAny(ctx context.Context, target probe.Target, logins []probe.Login) (_ probe.Target, err error) {
	if len(logins) == 0 {
		return target, probe.Check(ctx, target)
	}
	for _, login := range logins {
		target.Login = &login
		if err = probe.Check(ctx, target); !probe.Refusal(err).Login {
			break
		}
	}
	return target, err
}

// checkLogins fails if a broker refuses the tests' URL, where the probes have passed with another login: their
// own, or the stack's in place of a configuration's.
func (s *Stack) checkLogins(ctx context.Context, env []string) error {
	var variables []string
	for i, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(env[i+1:], func(later string) bool { return strings.HasPrefix(later, name+"=") }) {
			variables = append(variables, pair)
		}
	}
	for _, name := range s.copy.Spec.Requires.Env {
		variables = append(variables, os.Getenv(name))
	}
	for _, check := range s.checks {
		if !slices.Contains(takeURLLogins, check.Kind) {
			continue
		}
		target := s.targetOf(check)
		logins := slices.DeleteFunc(loginsIn(variables, target), func(login probe.Login) bool { return !login.OfTests })
		if len(logins) == 0 || target.Login != nil && slices.Contains(logins, *target.Login) {
			continue
		}
		if _, err := checkWithAny(ctx, target, logins); probe.Refusal(err).Login {
			return fmt.Errorf("%s: %w", check.Name, err)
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
