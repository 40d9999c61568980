package plan

import (
	"slices"
	"strings"
)

// Quarantined is tests of a rest unit that are known to fail. They still run, and their failures are named and excused.
type Quarantined struct {
	Test   string `key:"test,test,required" example:"tests.test_metrics.test_arrives"` // A pattern for the tests' full names, written as name is.
	Issue  int    `key:"issue,issue,required" example:"412"`                           // The number of the issue that tracks them.
	Reason string `key:"reason,text,required" example:"needs NATS 2.12"`               // Why they fail.
}

func readQuarantined(v value) (entry Quarantined) {
	v.section("a quarantined test").decode(&entry)
	return entry
}

func readIssue(v value) int {
	const highest = 1_000_000_000
	node := *v.node
	node.Value, v.node = strings.TrimPrefix(node.Value, "#"), &node
	return v.number(highest)
}

// quarantinePatterns gives a pattern for each of the transport's quarantined tests. It refuses one that could excuse a
// test of any behaviour or control in the same project.
func (r *reader) quarantinePatterns(t *transportKeys) (patterns []Pattern) {
	for i, entry := range t.Quarantine {
		at := t.quarantineAt.items()[i]
		pattern := t.patternOf(entry.Test, at)
		if slices.Contains(patterns, pattern) {
			at.fail("%q is quarantined twice; remove one", entry.Test)
		}
		for _, unit := range r.plan.Units {
			if unit.Rest != nil || unit.Transport.project() != t.project() {
				continue
			}
			for _, e := range unit.Expected {
				if overlaps(pattern, e.Pattern) {
					at.fail("%q could take %s, the test of %s%s in %s. Only a rest unit's tests can be quarantined: narrow the pattern, or defer the behaviour",
						entry.Test, e.Pattern.Text, e.Behaviour, e.Control, unit.ID)
				}
			}
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}
