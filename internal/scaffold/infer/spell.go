package infer

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

var (
	testWords = words.Of("test tests it integration spec suite")
	// awkward is what a shell or a Markdown table would make a user quote.
	awkward = regexp.MustCompile(`[^\pL\pN_-]+`)
)

// identifier makes a name for the config of any text. It may be empty.
func identifier(text string) string { return strings.Trim(awkward.ReplaceAllString(text, "-"), "_-") }

// Distinct numbers the names that repeat an earlier one, or differ from it only in case.
func Distinct(names []string) []string {
	taken := map[string]bool{}
	return lists.Mapped(names, func(name string) string {
		unique := name
		for n := 2; taken[strings.ToLower(unique)]; n++ {
			unique = fmt.Sprintf("%s-%d", name, n)
		}
		taken[strings.ToLower(unique)] = true
		return unique
	})
}

// common counts the items at the start and at the end that all the lists have.
func common(all [][]string) (head, tail int) {
	shortest := len(slices.MinFunc(all, func(a, b []string) int { return cmp.Compare(len(a), len(b)) }))
	first := all[0]
	for head < shortest && !slices.ContainsFunc(all, func(l []string) bool { return l[head] != first[head] }) {
		head++
	}
	for head+tail < shortest && !slices.ContainsFunc(all, func(l []string) bool { return l[len(l)-1-tail] != first[len(first)-1-tail] }) {
		tail++
	}
	return head, tail
}

func trimCommon(all [][]string) [][]string {
	head, tail := common(all)
	return lists.Mapped(all, func(l []string) []string { return l[head : len(l)-tail] })
}

// pieces cuts a text into its words and the characters between them.
func pieces(text string) []string {
	var all []string
	at := 0
	for _, word := range words.Split(text) {
		all = append(append(all, strings.Split(text[at:word.Start], "")...), text[word.Start:word.End])
		at = word.End
	}
	return append(all, strings.Split(text[at:], "")...)
}

// rowNames names configurations by the words in which their segments differ.
func rowNames(segments [][]string) []string {
	texts := lists.Mapped(segments, func(parts []string) string { return identifier(strings.Join(parts, " ")) })
	names := lists.Mapped(trimCommon(lists.Mapped(texts, pieces)), func(p []string) string { return identifier(strings.Join(p, "")) })
	if slices.Contains(names, "") { // as with Classic and NativeClassic
		names = lists.Mapped(texts, func(text string) string { return cmp.Or(identifier(testWords.Remove(text)), "default") })
	}
	return Distinct(names)
}

// nameTemplate gives the `name` that stands for one parent in each variant.
func nameTemplate(parents []parent, variants []string) string {
	side := func(of func(parent) string) string {
		texts := lists.Mapped(parents, func(p parent) []string { return pieces(of(p)) })
		head, tail := common(texts)
		own := lists.Mapped(trimCommon(texts), func(p []string) string { return strings.Join(p, "") })
		middle := "{{variant}}"
		if !slices.Equal(own, variants) {
			middle = ""
			for i, text := range own {
				if text != "" {
					middle += fmt.Sprintf("{{if eq variant %q}}%s{{end}}", variants[i], text)
				}
			}
		}
		return strings.Join(texts[0][:head], "") + middle + strings.Join(texts[0][len(texts[0])-tail:], "")
	}
	return side(func(p parent) string { return p.prefix }) + "{{test}}" + side(func(p parent) string { return p.suffix })
}

// sharedTemplate gives one `name` for all of several configurations, or "" if there is none.
func sharedTemplate(all []Configuration) string {
	const placeholder = "{{configuration}}"
	first := all[0]
	for at := range len(first.TestName) {
		if rest, found := strings.CutPrefix(first.TestName[at:], first.Name); found {
			before := first.TestName[:at]
			if strings.Count(before, "{{") == strings.Count(before, "}}") &&
				!slices.ContainsFunc(all, func(c Configuration) bool { return before+c.Name+rest != c.TestName }) {
				return before + placeholder + rest
			}
		}
	}
	return ""
}

// Differences names paths by the words in which they differ. A name may be empty.
func Differences(paths []string) []string {
	return lists.Mapped(trimCommon(lists.Mapped(paths, func(p string) []string { return pieces(path.Base(p)) })), func(p []string) string {
		return identifier(testWords.Remove(strings.Join(p, "")))
	})
}
