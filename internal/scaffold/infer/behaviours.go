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
	// fillers are the words that a long id can do without.
	fillers    = words.Of("when should a an the be it its is are to of for and then with has have been that do does in on at by from between message messages msg")
	groupWords = slices.Concat(testWords, words.Of("base abstract testcase case mixin broker"))
)

// behaviourNames gives an id and a title for each label: of its last segment, after what sets it apart where that repeats.
// An id is words in lower case with hyphens. A title is empty where it would be one word.
func behaviourNames(labels []string, goNames bool) (ids, titles []string) {
	const mostQualifiers = 2
	segments := lists.Mapped(labels, func(label string) []string {
		parts, _ := split(label, goNames)
		return lists.Mapped(parts, func(part string) string { return strings.TrimPrefix(words.Plain(part), "test ") })
	})
	var names [][]string
	for i, parts := range segments {
		own, leaf := qualifier(segments, i), strings.Fields(parts[len(parts)-1])
		title := strings.Join(slices.Concat(own, leaf), " ")
		if !strings.Contains(title, " ") {
			title = ""
		}
		if len(own) > mostQualifiers {
			own = withoutFillers(own)
		}
		names, titles = append(names, slices.Concat(own[:min(len(own), mostQualifiers)], leaf)), append(titles, title)
	}
	ids = lists.Mapped(names, shortID)
	_, uses := lists.Tally(ids, func(id string) []string { return []string{id} })
	for i, id := range ids {
		if uses[id] > 1 || id == "" { // a long id says more than a number
			ids[i] = cmp.Or(strings.Join(names[i], "-"), "test")
		}
	}
	return Distinct(ids), titles
}

// qualifier gives the words in which a label's innermost differing scope differs from those of the labels that end alike.
func qualifier(segments [][]string, of int) []string {
	own := segments[of]
	rivals := lists.Kept(segments, func(other []string) bool { return other[len(other)-1] == own[len(own)-1] })
	for depth := 2; depth <= len(own); depth++ {
		scope := func(parts []string) []string {
			if len(parts) < depth {
				return nil
			}
			return strings.Fields(groupWords.Remove(parts[len(parts)-depth]))
		}
		if differences := trimCommon(lists.Mapped(append([][]string{own}, rivals...), scope)); len(slices.Concat(differences...)) > 0 {
			return differences[0]
		}
	}
	return nil
}

func withoutFillers(name []string) []string {
	return lists.Kept(name, func(word string) bool { return !slices.Contains(fillers, word) })
}

// shortID keeps a name that fits a table's heading, and otherwise the first of its telling words.
func shortID(name []string) string {
	const longestKept, longest = 32, 40
	if id := strings.Join(name, "-"); len(id) <= longestKept {
		return id
	}
	kept := withoutFillers(name)
	for len(kept) > 1 && len(strings.Join(kept, "-")) > longest {
		kept = kept[:len(kept)-1]
	}
	return strings.Join(kept, "-")
}

// className names a class for one of the suite's own groups.
func className(group string) string {
	name := shortID(strings.Fields(words.Plain(groupWords.Remove(group))))
	if name == "" || name == plan.RestName {
		return "general"
	}
	return name
}
