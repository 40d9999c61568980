package survey

import (
	"go/build/constraint"
	"math/bits"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// markerFlag gives the -m under which pytest takes what any of the commands does. usual is the one in addopts.
func markerFlag(calls []call, usual string) []string {
	var expressions []string
	for _, c := range calls {
		expressions = lists.Added(expressions, c.marker(usual))
	}
	if union := unionOf(expressions); union != usual {
		return []string{"-m", union} // even an empty one, which lifts the usual one
	}
	return nil
}

// marker gives the command's last -m.
func (c call) marker(usual string) string {
	for _, option := range c.options("-m=") {
		usual = strings.TrimPrefix(option[len(option)-1], "-m=")
	}
	return usual
}

// unionOf gives a short expression that takes the tests which any of the others takes. "" takes all.
func unionOf(expressions []string) string {
	const mostMarkers = 14
	if slices.Contains(expressions, "") {
		return ""
	}
	union := strings.Join(expressions, " or ")
	parsed, markers := parseMarkers(union)
	if len(expressions) == 1 || parsed == nil || len(markers) > mostMarkers {
		return union
	}
	// Each index stands for the tests that have the markers whose bits it sets.
	taken := make([]bool, 1<<len(markers))
	for has := range taken {
		taken[has] = parsed.Eval(func(marker string) bool { return has&(1<<slices.Index(markers, marker)) != 0 })
	}
	terms := lists.Mapped(cover(taken), func(t term) string { return t.spell(markers) })
	if short := strings.Join(terms, " or "); len(terms) > 0 && len(short) < len(union) {
		return short
	}
	return union
}

// parseMarkers reads an expression as a Go build constraint, which has the same grammar. It gives nil if it cannot.
func parseMarkers(expression string) (parsed constraint.Expr, markers []string) {
	operators := map[string]string{"and": "&&", "or": "||", "not": "!", "(": "(", ")": ")"}
	tokens := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(expression))
	for i, token := range tokens {
		if operator, is := operators[token]; is {
			tokens[i] = operator
		} else {
			markers = lists.Added(markers, token)
		}
	}
	parsed, err := constraint.Parse("//go:build " + strings.Join(tokens, " "))
	if err != nil {
		return nil, nil
	}
	return parsed, markers
}

// term takes the tests whose markers, among those that it asks about, are the ones in has.
type term struct{ asks, has int }

func (t term) takes(has int) bool { return has&t.asks == t.has&t.asks }

func (t term) staysWithin(taken []bool) bool {
	for has, is := range taken {
		if !is && t.takes(has) {
			return false
		}
	}
	return true
}

// cover gives terms that together take just those tests, each asking about as few markers as it can.
func cover(taken []bool) (terms []term) {
	for has, is := range taken {
		if !is || slices.ContainsFunc(terms, func(t term) bool { return t.takes(has) }) {
			continue
		}
		t := term{asks: len(taken) - 1, has: has}
		for bit := range bits.Len(uint(t.asks)) {
			if wider := (term{t.asks &^ (1 << bit), has}); wider.staysWithin(taken) {
				t = wider
			}
		}
		terms = append(terms, t)
	}
	return terms
}

func (t term) spell(markers []string) string {
	var parts []string
	for bit, marker := range markers {
		switch {
		case t.asks&(1<<bit) == 0:
		case t.has&(1<<bit) == 0:
			parts = append(parts, "not "+marker)
		default:
			parts = append(parts, marker)
		}
	}
	return strings.Join(parts, " and ")
}
