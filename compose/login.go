package compose

import (
	"net"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/confrun/confrun/internal/probe"
)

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
		return &probe.Login{User: found.User.Username(), Password: password, Database: strings.TrimPrefix(found.Path, "/")}
	}
	return nil
}
