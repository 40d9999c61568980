package plan

import (
	"slices"
	"strings"
)

// overlaps reports whether some test's name would match both patterns. It walks the two together,
// letting a "*" of either take the other's text. It considers only punctuation that one of them spells.
func overlaps(a, b Pattern) bool {
	tried := map[[2]int]bool{}
	var from func(i, j int) bool
	from = func(i, j int) bool {
		for i < len(a.Text) && j < len(b.Text) && a.Text[i] != '*' && a.reportedAt(i) == b.reportedAt(j) {
			i++
			j++
		}
		if i == len(a.Text) && a.covers(b.Text[j:]) || j == len(b.Text) && b.covers(a.Text[i:]) {
			return true
		}
		starA, starB := strings.HasPrefix(a.Text[i:], "*"), strings.HasPrefix(b.Text[j:], "*")
		if !starA && !starB || tried[[2]int{i, j}] {
			return false
		}
		tried[[2]int{i, j}] = true
		return starA && (from(i+1, j) || from(i, j+a.reachAt(i).step(b.Text[j:]))) ||
			starB && (from(i, j+1) || from(i+b.reachAt(j).step(a.Text[i:]), j))
	}
	return from(0, 0)
}

// firstOverlap finds the indexes of two patterns, among one or more, that overlap and are not excused.
// Sorting by the text before the first "*" leaves few pairs to compare: one such text must start the other.
func firstOverlap(patterns []Pattern, excused func(i, j int) bool) (first, second int, found bool) {
	shared := sharedSegments(patterns)
	keys, order := make([]string, len(patterns)), make([]int, len(patterns))
	for i, p := range patterns {
		literal, _, _ := strings.Cut(p.Text[shared:], "*")
		keys[i], order[i] = strings.ReplaceAll(literal, " ", "_"), i
	}
	slices.SortStableFunc(order, func(i, j int) int { return strings.Compare(keys[i], keys[j]) })
	for at, i := range order {
		for _, j := range order[at+1:] {
			if !strings.HasPrefix(keys[j], keys[i]) {
				break
			}
			if !excused(i, j) && overlaps(patterns[i], patterns[j]) {
				return min(i, j), max(i, j), true
			}
		}
	}
	return 0, 0, false
}

// sharedSegments gives the length of the whole segments with which all the patterns start.
func sharedSegments(patterns []Pattern) (shared int) {
	for _, segment := range patterns[0].Segments() {
		prefix := patterns[0].Text[:shared] + segment + patterns[0].Separator
		if slices.ContainsFunc(patterns, func(p Pattern) bool { return !strings.HasPrefix(p.Text, prefix) }) {
			break
		}
		shared = len(prefix)
	}
	return shared
}
