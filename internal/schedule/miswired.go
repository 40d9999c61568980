package schedule

import (
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/attempt"
)

// miswired finds a test that dialled a port which isolation moved. That failure is of confrun's making, and
// says nothing of the transport.
func miswired(record *attempt.Record, stack *compose.Stack) string {
	for _, check := range record.Checks {
		for _, note := range check.Errors() {
			if address := stack.MovedAddress(note.Message); address != "" && strings.Contains(strings.ToLower(note.Message), "refused") {
				return "the tests dialled " + address + ", but isolation moved that port: give them the broker's address through the stack's `env`\n" + note.String()
			}
		}
	}
	return ""
}
