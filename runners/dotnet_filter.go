package runners

import (
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// dotnetLongestFilter stays under Linux's limit of 128 KiB for one argument.
const dotnetLongestFilter = 100 << 10

// dotnetCondition compares a test's full name, as VSTest does, without regard to letter case.
type dotnetCondition struct{ operator, value string }

var dotnetEscapes = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`, `&`, `\&`, `|`, `\|`, `=`, `\=`, `!`, `\!`, `~`, `\~`)

func (c dotnetCondition) String() string {
	return "FullyQualifiedName" + c.operator + dotnetEscapes.Replace(c.value)
}

// dotnetTerm is a set of conditions that must all hold.
type dotnetTerm []dotnetCondition

func (term dotnetTerm) takes(lowerName string) bool {
	for _, condition := range term {
		value := strings.ToLower(condition.value)
		if lowerName != value && (condition.operator == "=" || !strings.Contains(lowerName, value)) {
			return false
		}
	}
	return true
}

func (term dotnetTerm) String() string {
	conditions := make([]string, len(term))
	for i, condition := range term {
		conditions[i] = condition.String()
	}
	if len(term) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, "&") + ")"
}

// dotnetTerms comes as close to a pattern as "equals" and "contains" allow: there is no "starts with".
// No term asks for a bare "(", on which NUnit's parser of filters never returns.
func dotnetTerms(pattern string) []dotnetTerm {
	if !strings.Contains(pattern, "*") {
		// The dot keeps Stream from taking StreamOrdering; the plus starts a nested class.
		return []dotnetTerm{{{"=", pattern}}, {{"~", pattern + "."}}, {{"~", pattern + "+"}}}
	}
	var term dotnetTerm
	for piece := range strings.SplitSeq(pattern, "*") {
		if strings.Count(piece, "(") != strings.Count(piece, ")") {
			piece = piece[:strings.IndexAny(piece, "()")]
		}
		if piece != "" {
			term = append(term, dotnetCondition{"~", piece})
		}
	}
	if len(term) == 0 {
		term = dotnetTerm{{"~", "."}}
	}
	return []dotnetTerm{term}
}

// dotnetFilter gives the value of --filter. Among the listed names it is exact: those that the terms
// would take wrongly are left out by name, and those that they would miss, NUnit's rows, are added.
func dotnetFilter(patterns []plan.Pattern, listed []string) string {
	var terms []dotnetTerm
	for _, text := range commandPatterns(patterns) {
		terms = append(terms, dotnetTerms(text)...)
	}
	var alternatives []string
	for _, term := range terms {
		alternatives = append(alternatives, term.String())
	}

	wanted := map[string]bool{}
	var unwanted []string
	for _, name := range listed {
		lower := strings.ToLower(name)
		taken := slices.ContainsFunc(terms, func(term dotnetTerm) bool { return term.takes(lower) })
		switch {
		case slices.ContainsFunc(patterns, func(pattern plan.Pattern) bool { return pattern.Match(name) }):
			wanted[lower] = true
			if !taken {
				alternatives = append(alternatives, dotnetCondition{"=", name}.String())
			}
		case taken:
			unwanted = append(unwanted, name)
		}
	}
	var exclusions strings.Builder
	filter := strings.Join(alternatives, "|")
	for _, name := range unwanted {
		if !wanted[strings.ToLower(name)] && len(filter)+exclusions.Len() < dotnetLongestFilter {
			exclusions.WriteString("&" + dotnetCondition{"!=", name}.String())
		}
	}
	if exclusions.Len() == 0 {
		return filter
	}
	return "(" + filter + ")" + exclusions.String()
}

// dotnetXunitFilter uses one kind of flag throughout, since xUnit joins different kinds with "and".
func dotnetXunitFilter(patterns []plan.Pattern) []string {
	var flags []string
	for _, text := range commandPatterns(patterns) {
		flags = append(flags, "--filter-method", text)
		if !strings.HasSuffix(text, "*") {
			flags = append(flags, "--filter-method", text+".*", "--filter-method", text+"+*")
		}
	}
	return flags
}
