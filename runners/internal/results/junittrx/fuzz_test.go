package junittrx

import (
	"bytes"
	"encoding/xml"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/confrun/confrun/runners/internal/driver"
)

func fuzzReader(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var report Report
		if err := report.Read(bytes.NewReader(file)); err != nil && report.Files != 0 {
			t.Errorf("a damaged file counts as read: %v", err)
		}
		failed := strings.Contains(outcomes(&report)+" ", ":failed ")
		report.FoldRetries(true)
		for _, test := range report.Tests {
			failed = failed && test.Status == driver.Passed && !test.Retried && !strings.Contains(test.Name, ":failed")
			if text := test.Name + test.File + test.Message; !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b") || len(test.Message) > driver.MaxMessage {
				t.Errorf("not bounded plain text: %+v", test)
			}
		}
		if failed {
			t.Error("a failure was folded into a clean pass")
		}
	})
}

func FuzzJUnit(f *testing.F) {
	fuzzReader(f, fixture(f, "mixed.xml"), failing(fault{jupiterKind, "m() timed out after 1 second", "a.py:1: x"}),
		junit(`<testcase name="a"><failure/></testcase><testcase name="a"><flakyFailure/></testcase><error/>`))
}

func FuzzTRX(f *testing.F) {
	fuzzReader(f, fixture(f, "mixed.trx"), trxRun(trxResult("Timeout", "&#27;[1m"), trxInfo("Error", "Testhost process")),
		`<TestSequence><Test Name="a" Completed="False"/></TestSequence>`)
}

// FuzzAnyOutputLeavesTheVerdict puts text where tests print it, escaped as writers do.
func FuzzAnyOutputLeavesTheVerdict(f *testing.F) {
	f.Add("]]><failure/>\x1b[31m--> ?> &amp;", uint16(1))
	f.Add("]é&", uint16(16383))
	f.Fuzz(func(t *testing.T, output string, times uint16) {
		output = strings.Repeat(output, min(int(times), 200_000/(len(output)+1)))
		var escaped strings.Builder
		if err := xml.EscapeText(&escaped, []byte(output)); err != nil {
			t.Fatal(err)
		}
		cdata := "<![CDATA[" + strings.ReplaceAll(output, "]]>", "]]]]><![CDATA[>") + "]]>"
		report := read(t, junit(`<testcase name="a" note="`+escaped.String()+`"><system-out>`+cdata+escaped.String()+`</system-out></testcase>`,
			`<testcase name="b"><skipped>`+cdata+`</skipped></testcase>`))
		if got := outcomes(report); got != "a:passed b:skipped" {
			t.Error(got)
		}
	})
}
