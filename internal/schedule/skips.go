package schedule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/runners"
)

const skipReasonsKept = 3

// commonestSkips counts the skipped tests by their reasons, whatever the numbers and ids in those.
func commonestSkips(tests []runners.Test, isOwn func(name string) bool) []attempt.SkipReason {
	var reasons []attempt.SkipReason
	places := map[string]int{}
	for _, test := range tests {
		if test.Status != runners.Skipped || test.Parent || !isOwn(test.Name) {
			continue
		}
		// Where a message is all that the test said, the reason comes last.
		reason := strings.TrimSpace(test.Message)
		reason = strings.TrimSpace(reason[strings.LastIndexByte(reason, '\n')+1:])
		key := gist.Mask(reason)
		if _, known := places[key]; !known {
			places[key], reasons = len(reasons), append(reasons, attempt.SkipReason{Reason: reason})
		}
		reasons[places[key]].Tests++
	}
	slices.SortStableFunc(reasons, func(a, b attempt.SkipReason) int { return cmp.Compare(b.Tests, a.Tests) })
	return reasons[:min(len(reasons), skipReasonsKept)]
}
