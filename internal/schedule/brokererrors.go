package schedule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
)

// errorLevel is how brokers mark a line as an error, in plain logs and in JSON ones.
var errorLevel = regexp.MustCompile(`\b(ERROR|ERR|FATAL|FTL|PANIC|SEVERE|CRITICAL)\b|\[(error|critical|alert|emergency)\]|\bError:|(?i:level"?[=:] ?"?(error|fatal))`)

// brokerErrors picks the last few different errors out of what a stack logged during an attempt.
func brokerErrors(log string) (lines []string) {
	const searched, kept = 2000, 4
	seen := map[string]bool{}
	for _, line := range slices.Backward(strings.Split(logs.Tail(log, searched), "\n")) {
		if len(lines) < kept && errorLevel.MatchString(line) && !seen[gist.Mask(line)] {
			lines, seen[gist.Mask(line)] = append(lines, line), true
		}
	}
	slices.Reverse(lines)
	return lines
}
