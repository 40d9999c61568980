package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
	"github.com/confrun/confrun/plan"
)

var (
	// fillers are the words that a long id can do without, and negations those that it cannot.
	fillers    = words.Of("when should a an the be it its is are to of for and then with has have been that do does in on at by from between message messages msg")
	negations  = words.Of("no not never without")
	groupWords = slices.Concat(testWords, words.Of("base abstract testcase case mixin broker"))
)

// behaviourNames gives an id and a title for each label: of its last segment, or of all of them where that would repeat.
// An id is words in lower case with hyphens. A title is empty where it would be one word.
func behaviourNames(labels []string, goNames bool) (ids, titles []string) {
	segments := lists.Mapped(labels, func(label string) []string {
		parts, _ := split(label, goNames)
		return lists.Mapped(parts, func(part string) string { return strings.TrimPrefix(words.Plain(part), "test ") })
	})
	_, uses := lists.Tally(segments, func(parts []string) []string { return parts[len(parts)-1:] })
	var names [][]string
	for _, parts := range segments {
		last := len(parts) - 1
		if uses[parts[last]] == 1 {
			parts = parts[last:]
		} else {
			parts = append(lists.Mapped(parts[:last], groupWords.Remove), parts[last])
		}
		name, title := strings.Fields(strings.Join(parts, " ")), ""
		if len(name) > 1 {
			title = strings.Join(name, " ")
		}
		names, titles = append(names, name), append(titles, title)
	}
	_, spread := lists.Tally(names, func(name []string) []string { return lists.Added(nil, name...) })
	ids = lists.Mapped(names, func(name []string) string { return shortID(name, spread) })
	_, uses = lists.Tally(ids, func(id string) []string { return []string{id} })
	for i, id := range ids {
		if uses[id] > 1 || id == "" { // a long id says more than a number
			ids[i] = cmp.Or(strings.Join(names[i], "-"), "test")
		}
	}
	return Distinct(ids), titles
}

// shortID fits a name into a table's heading. It drops the fillers, and then the words that most other names have too.
func shortID(name []string, spread map[string]int) string {
	const longestKept, longest = 32, 40
	if id := strings.Join(name, "-"); len(id) <= longestKept {
		return id
	}
	kept := lists.Kept(name, func(word string) bool { return !slices.Contains(fillers, word) })
	for len(kept) > 1 && len(strings.Join(kept, "-")) > longest {
		needless := len(kept) - 1
		for i, word := range slices.Backward(kept) {
			if spread[word] > spread[kept[needless]] && !slices.Contains(negations, word) {
				needless = i
			}
		}
		kept = slices.Delete(kept, needless, needless+1)
	}
	return strings.Join(kept, "-")
}

// className names a class for one of the suite's own groups.
func className(group string) string {
	name := shortID(strings.Fields(words.Plain(groupWords.Remove(group))), nil)
	if name == "" || name == plan.RestName {
		return "general"
	}
	return name
}
