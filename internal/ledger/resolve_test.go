package ledger

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/ledger/table"
)

func TestTablesMergeCellByCell(t *testing.T) {
	const base = "| | A | B |\n|-|-|-|\n| r | Unknown | Pass |\n| s | Unknown | Unknown |\n"
	read := func(edits ...string) (found *table.Table) {
		table.Each(strings.NewReplacer(edits...).Replace(base), func(t *table.Table) { found = t })
		if _, err := found.Index(); err != nil {
			t.Fatal(err)
		}
		return found
	}
	const r, s = "| r | Unknown | Pass |\n", "| s | Unknown | Unknown |\n"
	for name, c := range map[string]struct {
		ours, theirs []string
		want         string // the rows
		clashes      int
	}{
		"one row, two cells":    {[]string{"r | Unknown", "r | Pass"}, []string{"| Pass", "| Fixed ([#1](url))"}, "| r | Pass | Fixed ([#1](url)) |\n" + s, 0},
		"the same change":       {[]string{"r | Unknown", "r | Pass"}, []string{"r | Unknown", "r | pass"}, "| r | Pass | Pass |\n" + s, 0},
		"a change and a format": {[]string{"r | Unknown", "r | unknown"}, []string{"r | Unknown", "r | Pass"}, "| r | Pass | Pass |\n" + s, 0},
		"two changes":           {[]string{"r | Unknown", "r | Pass"}, []string{"r | Unknown", "r | Fixed (#1)"}, "| r | Pass | Pass |\n" + s, 1},
		"two new rows":          {[]string{s, s + "| t | Pass | Pass |\n"}, []string{s, s + "<!-- why -->\n| u | Pass | Unknown |\n"}, r + s + "| t | Pass | Pass |\n<!-- why -->\n| u | Pass | Unknown |\n", 0},
		"a removed row":         {nil, []string{s, ""}, r, 0},
		"removed and changed":   {[]string{s, ""}, []string{"s | Unknown", "s | Pass"}, r, 1},
		"a new column":          {[]string{"s | Unknown", "s | Pass"}, []string{"B |", "B | C |", "-|\n", "-|-|\n", "Pass |", "Pass | Pass |", "Unknown |\n", "Unknown | Unknown |\n"}, "| r | Unknown | Pass | Pass |\n| s | Pass | Unknown | Unknown |\n", 0},
	} {
		ours := read(c.ours...)
		clashes := ours.Merge(read(), read(c.theirs...), sameClaim)
		if rows := strings.SplitN(ours.String(), "\n", 3)[2]; rows != c.want || len(clashes) != c.clashes {
			t.Errorf("%s: got %v and\n%swant %d clashes and\n%s", name, clashes, rows, c.clashes, c.want)
		}
	}
}
