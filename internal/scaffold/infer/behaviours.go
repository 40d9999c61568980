package infer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
	"github.com/confrun/confrun/plan"
)

var (
	testPrefix = regexp.MustCompile(`^(Test_?([\p{Lu}\d])|[tT]est_(.)|test(\p{Lu}))`)
	// fillers are the words that a long id can do without.
	fillers    = words.Of("when should a an the be it its is are to of for and then with has have been that message messages")
	groupWords = slices.Concat(testWords, words.Of("base abstract testcase case mixin"))
)

// behaviourNames gives an id and a title for each label: of its last segment, or of all of them where that would repeat.
// A title is empty where it would only repeat the id.
func behaviourNames(labels []string, goNames bool) (ids, titles []string) {
	segments := lists.Mapped(labels, func(label string) []string {
		parts, _ := split(label, goNames)
		return lists.Mapped(parts, func(part string) string { return testPrefix.ReplaceAllString(part, "$2$3$4") })
	})
	last := func(parts []string) string { return strings.ToLower(parts[len(parts)-1]) }
	_, uses := lists.Tally(segments, func(parts []string) []string { return []string{last(parts)} })
	for _, parts := range segments {
		if uses[last(parts)] == 1 {
			parts = parts[len(parts)-1:]
		}
		text := strings.Join(parts, " ")
		title := words.Plain(text)
		if group := words.Split(groupWords.Remove(parts[0])); len(parts) == 2 && len(group) > 0 && !strings.Contains(parts[0], " ") {
			text = group[0].Lower + " " + parts[1] // one word of a class's name is enough
		}
		if !strings.Contains(title, " ") {
			title = ""
		}
		ids, titles = append(ids, cmp.Or(shortID(text), "test")), append(titles, title)
	}
	return Distinct(ids), titles
}

// shortID keeps a name that fits a table's heading, and otherwise the first of its telling words.
func shortID(text string) string {
	const longestKept, longest = 32, 40
	id := identifier(text)
	if len(id) <= longestKept {
		return id
	}
	var kept []string
	for _, word := range words.Split(text) {
		if slices.Contains(fillers, word.Lower) {
			continue
		}
		if len(kept) > 0 && len(strings.Join(kept, "-"))+1+len(word.Lower) > longest {
			break
		}
		kept = append(kept, word.Lower)
	}
	return strings.Join(kept, "-")
}

// className names a class for one of the suite's own groups.
func className(group string) string {
	name := shortID(words.Plain(groupWords.Remove(group)))
	if name == "" || name == plan.RestName {
		return "general"
	}
	return name
}
