// Package lists has the operations on slices that init needs and the standard library lacks. All keep order.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// Mapped converts each item.
func Mapped[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, item := range all {
		converted[i] = convert(item)
	}
	return converted
}

// Kept gives a new list of the items that pass.
func Kept[T any](all []T, is func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !is(item) })
}

// Added appends the items that the list lacks.
func Added[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Count counts the items that pass.
func Count[T any](all []T, is func(T) bool) (n int) {
	for _, item := range all {
		if is(item) {
			n++
		}
	}
	return n
}

// Share is Count as a fraction.
func Share[T any](all []T, is func(T) bool) float64 {
	return float64(Count(all, is)) / float64(max(1, len(all)))
}

// Grouped sorts items into lists by a key.
func Grouped[T any, K comparable](all []T, key func(T) K) [][]T {
	var groups [][]T
	at := map[K]int{}
	for _, item := range all {
		k := key(item)
		if _, known := at[k]; !known {
			at[k], groups = len(groups), append(groups, nil)
		}
		groups[at[k]] = append(groups[at[k]], item)
	}
	return groups
}

// Tally lists what the items lead to, each once, and counts them.
func Tally[From any, To comparable](all []From, leadsTo func(From) []To) (seen []To, counts map[To]int) {
	counts = map[To]int{}
	for _, item := range all {
		for _, to := range leadsTo(item) {
			if counts[to]++; counts[to] == 1 {
				seen = append(seen, to)
			}
		}
	}
	return seen, counts
}

// Some spells out the first few names.
func Some(names []string) string {
	const shown = 3
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Commonest gives the first of the items that occur most often, or the zero value.
func Commonest[T comparable](all []T) (commonest T) {
	seen, counts := Tally(all, func(item T) []T { return []T{item} })
	for i, item := range seen {
		if i == 0 || counts[item] > counts[commonest] {
			commonest = item
		}
	}
	return commonest
}
