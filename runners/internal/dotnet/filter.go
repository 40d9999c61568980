package dotnet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// condition compares a test's full name, as VSTest does, without regard to letter case.
type condition struct{ operator, value string }

var escapes = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`, `&`, `\&`, `|`, `\|`, `=`, `\=`, `!`, `\!`, `~`, `\~`)

func (c condition) String() string {
	return "FullyQualifiedName" + c.operator + escapes.Replace(c.value)
}

// term is a set of conditions that must all hold.
type term []condition

func (t term) takes(lowerName string) bool {
	for _, c := range t {
		value := strings.ToLower(c.value)
		if lowerName != value && (c.operator == "=" || !strings.Contains(lowerName, value)) {
			return false
		}
	}
	return true
}

func (t term) String() string {
	conditions := make([]string, len(t))
	for i, c := range t {
		conditions[i] = c.String()
	}
	if len(t) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, "&") + ")"
}

// termsFor comes as close to a pattern as "equals" and "contains" allow: there is no "starts with".
// No term asks for a bare "(", on which NUnit's parser of filters never returns.
func termsFor(pattern string) []term {
	if !strings.Contains(pattern, "*") {
		// The dot keeps Stream from taking StreamOrdering; the plus starts a nested class.
		return []term{{{"=", pattern}}, {{"~", pattern + "."}}, {{"~", pattern + "+"}}}
	}
	var t term
	for piece := range strings.SplitSeq(pattern, "*") {
		if strings.Count(piece, "(") != strings.Count(piece, ")") {
			piece = piece[:strings.IndexAny(piece, "()")]
		}
		if piece != "" {
			t = append(t, condition{"~", piece})
		}
	}
	if len(t) == 0 {
		t = term{{"~", "."}}
	}
	return []term{t}
}

// vstestFilter gives the value of --filter. Among the listed names it is exact: those that the terms
// would take wrongly are left out by name, and those that they would miss, NUnit's rows, are added.
func vstestFilter(patterns []plan.Pattern, listed []string) string {
	var terms []term
	var alternatives []string
	for _, text := range driverkit.Names(patterns) {
		for _, t := range termsFor(text) {
			terms, alternatives = append(terms, t), append(alternatives, t.String())
		}
	}

	wanted := map[string]bool{}
	var unwanted []string
	for _, name := range listed {
		lower := strings.ToLower(name)
		taken := slices.ContainsFunc(terms, func(t term) bool { return t.takes(lower) })
		switch {
		case driverkit.Matches(patterns, name):
			wanted[lower] = true
			if !taken {
				alternatives = append(alternatives, condition{"=", name}.String())
			}
		case taken:
			unwanted = append(unwanted, name)
		}
	}
	var exclusions strings.Builder
	filter := strings.Join(alternatives, "|")
	for _, name := range unwanted {
		if !wanted[strings.ToLower(name)] && len(filter)+exclusions.Len() < driverkit.LongestArgument {
			exclusions.WriteString("&" + condition{"!=", name}.String())
		}
	}
	if exclusions.Len() == 0 {
		return filter
	}
	return "(" + filter + ")" + exclusions.String()
}

// withoutSkipped leaves tests out by their whole names alone: "does not contain" could lose one that no unit runs.
func withoutSkipped(filter string, skip []plan.Pattern, listed []string) string {
	names := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !driverkit.Matches(skip, name) })
	if len(listed) == 0 {
		names = driverkit.Names(exact(skip))
	}
	kept := map[string]bool{}
	for _, name := range listed {
		kept[strings.ToLower(name)] = kept[strings.ToLower(name)] || !driverkit.Matches(skip, name)
	}
	var conditions []string
	for _, name := range names {
		if !kept[strings.ToLower(name)] {
			conditions = append(conditions, condition{"!=", name}.String())
		}
	}
	if len(conditions) == 0 {
		return filter
	}
	if filter != "" {
		conditions = slices.Insert(conditions, 0, "("+filter+")")
	}
	return cmp.Or(strings.Join(driverkit.Fitting(conditions), "&"), filter)
}

// exact keeps the patterns that have no "*", which the platforms read more widely than confrun does.
func exact(patterns []plan.Pattern) []plan.Pattern {
	return slices.DeleteFunc(slices.Clone(patterns), func(p plan.Pattern) bool { return strings.Contains(p.Text, "*") })
}

// xunitFilter uses one kind of flag throughout, since xUnit joins different kinds with "and".
func xunitFilter(flag string, patterns []plan.Pattern) []string {
	var flags []string
	for _, text := range driverkit.Names(patterns) {
		flags = append(flags, flag, text)
		if !strings.HasSuffix(text, "*") {
			flags = append(flags, flag, text+".*", flag, text+"+*")
		}
	}
	return flags
}
