package schedule

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/attempt"
	"github.com/confrun/confrun/plan"
)

var (
	refused    = regexp.MustCompile(`(?i)refused`)
	dialedPort = regexp.MustCompile(`(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)`)
)

// miswired finds a test that dialled the port written in an isolated stack's compose files. confrun moved
// that port, so the failure is of its making and says nothing of the transport.
func miswired(record *attempt.Record, p *plan.Plan, stack *plan.Stack, env []string) string {
	for _, check := range record.Checks {
		if check.Failure == nil || !refused.MatchString(check.Failure.Message) {
			continue
		}
		for _, dialed := range dialedPort.FindAllStringSubmatch(check.Failure.Message, -1) {
			port := regexp.MustCompile(`\b` + dialed[1] + `\b`)
			written := slices.ContainsFunc(stack.Compose, func(file string) bool {
				text, _ := os.ReadFile(p.Path(file))
				return port.Match(text)
			})
			if written && !port.MatchString(strings.Join(env, " ")) {
				return "the tests dialled " + dialed[0] + ", but isolation moved that port: give them the broker's address through the stack's `env`\n" +
					check.Failure.String()
			}
		}
	}
	return ""
}
