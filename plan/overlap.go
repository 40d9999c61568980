package plan

import (
	"slices"
	"strings"
)

// overlaps reports whether some test's name would match both patterns. It walks the two together,
// letting a "*" of either take the other's text. It makes up no punctuation that neither spells.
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

func (p Pattern) reportedAt(i int) byte {
	if p.rewrittenSpace(i) {
		return '_'
	}
	return p.Text[i]
}

// firstOverlap finds two patterns, by index and in order, that overlap and are not excused. Sorting
// by the text before the first "*" leaves few pairs to compare: one such text must start the other.
func firstOverlap(patterns []Pattern, excused func(i, j int) bool) (first, second int, found bool) {
	type keyed struct {
		key   string
		index int
	}
	shared := sharedSegments(patterns)
	sorted := make([]keyed, len(patterns))
	for i, p := range patterns {
		literal, _, _ := strings.Cut(p.Text[shared:], "*")
		sorted[i] = keyed{strings.ReplaceAll(literal, " ", "_"), i}
	}
	slices.SortStableFunc(sorted, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	for at, a := range sorted {
		for _, b := range sorted[at+1:] {
			if !strings.HasPrefix(b.key, a.key) {
				break
			}
			if !excused(a.index, b.index) && overlaps(patterns[a.index], patterns[b.index]) {
				return min(a.index, b.index), max(a.index, b.index), true
			}
		}
	}
	return 0, 0, false
}

// sharedSegments gives the length of the whole segments with which all the patterns start.
func sharedSegments(patterns []Pattern) int {
	if len(patterns) == 0 {
		return 0
	}
	segments := patterns[0].Segments()
	shared := 0
	for _, segment := range segments[:len(segments)-1] {
		prefix := patterns[0].Text[:shared+len(segment)+1]
		if slices.ContainsFunc(patterns, func(p Pattern) bool { return !strings.HasPrefix(p.Text, prefix) }) {
			break
		}
		shared = len(prefix)
	}
	return shared
}
