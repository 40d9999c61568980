package table

import (
	"slices"
	"strings"
	"testing"
)

func TestTablesMergeCellByCell(t *testing.T) {
	const r, s = "| r | Unknown | Pass |\n", "| s | Unknown | Unknown |\n"
	const base = "| | A | B |\n|-|-|-|\n" + r + s
	edited := func(edits ...string) *Table { return only(t, strings.NewReplacer(edits...).Replace(base)) }
	withoutB := []string{" B |", "", "-|\n", "\n", " Pass |\n", "\n", " Unknown |\n", "\n"}
	for name, c := range map[string]struct {
		ours, theirs []string
		want         string // the rows
		clashes      []Address
	}{
		"one row, two cells":    {[]string{"r | Unknown", "r | Pass"}, []string{"| Pass", "| Fixed ([#1](url))"}, "| r | Pass | Fixed ([#1](url)) |\n" + s, nil},
		"the same change":       {[]string{"r | Unknown", "r | Pass"}, []string{"r | Unknown", "r | pass"}, "| r | Pass | Pass |\n" + s, nil},
		"a change and a format": {[]string{"r | Unknown", "r | unknown"}, []string{"r | Unknown", "r | Pass"}, "| r | Pass | Pass |\n" + s, nil},
		"two changes":           {[]string{"r | Unknown", "r | Pass"}, []string{"r | Unknown", "r | Fixed (#1)"}, "| r | Pass | Pass |\n" + s, []Address{At("r", "A")}},
		"two new rows": {
			[]string{s, s + "| t | Pass | Pass |\n"}, []string{s, s + "<!-- why -->\n| u | Pass | Unknown |\n"},
			r + s + "| t | Pass | Pass |\n<!-- why -->\n| u | Pass | Unknown |\n", nil,
		},
		"a row's emphasis":             {[]string{"r | Unknown", "r | Pass"}, []string{"| r |", "| *r* |"}, "| *r* | Pass | Pass |\n" + s, nil},
		"a removed row":                {nil, []string{s, ""}, r, nil},
		"a row removed and changed":    {[]string{s, ""}, []string{"s | Unknown", "s | Pass"}, r, []Address{At("s", "A")}},
		"a column changed and removed": {[]string{"| Pass", "| Fixed (#1)"}, withoutB, "| r | Unknown |\n| s | Unknown |\n", []Address{At("r", "B")}},
		"a new column": {
			[]string{"s | Unknown", "s | Pass"}, []string{"B |", "B | C |", "-|\n", "-|-|\n", "Pass |", "Pass | Pass |", "Unknown |\n", "Unknown | Unknown |\n"},
			"| r | Unknown | Pass | Pass |\n| s | Pass | Unknown | Unknown |\n", nil,
		},
	} {
		ours := edited(c.ours...)
		clashes := ours.Merge(edited(), edited(c.theirs...), strings.EqualFold)
		if rows := strings.SplitN(ours.String(), "\n", 3)[2]; rows != c.want || !slices.Equal(clashes, c.clashes) {
			t.Errorf("%s: got %v and\n%swant %v and\n%s", name, clashes, rows, c.clashes, c.want)
		}
	}
}
