package ledger

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/ledger/table"
)

func TestCellsAsPeopleTypeThem(t *testing.T) {
	deferred := Cell{Claim: Deferred, Issue: "12", SignOff: "@team"}
	for raw, want := range map[string]Cell{
		" Unknown ":                             {},
		"UNKNOWN (known FR-2 gap)":              {Note: "known FR-2 gap"},
		"Unknown [later]":                       {Note: "later"},
		"\u00a0pass\t":                          {Claim: Pass},
		"**Pass**":                              {Claim: Pass},
		"`Pass`":                                {Claim: Pass},
		"Fixed (7a0ec644f)":                     {Claim: Fixed, Ref: "7a0ec644f"},
		"fixed([#4](https://example.com/))":     {Claim: Fixed, Ref: "#4"},
		"Deferred -> #12 (sign-off: @team)":     deferred,
		"deferred → #12 (Sign-off:@team)":       deferred,
		`Deferred -\> \#12 (signoff: @team)`:    deferred,
		"Deferred -&gt; #12  (sign-off: @team)": deferred,
	} {
		if got := parseCell(table.Plain(raw)); got != want {
			t.Errorf("%q reads %+v, want %+v", raw, got, want)
		}
	}
	for _, raw := range []string{"", "Passed", "Pass?", "~~Pass~~", "not Pass", "Pass (mostly)", "Fixed", "Fixed ()", "Deferred", "Deferred -> #12", "✓"} {
		if got := parseCell(table.Plain(raw)); got.Claim != Unreadable {
			t.Errorf("%q reads %+v, want it unreadable", raw, got)
		}
	}
}

func TestRecordChangesOneCellAndNoOtherByte(t *testing.T) {
	const target = "@@"
	matrix := strings.Replace(blankTable, "Unknown", target, 1)
	claims := strings.ReplaceAll(blankTable, "Unknown", "Pass")
	for name, document := range map[string]string{
		"alone":            matrix,
		"no final newline": strings.TrimSuffix(matrix, "\n"),
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(matrix+"\nprose\n", "\n", "\r\n"),
		"CR":               strings.ReplaceAll("# Title\n\n"+matrix, "\n", "\r"),
		"Latin-1 prose":    "caf\xe9 | th\xe9\n" + matrix + "\n\xff",
		"no outer pipes":   "Configuration | FR-2 | FR-9\n:--|:-:|--:\nkafka / Classic | @@ | Unknown\n",
		"odd padding":      "  |Configuration|fr-9|  FR-2|  \n  |-|-|-|\n  |**KAFKA/classic**|Unknown|\t@@   |  \n",
		"blank rows":       "| Configuration | FR-2 | FR-9 |\n|---|---|---|\n| kafka / Consumer | Unknown | Unknown |\n\n| | | |\n<!-- c -->\n| kafka / Classic | @@ | Unknown |\n",
		"in a fence":       "```md\n" + claims + "```\n" + matrix + "\n~~~~\n~~~\n" + claims + "~~~~\n",
		"fence in a list":  "- ```\n  x\n  ```\n\n" + matrix,
		"in a comment":     "<!--\n" + claims + "-->\n" + matrix + "<!--\n" + claims + "-->\n",
		"indented, quoted": "    " + strings.ReplaceAll(claims, "\n", "\n    ") + "\n> " + strings.ReplaceAll(claims, "\n", "\n> ") + "\n\n" + matrix,
		"decoy of notes":   "| Configuration | Why |\n|---|---|\n| kafka / Classic | slow |\n\n" + matrix + "\n| A | B | C |\n|-|-|-|\n| 1 | 2 | 3 |\n",
		"decoy of timings": strings.ReplaceAll(blankTable, "Unknown", "12 s") + "\n" + matrix,
		"decoy excerpt":    matrix + "\n| Configuration | FR-2 |\n|---|---|\n| kafka / Classic | Pass |\n",
		"marked":           claims + "\n" + table.Marker + "\n\n" + matrix,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.text = replaced(t, []byte(document), target, "Unknown")
			if got := w.open().Text(); string(got) != string(w.text) {
				t.Fatalf("reading alone changed it to\n%q", got)
			}
			w.withPass()
			if want := strings.Replace(document, target, "Pass", 1); string(w.text) != want {
				t.Errorf("got\n%q\nwant\n%q", w.text, want)
			}
		})
	}
}

func TestAlignedColumnsStayAligned(t *testing.T) {
	const aligned = "| Configuration   | FR-2    | FR-9    |\n| --------------- | ------- | ------- |\n| kafka / Classic | Unknown | Unknown |\n"
	w := newWorld(t)
	w.text = []byte(aligned)
	w.withPass()
	if want := strings.Replace(aligned, "Unknown", "Pass   ", 1); string(w.text) != want {
		t.Errorf("got\n%s", w.text)
	}
}

func TestAmbiguousLedgersNameTheCause(t *testing.T) {
	p := loadPlan(t, testConfig)
	for document, want := range map[string]string{
		blankTable + "\n" + blankTable:                       ":6: this table and the one at line 1 could both be the ledger",
		blankTable + "| KAFKA/Classic | Pass | Pass |\n":     `:5: the row "KAFKA/Classic" is at line 3 too`,
		strings.Replace(blankTable, "FR-9", "fr-2", 1):       `:1: the column "fr-2" is there twice`,
		strings.Replace(blankTable, "|---|---|", "|---|", 1): ":2: this line has 2 cells and the header has 3",
		"\xff\xfe|\x00": "save it as UTF-8",
		table.Marker + "\n" + strings.Repeat("|a", 600) + "\n|-\n" + strings.Repeat("|r\n", 600): "limit of 250000 cells",
	} {
		_, err := Open(p, []byte(document), nil)
		wantError(t, err, want)
	}
}

func TestAddMissingKeepsTheRest(t *testing.T) {
	w := newWorld(t)
	w.text = []byte("Intro\r\n\r\n| Configuration | FR-9 |\r\n|---|:-:|\r\n| kafka / Consumer | Unknown (soon) |")
	w.change(func(b *Book) { b.AddMissing() })
	want := "Intro\r\n\r\n| Configuration | FR-9 | FR-2 |\r\n|---|:-:|:-:|\r\n| kafka / Consumer | Unknown (soon) | Unknown |\r\n| kafka / Classic | Unknown | Unknown |"
	if string(w.text) != want || w.evidence != nil {
		t.Errorf("got %q and evidence %q", w.text, w.evidence)
	}
}

func TestATableIsAddedBeneathProse(t *testing.T) {
	w := newWorld(t)
	w.text = []byte("# Ours\n\nProse")
	w.withPass()
	if want := "# Ours\n\nProse\n\n" + strings.Replace(blankTable, "Unknown", "Pass", 1); string(w.text) != want {
		t.Errorf("got\n%s", w.text)
	}
}

func TestAnEscapedPipeMakesNoHeader(t *testing.T) {
	w := newWorld(t).withPass()
	w.text = append([]byte("either \\| or\n|-|-|\n\n"), w.text...)
	w.wantCell("Pass")
	w.wantCleanAudit()
}

func TestATableThatWouldVanishIsNoticed(t *testing.T) {
	w := newWorld(t)
	w.text = []byte("```\nnever closed\n")
	b := w.open()
	b.AddMissing()
	wantError(t, b.CheckText(), "would not be found again")
}

func TestWithPassLeavesTheBookAlone(t *testing.T) {
	w := newWorld(t)
	w.text = []byte("Prose\n\n| Configuration | FR-2 |\n|---|---|\n| kafka / Consumer | Deferred -> #1 (sign-off: @team) |\n")
	b := w.open()
	got := string(b.WithPass(append(w.plan.Units[:1:1], w.plan.Units[1].Only("FR-2"))))
	want := "Prose\n\n| Configuration | FR-2 | FR-9 |\n|---|---|---|\n| kafka / Consumer | Pass | Unknown |\n| kafka / Classic | Pass | Pass |\n"
	if got != want || string(b.Text()) != string(w.text) {
		t.Errorf("got\n%s\nand the Book reads\n%s", got, b.Text())
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const ref = "a|b <img src=x> [c](d) *e* `f` &amp; _g_ h_i \\"
	w := newWorld(t)
	w.run(w.classic(), nil)
	w.record(w.classic(), "FR-2", Request{Fixed: ref + "\n\x1b"})
	if want := "Fixed (a\\|b \\<img src=x> \\[c\\](d) \\*e\\* \\`f\\` \\&amp; \\_g\\_ h_i \\\\)"; !strings.Contains(string(w.text), want) {
		t.Errorf("want %s in\n%s", want, w.text)
	}
	w.wantCell("Fixed (" + ref + ")")
	w.wantCleanAudit()
}

func FuzzOpen(f *testing.F) {
	w := newWorld(f).withDeferral("it arrived at once")
	f.Add(w.text, w.evidence)
	f.Add([]byte("\ufeff"+"```\n|a|\n```\r\nx|FR-2\r\n-|-\r\nkafka/classic|**Pass**\r\n\r\n<!-- -->\n|y\\||"), []byte(`{"version":1}`))
	f.Add([]byte(table.Marker+"\n|a|\n|-|\n|b|c|\n"), []byte(`{"version":1,"claims":[{}],"next":[],"attempts":{"a":{}}}`))
	f.Fuzz(func(t *testing.T, text, evidence []byte) {
		b, err := Open(w.plan, text, evidence)
		if err != nil {
			if b, err = Open(w.plan, text, nil); err != nil {
				return
			}
		}
		if got := b.Text(); string(got) != string(text) {
			t.Fatalf("reading changed %q to %q", text, got)
		}
		local := *w
		local.t, local.text, local.evidence = t, text, b.EvidenceFile()
		local.audit(true)

		before := map[place]Cell{}
		if b.table != nil {
			b.eachCell(func(at place, cell Cell) { before[at] = cell })
		}
		grounds, _ := w.finding(w.classic(), "FR-2").Grounds()
		if b.Defer(w.classic(), "FR-2", grounds, testDeferral, testStamp) != nil || b.CheckText() != nil {
			return
		}
		local.text, local.evidence = b.Text(), b.EvidenceFile()
		again := local.open()
		if evidence, err := again.Evidence("kafka / Classic", "FR-2"); evidence == nil || again.Cell(w.classic(), "FR-2").Claim != Deferred {
			t.Fatalf("the deferral is lost (%v) in %q", err, local.text)
		}
		for at, cell := range before {
			if now := again.CellAt(at.row, at.behaviour); now != cell && table.At(at.row, at.behaviour) != table.At("kafka / Classic", "FR-2") {
				t.Fatalf("%v changed from %v to %v in %q", at, cell, now, local.text)
			}
		}
	})
}

func TestAccentsMatchInEitherUnicodeForm(t *testing.T) {
	w := newWorld(t)
	w.plan = loadPlan(t, strings.Replace(testConfig, "Classic: {}", "Classic: {row: Caf\u00e9}", 1))
	w.text = replaced(t, w.text, "kafka / Classic", "Cafe\u0301")
	w.wantCleanAudit()
}
