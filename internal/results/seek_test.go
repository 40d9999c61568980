package results

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var harness = []*regexp.Regexp{regexp.MustCompile(`^harness: <\w+>$`)}

func TestAllThatAFailingTestSaidIsSearched(t *testing.T) {
	padding := strings.Repeat("a line of padding\n", 10_000)
	buried := padding + "harness: &lt;x&gt;\n" + padding
	cases := func(inside string) string {
		return suite(`<testcase name="before"><failure/></testcase><testcase name="a">` + inside + `</testcase><testcase name="after"><failure/></testcase>`)
	}
	for name, c := range map[string]struct{ file, want string }{
		"a message":        {cases(`<failure message="` + buried + `"/>`), "a"},
		"a trace":          {cases(`<failure>` + buried + `</failure>`), "a"},
		"a further error":  {cases(`<failure/><error><![CDATA[` + padding + "\x1b[31mharness: <x>\n" + padding + `]]></error>`), "a"},
		"earlier output":   {cases(`<system-out>` + buried + `</system-out><failure/>`), "a"},
		"later output":     {cases(`<failure>` + buried + `</failure><system-err>` + buried + `</system-err>`), "a"},
		"a failed try":     {cases(`<flakyFailure><system-out>` + buried + `</system-out></flakyFailure>`), "a"},
		"a suite's error":  {suite(`<error>` + buried + `</error>`), "S"},
		"a TRX message":    {trxRun(trxResult("Failed", buried), ""), "C.M"},
		"a pass":           {cases(`<system-out>` + buried + `</system-out>`), ""},
		"a TRX pass":       {trxRun(trxResult("Passed", buried)+trxResult("Failed", ""), ""), ""},
		"a property":       {cases(`<properties><property value="harness: &lt;x&gt;"/></properties><failure/>`), ""},
		"a name":           {suite(`<testcase name="harness: &lt;x&gt;"><failure/></testcase>`), ""},
		"a suite's output": {suite(`<system-out>` + buried + `</system-out><error/><testcase name="a"><failure/></testcase>`), ""},
	} {
		report := Report{Sought: harness}
		if err := report.Read(strings.NewReader(c.file)); err != nil {
			t.Fatal(err)
		}
		var want []Match
		if c.want != "" {
			want = []Match{{c.want, harness[0], "harness: <x>"}}
		}
		if !slices.Equal(report.Matches, want) {
			t.Errorf("%s: got %v, want %v", name, report.Matches, want)
		}
	}
}

func TestAMatchIsFoundAcrossTheEdgeOfAWindow(t *testing.T) {
	for _, filler := range []string{"x", "\n"} {
		for lead := seekWindow - 20; lead <= seekWindow; lead++ {
			seeker := NewSeeker([]*regexp.Regexp{regexp.MustCompile(`not\nimplemented`)})
			_, _ = seeker.Write([]byte(strings.Repeat(filler, lead) + "not\nimplemented" + strings.Repeat(filler, seekWindow)))
			if found := seeker.Take(); len(found) != 1 || !strings.Contains(found[0].Said, "not\nimplemented") || len(found[0].Said) > maxMessage {
				t.Fatalf("after %d of %q: got %v", lead, filler, found)
			}
		}
	}
}

func TestTheEdgeOfAWindowIsNoEdgeOfALine(t *testing.T) {
	seeker := NewSeeker([]*regexp.Regexp{regexp.MustCompile(`^x|x$`)})
	_, _ = seeker.Write([]byte(strings.Repeat("<"+strings.Repeat("x", 998)+">\n", 500)))
	if found := seeker.Take(); len(found) != 0 {
		t.Errorf("got %v", found)
	}
}
