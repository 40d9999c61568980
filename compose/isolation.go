package compose

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/compose/internal/port"
)

// movedPattern matches an address from which isolation has moved the stack. It is "" where no port was moved.
func (s *Stack) movedPattern() string {
	var addresses []string
	for _, old := range s.copy.OldPorts {
		addresses = append(addresses, fmt.Sprintf(`(?:localhost|127\.0\.0\.1|\[::1\]):%d\b`, old.Number))
	}
	return strings.Join(addresses, "|")
}

// MovedAddress gives the first address in a text from which isolation has moved the stack, or "".
func (s *Stack) MovedAddress(text string) string {
	return regexp.MustCompile(s.movedPattern()).FindString(text)
}

// RefusedAtMovedPort matches an error about a refused connection to a port from which isolation has moved the
// stack. It is nil where no port was moved.
func (s *Stack) RefusedAtMovedPort() *regexp.Regexp {
	if len(s.copy.OldPorts) == 0 {
		return nil
	}
	return regexp.MustCompile(fmt.Sprintf(`(?s)(?:%[1]s).*(?i:refused)|(?i:refused).*(?:%[1]s)`, s.movedPattern()))
}

// CheckWiring fails if tests with these variables would miss an isolated stack, or be refused by their broker.
func (s *Stack) CheckWiring(ctx context.Context, env []string) error {
	if err := s.checkMoves(ctx, env); err != nil {
		return err
	}
	return s.checkLogins(ctx, env)
}

// checkMoves matters since tests that miss the stack might reach another broker.
func (s *Stack) checkMoves(ctx context.Context, env []string) error {
	const advice = "give the tests the broker's address with {{address}} in the stack's `env`"
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if address := s.MovedAddress(value); address != "" {
			return fmt.Errorf("%s names %s, but isolation moved that port: %s", name, address, advice)
		}
	}
	if slices.ContainsFunc(s.copy.NewPorts, func(p port.Port) bool { return strings.Contains(strings.Join(env, " "), strconv.Itoa(p.Number)) }) {
		return nil
	}
	for _, old := range s.copy.OldPorts {
		if port.IsLocal(old.Host) && old.Answers(ctx) {
			return fmt.Errorf("something else answers on port %d, and the tests are not told where isolation moved it: %s", old.Number, advice)
		}
	}
	return nil
}
