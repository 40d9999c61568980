package compose

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/confrun/confrun/compose/internal/probe"
	"github.com/confrun/confrun/plan"
)

// guest is RabbitMQ's own default for both user and password.
const guest = "guest"

var urlInText = regexp.MustCompile(`\w+://[^\s,;]+`)

// testsLogin finds a URL of the probed address among the variables that the tests get. Credentials thus
// go only where the tests would send them.
func (s *Stack) testsLogin(address string) *probe.Login {
	settings, _ := s.Env(nil) // Start reports a variable that cannot be expanded
	for _, name := range s.spec.Requires.Env {
		settings = append(settings, os.Getenv(name))
	}
	host, port, _ := net.SplitHostPort(address)
	for _, text := range urlInText.FindAllString(strings.Join(settings, " "), -1) {
		found, err := url.Parse(text)
		if err != nil || found.User == nil || found.Port() != port || onHost("", found.Hostname()) != onHost("", host) {
			continue
		}
		password, _ := found.User.Password()
		return &probe.Login{User: found.User.Username(), Password: password, Place: strings.TrimPrefix(found.Path, "/")}
	}
	return nil
}

// login gives the account that a broker's official image makes of the service's settings, or nil.
func (c *containers) login(one plan.Probe) *probe.Login {
	if one.Service == "" {
		return nil
	}
	setting := func(variable string) string { return c.model.Setting(one.Service, variable) }
	switch one.Kind {
	case "amqp":
		return &probe.Login{User: cmp.Or(setting("RABBITMQ_DEFAULT_USER"), guest), Password: cmp.Or(setting("RABBITMQ_DEFAULT_PASS"), guest), Place: setting("RABBITMQ_DEFAULT_VHOST")}
	case "postgres":
		return &probe.Login{User: setting("POSTGRES_USER"), Password: setting("POSTGRES_PASSWORD"), Place: setting("POSTGRES_DB")}
	case "redis":
		if password := c.model.Option(one.Service, "--requirepass"); password != "" {
			return &probe.Login{Password: password}
		}
	}
	return nil
}
