package table

import (
	"slices"
	"strings"
	"testing"
)

// only gives the one table of a document.
func only(t *testing.T, text string) *Table {
	t.Helper()
	var found []*Table
	Each(text, func(table *Table) { found = append(found, table) })
	if len(found) != 1 {
		t.Fatalf("got %d tables in\n%s", len(found), text)
	}
	if line, err := found[0].Index(); err != nil {
		t.Fatalf("line %d: %v", line, err)
	}
	return found[0]
}

func TestOnlyWhatAReaderSeesAsATableIsOne(t *testing.T) {
	const decoy, seen = "| | A |\n|-|-|\n| decoy | x |\n", "\n| | A |\n|-|-|\n| real | x |\n"
	for name, before := range map[string]string{
		"fence":         "```md\n" + decoy + "```\n",
		"longer fence":  "~~~~\n~~~\n" + decoy + "~~~~\n",
		"comment":       "<!--\n" + decoy + "-->\n",
		"pre":           "<pre>\n" + decoy + "</pre>\n",
		"indented code": "    " + strings.ReplaceAll(decoy, "\n", "\n    "),
		"escaped pipe":  "either \\| or\n|-|-|\n",
	} {
		if found := only(t, before+seen); !found.HasRow("real") || found.String() != before+seen {
			t.Errorf("%s: got\n%s", name, found)
		}
	}
}

func TestRowsAfterABlankLineOrACommentStillCount(t *testing.T) {
	var names []string
	for _, row := range only(t, "| | A |\n|-|-|\n| r | x |\n\n<!-- why -->\n| s | x |\n\nProse | with | pipes\n").Rows() {
		names = append(names, row.Name)
	}
	if !slices.Equal(names, []string{"r", "s"}) {
		t.Errorf("got %q", names)
	}
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	const head, r, s = "| | A | B |\n|-|:-:|-|\n", "| **r** | 1 | 2 |\n", "<!-- why -->\n| s | 3 | 4 |\n"
	for name, c := range map[string]struct {
		edit func(*Table)
		want string
	}{
		"set":           {func(t *Table) { t.Set("R", "b", "x|y") }, head + "| **r** | 1 | x\\|y |\n" + s},
		"add a row":     {func(t *Table) { t.AddRow("u") }, head + r + s + "| u | Unknown | Unknown |\n"},
		"add a column":  {func(t *Table) { t.AddColumn("C") }, "| | A | B | C |\n|-|:-:|-|-|\n| **r** | 1 | 2 | Unknown |\n<!-- why -->\n| s | 3 | 4 | Unknown |\n"},
		"remove a row":  {func(t *Table) { t.RemoveRow("s") }, head + r + "<!-- why -->\n"},
		"remove column": {func(t *Table) { t.RemoveColumn("A"); t.Set("s", "B", "5") }, "| | B |\n|-|-|\n| **r** | 2 |\n<!-- why -->\n| s | 5 |\n"},
		"rename a row":  {func(t *Table) { t.RenameRow("s", "u"); t.Set("u", "A", "5") }, head + r + "<!-- why -->\n| u | 5 | 4 |\n"},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			document := func(table string) string { return byteOrderMark + strings.ReplaceAll(table+"\ncaf\xe9\n", "\n", end) }
			table := only(t, document(head+r+s))
			if c.edit(table); table.String() != document(c.want) {
				t.Errorf("%s: got %q, want %q", name, table, document(c.want))
			}
		}
	}
}

func TestEscapedTextReadsBackAsItWas(t *testing.T) {
	const text = "a|b <img src=x> [c](d) *e* `f` &amp; _g_ h_i \\"
	table := only(t, "| | A |\n|-|-|\n| r | x |\n")
	table.Set("r", "A", text)
	if got, _ := only(t, table.String()).Cell(At("r", "A")); got != text {
		t.Errorf("got %q", got)
	}
}
