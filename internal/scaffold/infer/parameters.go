package infer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// firstParameter gives the a of test[a] or test[a-b], or "" if no pattern could rely on it.
func (in *inference) firstParameter(test int) string {
	row, isRow := strings.CutPrefix(in.Tests[test].Name[len(in.names[test].text):], "[")
	first, _, _ := strings.Cut(strings.TrimSuffix(row, "]"), "-")
	if !isRow || !spellable(first) || strings.ContainsAny(first, "[]() ") {
		return ""
	}
	return first
}

// parentsParameters gives the values under which most of a row's tests run. They come from a fixture, such as a protocol's version.
func (in *inference) parentsParameters(r listedRow) []string {
	const most = 8
	sets := lists.Mapped(inOrder([]listedRow{r}), func(key sharedTest) string {
		return strings.Join(lists.Added(nil, lists.Mapped(r.cells[key], in.firstParameter)...), " ")
	})
	usual := lists.Commonest(sets)
	values, having := strings.Split(usual, " "), lists.Count(sets, func(set string) bool { return set == usual })
	if !in.Rows || having < 2 || 2*having <= len(sets) || len(values) < 2 || len(values) > most || slices.Contains(values, "") {
		return nil
	}
	for i, value := range values {
		// pytest names a value that has no id for its argument and its index, which tells a reader nothing.
		name, isIndexed := strings.CutSuffix(value, strconv.Itoa(i))
		if slices.Contains([]string{"None", "True", "False"}, value) || isIndexed && name != "" && !strings.ContainsAny(name, "0123456789") {
			return nil
		}
	}
	return values
}

// byParameter makes a row of each of those values, so that what one of them lacks costs the others nothing.
func (in *inference) byParameter(whole listedRow) []listedRow {
	values := in.parentsParameters(whole)
	if values == nil {
		return []listedRow{whole}
	}
	rows := lists.Mapped(values, func(value string) listedRow {
		r := listedRow{word: whole.word, parameter: value, suffix: "[" + value + "]", cells: map[sharedTest][]int{}}
		if found := transportWords.Find(value); len(found) > 0 {
			r.word = found[0].Lower
		}
		for key, tests := range whole.cells {
			if own := lists.Kept(tests, func(test int) bool { return in.firstParameter(test) == value }); len(own) > 0 {
				r.cells[key] = own
			}
		}
		if slices.ContainsFunc(r.tests(), func(test int) bool { return !strings.HasSuffix(in.Tests[test].Name, r.suffix) }) {
			r.suffix = "[" + value + "*]" // some have parameters of their own too
		}
		return r
	})
	for _, r := range rows { // [redis*] would take [rediss] too
		if strings.Contains(r.suffix, "*") && lists.Count(values, func(value string) bool { return strings.HasPrefix(value, r.parameter) }) > 1 {
			return []listedRow{whole}
		}
	}
	return rows
}
