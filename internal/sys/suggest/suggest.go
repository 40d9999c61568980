// Package suggest finds the words that someone probably meant.
package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// longest bounds the work for one pair of words: only so many runes at the end of each are compared.
const longest = 256

// Nearest gives at most that many candidates that resemble word, the closest first. Letter case is
// ignored, and ties keep the candidates' order. It gives none if nothing is close.
func Nearest(word string, candidates []string, most int) []string {
	type scored struct {
		text     string
		distance int
	}
	var near []scored
	lowerWord := strings.ToLower(word)
	seen := make(map[string]bool, len(candidates))
	for _, candidate := range candidates {
		if seen[candidate] {
			continue
		}
		seen[candidate] = true
		lower := strings.ToLower(candidate)
		a, b := tail(lowerWord), tail(lower)
		d := distance(a, b)
		shorter, longer := min(len(a), len(b)), max(len(a), len(b))
		contained := shorter >= 3 && (strings.Contains(lower, lowerWord) || strings.Contains(lowerWord, lower))
		if contained || d < longer && d <= max(1, longer/3) {
			near = append(near, scored{candidate, d})
		}
	}
	slices.SortStableFunc(near, func(a, b scored) int { return cmp.Compare(a.distance, b.distance) })
	var nearest []string
	for _, s := range near[:max(0, min(most, len(near)))] {
		nearest = append(nearest, s.text)
	}
	return nearest
}

// Choices ends a complaint about word: with what was probably meant, and with what is valid.
func Choices(word string, valid []string) string {
	const listed = 40
	if len(valid) == 0 {
		return "there are none"
	}
	text := "the choices are " + strings.Join(valid[:min(listed, len(valid))], ", ")
	if len(valid) > listed {
		text += fmt.Sprintf(" and %d more", len(valid)-listed)
	}
	if nearest := Nearest(word, valid, 1); len(nearest) > 0 {
		return fmt.Sprintf("did you mean %q? T%s", nearest[0], text[1:])
	}
	return text
}

func tail(word string) []rune {
	runes := []rune(word)
	return runes[max(0, len(runes)-longest):]
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	var rows [3][longest + 1]int
	older, previous, current := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			current[j] = min(replace, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
