package junittrx

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func read(t testing.TB, files ...string) *Report {
	t.Helper()
	var report Report
	for _, file := range files {
		if err := report.Read(strings.NewReader(file)); err != nil {
			t.Fatal(err)
		}
	}
	return &report
}

func junit(cases ...string) string {
	return `<testsuite name="S">` + strings.Join(cases, "") + `</testsuite>`
}

func outcomeOf(test Test) string {
	if test.Overran {
		return "timed-out"
	}
	return [...]string{"unfinished", "passed", "failed", "skipped"}[test.Status]
}

func outcomes(r *Report) string {
	var words []string
	for _, test := range r.Tests {
		word := test.Name + ":" + outcomeOf(test)
		if test.Retried {
			word += "+retried"
		}
		if test.Parent {
			word += "+suite"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

var mixed = map[string][]driver.Test{
	"mixed.xml": {
		{Name: "acme.QueueTest.requeues", Status: driver.Passed, Duration: 1200500 * time.Millisecond},
		{
			Name: "acme.QueueTest.delays", Status: driver.Failed, Duration: 250 * time.Millisecond,
			File: "acme/QueueTest.java", Line: 41, Message: "java.lang.AssertionError: café arrived early",
		},
		{Name: "acme.QueueTest.rejects", Status: driver.Skipped, Message: "no dead-letter queue"},
		{Name: "bare", Status: driver.Passed},
	},
	"mixed.trx": {
		{Name: "Acme.Queue.Requeues", Status: driver.Passed, Duration: 62500 * time.Millisecond},
		{Name: "Acme.Queue.Delays(1)", Status: driver.Passed},
		{Name: "Acme.Queue.Delays(2)", Status: driver.Failed, File: "/src/Queue.cs", Line: 41, Message: "café arrived early"},
		{Name: "Acme.Queue.Rejects(3)", Status: driver.Skipped, Message: "no dead-letter queue"},
	},
}

func TestReportsReadTheSameHoweverTheyAreSaved(t *testing.T) {
	encoded := func(label string, with encoding.Encoding) func(string) string {
		return func(text string) string {
			text, _ = with.NewEncoder().String(strings.Replace(text, "UTF-8", label, 1))
			return text
		}
	}
	replaced := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	forms := map[string]func(string) string{
		"clean":               replaced(),
		"BOM":                 encoded("utf-8", unicode.UTF8BOM),
		"UTF-16LE":            encoded("utf-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":            encoded("UTF-16", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"Latin-1":             encoded("ISO-8859-1", charmap.ISO8859_1),
		"CRLF":                replaced("\n", "\r\n"),
		"blank lines first":   replaced("<?xml", "\n\n<?xml"),
		"XML 1.1, a doctype":  replaced(`"1.0" encoding="UTF-8"?>`, `"1.1"?><!DOCTYPE report>`),
		"raw colour":          replaced("early", "\x1b[1;31mearly\x1b[0m"),
		"colour as reference": replaced("early", "&#27;[31mearly&#x1B;[0m"),
		"colour as spelled":   replaced("early", `#x1B[31m&amp;#27;[1mearly\u001b[0m`),
	}
	for name, want := range mixed {
		for form, save := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				var got Report
				if err := got.Read(iotest.OneByteReader(strings.NewReader(save(fixture(t, name))))); err != nil {
					t.Fatal(err)
				}
				if !slices.EqualFunc(got.Tests, want, func(a Test, b driver.Test) bool { return a.Test == b }) || got.Files != 1 || got.TimedOut+got.Aborted != "" {
					t.Errorf("got  %+v\nwant %+v", got, want)
				}
			})
		}
	}
}

func TestBytesThatXMLForbidsDoNotLoseAFailure(t *testing.T) {
	report := read(t, junit("<testcase name='a'><failure message='x\x00&#0;\xff&nope y'>\x01]]></failure></testcase>"))
	if got := outcomes(report); got != "a:failed" {
		t.Error(got)
	}
}

func TestEveryCutOffReportIsAnError(t *testing.T) {
	for name := range mixed {
		whole := strings.TrimSpace(fixture(t, name))
		for length := range len(whole) {
			var report Report
			if err := report.Read(strings.NewReader(whole[:length])); err == nil || errors.Is(err, ErrOtherXML) || report.Files != 0 {
				t.Fatalf("%s cut at byte %d: %v", name, length, err)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{"", "no XML element"},
		{"all tests passed", "no XML element"},
		{`<?xml version="1.0" encoding="utf-16"?><testsuite/>`, "when read as utf-16"},
		{`<coverage/>`, "neither JUnit nor TRX"},
		{`<testsuite><testcase name="a"/>`, "cut off"},
		{`<testsuite><testcase name="a"></testsuite>`, "not well-formed"},
		{junit() + junit(`<testcase name="a"><failure/></testcase>`), "a file of its own"},
		{`<?xml version="1.0" encoding="klingon"?><testsuite/>`, `unknown encoding "klingon"`},
		{strings.Repeat("<testsuite>", maxDepth+1) + strings.Repeat("</testsuite>", maxDepth+1), "100 levels"},
		{junit(`<testcase ` + strings.Repeat(`a="b" `, maxTag/6+1) + `/>`), "limit of 1 MiB"},
	} {
		if err := new(Report).Read(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %q", c.file, err, c.want)
		}
	}
}

func TestTheLimitOnTestsHoldsAcrossFiles(t *testing.T) {
	for name, file := range map[string]string{"JUnit": junit(`<testcase name="a"/>`), "TRX": trxRun(trxResult("Passed", ""), "")} {
		report := Report{Tests: make([]Test, driver.MaxTests-1)}
		if err := report.Read(strings.NewReader(file)); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		if err := report.Read(strings.NewReader(file)); !errors.Is(err, driver.ErrTooManyTests) {
			t.Errorf("%s past the limit: %v", name, err)
		}
	}
}

func TestReportsGiveTheirCounts(t *testing.T) {
	checkCounts(t, []string{"mixed.xml\t2\t1\t1\t0\t0\t\t", "mixed.trx\t2\t1\t1\t0\t0\t\t"}, func(name string) string { return fixture(t, name) })
}

func TestPublicReportsGiveTheirCounts(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(testenv.PublicData(t, "reports", "index.tsv")), "\n")[1:]
	checkCounts(t, rows, func(name string) string { return testenv.PublicData(t, "reports", name) })
}

// Each row has a file; how many tests passed, failed, skipped, were retried and timed out; and two notes.
func checkCounts(t *testing.T, rows []string, contentOf func(file string) string) {
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		content := contentOf(cells[0])
		t.Run(cells[0], func(t *testing.T) {
			report := read(t, content)
			report.FoldRetries(cells[2] == "0")
			count, retried := map[string]int{}, 0
			for _, test := range report.Tests {
				if count[outcomeOf(test)]++; test.Retried {
					retried++
				}
			}
			got := fmt.Sprint(count["passed"], count["failed"]+count["timed-out"], count["skipped"], retried, count["timed-out"])
			if want := strings.Join(cells[1:6], " "); got != want || count["unfinished"] > 0 {
				t.Errorf("got %s, want %s: %s", got, want, outcomes(report))
			}
			if (report.TimedOut != "") != (cells[5] != "0") || (report.Aborted != "") != strings.Contains(cells[7], "run-level error") {
				t.Errorf("timed out %q, aborted %q", report.TimedOut, report.Aborted)
			}
		})
	}
}
