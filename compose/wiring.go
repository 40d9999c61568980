package compose

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/compose/internal/model"
)

var localAddress = regexp.MustCompile(`(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)`)

// isolatedPorts gives the host ports that the files fix and isolation has left, and those that the copy has instead.
func (s *Stack) isolatedPorts() (left []model.Port, taken []int) {
	c, isCompose := s.broker.(*containers)
	if !isCompose || !c.copy.Isolate {
		return nil, nil
	}
	for _, m := range c.members {
		for _, port := range m.Ports {
			taken = append(taken, port.Published)
		}
	}
	return slices.DeleteFunc(c.model.Needs(false).Ports, func(port model.Port) bool { return slices.Contains(taken, port.Number) }), taken
}

// MovedAddress gives the first address in a text from which isolation has moved the stack, or "".
func (s *Stack) MovedAddress(text string) string {
	left, _ := s.isolatedPorts()
	for _, address := range localAddress.FindAllStringSubmatch(text, -1) {
		if slices.ContainsFunc(left, func(port model.Port) bool { return strconv.Itoa(port.Number) == address[1] }) {
			return address[0]
		}
	}
	return ""
}

// CheckWiring fails if tests with these variables would miss an isolated stack, and might reach another broker.
func (s *Stack) CheckWiring(ctx context.Context, env []string) error {
	const advice = "give the tests the broker's address with {{address}} in the stack's `env`"
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if address := s.MovedAddress(value); address != "" {
			return fmt.Errorf("%s names %s, but isolation moved that port: %s", name, address, advice)
		}
	}
	left, taken := s.isolatedPorts()
	if slices.ContainsFunc(taken, func(port int) bool { return strings.Contains(strings.Join(env, " "), strconv.Itoa(port)) }) {
		return nil
	}
	for _, port := range left {
		if isLocal(port.HostIP) && answers(ctx, port) {
			return fmt.Errorf("something else answers on port %d, and the tests are not told where isolation moved it: %s", port.Number, advice)
		}
	}
	return nil
}
