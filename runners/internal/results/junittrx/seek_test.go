package junittrx

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/runners/internal/driver"
)

var harness = []*regexp.Regexp{regexp.MustCompile(`^harness: <\w+>$`)}

func TestAllThatAFailingOrSkippingTestSaidIsSearched(t *testing.T) {
	padding := strings.Repeat("a line of padding\n", 10_000)
	buried := padding + "harness: &lt;x&gt;\n" + padding
	cases := func(inside string) string {
		return junit(`<testcase name="before"><failure/></testcase><testcase name="a">` + inside + `</testcase><testcase name="after"><failure/></testcase>`)
	}
	for name, c := range map[string]struct{ file, want string }{
		"a message":        {cases(`<failure message="` + buried + `"/>`), "a"},
		"a trace":          {cases(`<failure>` + buried + `</failure>`), "a"},
		"a further error":  {cases(`<failure/><error><![CDATA[` + padding + "\x1b[31mharness: <x>\n" + padding + `]]></error>`), "a"},
		"earlier output":   {cases(`<system-out>` + buried + `</system-out><failure/>`), "a"},
		"later output":     {cases(`<failure>` + buried + `</failure><system-err>` + buried + `</system-err>`), "a"},
		"a failed try":     {cases(`<flakyFailure><system-out>` + buried + `</system-out></flakyFailure>`), "a"},
		"a suite's error":  {junit(`<error>` + buried + `</error>`), "S"},
		"a TRX message":    {trxRun(trxResult("Failed", buried), ""), "C.M"},
		"a skip's reason":  {cases(`<skipped message="` + buried + `"/>`), "a"},
		"a skip's trace":   {cases(`<skipped type="a.Aborted">a.Aborted: harness: &lt;x&gt;</skipped>`), "a"},
		"a skip's output":  {cases(`<skipped/><system-out>` + buried + `</system-out>`), "a"},
		"a TRX skip":       {trxRun(trxResult("NotExecuted", buried), ""), "C.M"},
		"a pass":           {cases(`<system-out>` + buried + `</system-out>`), ""},
		"a TRX pass":       {trxRun(trxResult("Passed", buried)+trxResult("Failed", ""), ""), ""},
		"a property":       {cases(`<properties><property value="harness: &lt;x&gt;"/></properties><failure/>`), ""},
		"a name":           {junit(`<testcase name="harness: &lt;x&gt;"><failure/></testcase>`), ""},
		"a suite's output": {junit(`<system-out>` + buried + `</system-out><error/><testcase name="a"><failure/></testcase>`), ""},
	} {
		report := Report{Sought: harness}
		if err := report.Read(strings.NewReader(c.file)); err != nil {
			t.Fatal(err)
		}
		var want []driver.Match
		if c.want != "" {
			want = []driver.Match{{Test: c.want, Pattern: harness[0], Said: "harness: <x>"}}
		}
		if !slices.Equal(report.Matches, want) {
			t.Errorf("%s: got %v, want %v", name, report.Matches, want)
		}
	}
}
