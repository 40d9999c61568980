package compose

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// RefusedAtMovedPort matches an error about a refused connection to a port from which isolation has moved the
// stack. It is nil where no port was moved.
func (s *Stack) RefusedAtMovedPort() *regexp.Regexp {
	left, _ := s.isolatedPorts()
	if len(left) == 0 {
		return nil
	}
	ports := make([]string, len(left))
	for i, port := range left {
		ports[i] = strconv.Itoa(port.Number)
	}
	address := `(?:localhost|127\.0\.0\.1|\[::1\]):(?:` + strings.Join(ports, "|") + `)\b`
	return regexp.MustCompile(fmt.Sprintf(`(?s)%[1]s.*(?i:refused)|(?i:refused).*%[1]s`, address))
}
