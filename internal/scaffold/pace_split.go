package scaffold

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/plan"
)

// branch is the tests beneath one name.
type branch struct {
	pattern plan.Pattern
	tests   []test
}

// splitRest gives the patterns of the parts into which a transport's rest unit falls, if it takes much longer than its share.
func (p *pacer) splitRest(t *transport, share time.Duration) [][]string {
	units := lists.Kept(p.unitsOf(t), func(unit plan.Unit) bool { return unit.Rest != nil })
	if len(units) == 0 || p.workloadOf(t).overlapped { // its tool runs them at once already
		return nil
	}
	tests := p.testsOf(t, units[0])
	return splitTests(tests, units[0].Rest, piecesOf(timeOf(tests), share), runnerinfo.Named(t.Runner).GoNames)
}

// splitTests deals the tests into even shares, and gives the patterns of all but the first. That one keeps the longest
// branch, so that it has tests which pass, and every branch too short to be worth a line in the config.
func splitTests(tests []test, rest *plan.Rest, count int, goNames bool) (parts [][]string) {
	if count < 2 {
		return nil
	}
	const finest = 10
	share := timeOf(tests) / time.Duration(count)
	branches := lists.Kept(branchesOf(tests, 1, rest, share/2, goNames), func(b branch) bool { return timeOf(b.tests) >= share/finest })
	slices.SortStableFunc(branches, func(a, b branch) int { return cmp.Compare(timeOf(b.tests), timeOf(a.tests)) })
	parts, held := make([][]string, count), make([]time.Duration, count)
	held[0] = timeOf(tests)
	for i, b := range branches {
		// One name may lie beneath another in more ways than by its segments, as a nested class's does.
		nested := slices.ContainsFunc(branches, func(other branch) bool { return other.pattern != b.pattern && other.pattern.Match(b.tests[0].Name) })
		if at := slices.Index(held, slices.Min(held)); i > 0 && !nested && held[at]+timeOf(b.tests) < held[0] {
			parts[at], held[at], held[0] = append(parts[at], b.pattern.Text), held[at]+timeOf(b.tests), held[0]-timeOf(b.tests)
		}
	}
	for _, part := range parts {
		slices.Sort(part)
	}
	return lists.Kept(parts, func(part []string) bool { return len(part) > 0 })
}

// branchesOf groups tests by the first segments of their names, taking as few as bring each group below the limit. It never
// parts the rows of a table, or a Go test's subtests, which may build on each other.
func branchesOf(tests []test, depth int, rest *plan.Rest, limit time.Duration, goNames bool) (branches []branch) {
	separator := "."
	if goNames {
		separator = "/"
	}
	segmentsOf := func(t test) []string {
		name := t.Name
		if at := strings.IndexAny(name, "([{"); at >= 0 && !goNames {
			name = name[:at]
		}
		return strings.Split(name, separator)
	}
	prefixOf := func(t test) string { return strings.Join(segmentsOf(t)[:min(depth, len(segmentsOf(t)))], separator) }
	for _, group := range lists.Grouped(tests, prefixOf) {
		b := branch{plan.Pattern{Text: prefixOf(group[0]), Separator: separator}, group}
		canName := b.pattern.Text == strings.TrimSpace(b.pattern.Text) && b.pattern.Text != "" && !strings.Contains(b.pattern.Text, "*") && rest.Takes(b.pattern.Text)
		canPart := !goNames && !slices.ContainsFunc(group, func(t test) bool { return len(segmentsOf(t)) <= depth })
		switch {
		case canPart && (timeOf(group) > limit || !canName):
			branches = append(branches, branchesOf(group, depth+1, rest, limit, goNames)...)
		case canName:
			branches = append(branches, b)
		}
	}
	return branches
}
