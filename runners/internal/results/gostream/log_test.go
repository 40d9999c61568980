//go:build unix

package gostream

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/confrun/confrun/runners/internal/driver"
)

const (
	logStart = "\x16=== RUN   TestA\n"
	logEnd   = "\x16--- FAIL: TestA (0.00s)\n\x16FAIL\n"
)

var sought = []*regexp.Regexp{regexp.MustCompile(`^harness: `), regexp.MustCompile(`dial\s(?:was )?refused`)}

func readLog(t testing.TB, log func() io.Reader) driver.Report {
	t.Helper()
	report, err := collect(Project{}, driver.Request{Sought: sought}, func(c *collector) (driver.Report, error) {
		run := c.start("example.com/m")
		run.ended = true
		return driver.Report{}, scanLog(log(), run)
	})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func readText(t testing.TB, log string) driver.Report {
	t.Helper()
	return readLog(t, func() io.Reader { return strings.NewReader(log) })
}

var noises = map[string]string{
	"printed":  "2026/01/02 15:04:05 consumer: fetched offset 123456 of partition 7, and nothing is wrong\n2026/01/02 15:04:06 consumer: committed offset 123456\n",
	"logged":   "    a_test.go:10: consumer: fetched offset 123456 of partition 7, and all is well\n    a_test.go:11: consumer: committed offset 123456\n",
	"one line": "x",
}

// noisyLog has one error in the middle of noise of the given size, and never holds it all.
func noisyLog(noise string, size int) func() io.Reader {
	block := strings.Repeat(noise, 1<<20/len(noise))
	return func() io.Reader {
		var parts []io.Reader
		for _, next := range []string{logStart, "    a_test.go:20: harness: got 1, want 2\n"} {
			parts = append(parts, strings.NewReader(next))
			for range size >> 21 {
				parts = append(parts, strings.NewReader(block))
			}
		}
		return io.MultiReader(append(parts, strings.NewReader(logEnd))...)
	}
}

func TestGoLogTakesFlatMemory(t *testing.T) {
	for name, noise := range noises {
		log := noisyLog(noise, 128<<20)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		report := readLog(t, log)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
			t.Errorf("%s: allocated %d bytes", name, allocated)
		}
		if report.Tests[0].Status != driver.Failed || len(report.Matches) != 1 || !strings.HasPrefix(report.Matches[0].Said, "harness: got 1, want 2") {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}

func TestGoLogReadsTheSameWhereverItsBufferEnds(t *testing.T) {
	const tail = "    a_test.go:20: got 1, want 2\n" + logEnd
	for _, edge := range []int{scanBuffer - 2*driver.MaxMessage, scanBuffer} {
		for size := edge - len(tail); size <= edge+1; size++ {
			noise := logStart + strings.Repeat("x", size)
			if got := readText(t, noise+tail); got.Crashed != "" || !strings.HasSuffix(got.Tests[0].Message, "\na_test.go:20: got 1, want 2") {
				t.Fatalf("a message after %d bytes: %+v", size, got)
			}
			if got := readText(t, noise+logEnd); got.Crashed != "" || got.Tests[0].Status != driver.Failed {
				t.Fatalf("a frame after %d bytes: %+v", size, got)
			}
		}
	}
}

func TestGoFindsAMatchWhereverALongLineIsCut(t *testing.T) {
	const sought = "dial was refused"
	edge := scanBuffer - 2*driver.MaxMessage
	for size := edge - len(sought); size <= edge; size++ {
		if got := readText(t, logStart+strings.Repeat("x", size)+sought+strings.Repeat("y", scanBuffer)+logEnd); len(got.Matches) != 1 {
			t.Fatalf("after %d bytes: %+v", size, got.Matches)
		}
	}
}

func TestGoTakesAResultWithNoStartForDamage(t *testing.T) {
	if report := readText(t, logEnd); !strings.Contains(report.Crashed, "part of the output is missing") {
		t.Errorf("got %+v", report)
	}
}

func TestGoFailsAParentBesideItsChildOnlyOnAMarkedError(t *testing.T) {
	const child = "\x16=== RUN   TestA/b\n\x16--- FAIL: TestA/b (0.00s)\n\x16=== NAME  TestA\n"
	for said, want := range map[string]driver.Status{
		"    a_test.go:1: error: expected 1\n":                                                        driver.Passed,
		"\x0f    a_test.go:1: all is well\x0e\n":                                                      driver.Failed,
		"    a_test.go:1: \n        \tError Trace:\ta_test.go:1\n        \tError:      \tNot equal\n": driver.Failed,
	} {
		if got := readText(t, logStart+child+said+logEnd).Tests[0]; got.Status != want {
			t.Errorf("after %q: %+v", said, got)
		}
	}
}

func manyTests(count int) string {
	var log bytes.Buffer
	for i := range count {
		fmt.Fprintf(&log, "\x16=== RUN   Test%d\n\x16--- PASS: Test%[1]d (0.00s)\n\x16=== NAME  \n", i)
	}
	return log.String() + "\x16PASS\n"
}

func TestGoLimitsTheNumberOfTests(t *testing.T) {
	if report := readText(t, manyTests(driver.MaxTests)); report.Crashed != "" || len(report.Tests) != driver.MaxTests {
		t.Errorf("at the limit: %d tests, %q", len(report.Tests), report.Crashed)
	}
	if report := readText(t, manyTests(driver.MaxTests+1)); !strings.Contains(report.Crashed, "limit of 100000 tests") {
		t.Errorf("past the limit: %q", report.Crashed)
	}
}

func FuzzGoLog(f *testing.F) {
	f.Add(logStart + "    a_test.go:1: \n        \tError Trace:\tx\n        \tError:  \t\xff\n" + logEnd)
	f.Add(logStart + "panic: x\n\t/a/b.go:1 +0x1\nWARNING: DATA RACE\n\x16=== RUN   TestA/b\n\x16=== PAUSE TestA/b\n\x16PASS\n")
	f.Fuzz(func(t *testing.T, log string) {
		report := readText(t, log)
		for _, test := range report.Tests {
			if len(test.Message) > driver.MaxMessage || !utf8.ValidString(test.Message) {
				t.Errorf("the message is %q", test.Message)
			}
			if test.Status == driver.Open && report.Crashed+report.TimedOut == "" {
				t.Errorf("%s is open in a complete report", test.Name)
			}
		}
	})
}

// BenchmarkGoLog reads a failing test's log beside test2json, which go test -json and gotestsum rest on.
func BenchmarkGoLog(b *testing.B) {
	const size = 64 << 20
	for name, noise := range noises {
		b.Run(name+"/confrun", func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				readLog(b, noisyLog(noise, size))
			}
		})
		b.Run(name+"/test2json", func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				peer := exec.CommandContext(b.Context(), "go", "tool", "test2json")
				peer.Stdin = noisyLog(noise, size)()
				if err := peer.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkGoLogOfManyTests(b *testing.B) {
	log := manyTests(driver.MaxTests)
	for b.Loop() {
		readText(b, log)
	}
}

// The streams were recorded from the real tools: testify 1.12, and Go 1.27, which marks errors.
func TestGoReadsRecordedMessages(t *testing.T) {
	const testify = "testify_test.go:14: expected to connect\ntestify_test.go:10: " +
		"Not equal: \nexpected: \"a\"\nactual  : \"b\"\n\nDiff:\n--- Expected\n+++ Actual\n@@ -1 +1 @@\n-a\n+b\nMessages: the body\ntestify_test.go:16: closing"
	for file, want := range map[string]driver.Test{
		"testify.jsonl": {File: "testify_test.go", Line: 10, Message: testify},
		"marked.jsonl":  {File: "marked_test.go", Line: 7, Message: "plain\nwords"},
		"marked.log":    {File: "marked_test.go", Line: 7, Message: "plain\nwords"},
	} {
		stream, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		report := readText(t, string(stream))
		if strings.HasSuffix(file, ".jsonl") {
			if report, err = ReadEvents(bytes.NewReader(stream), driver.Request{}); err != nil {
				t.Fatal(err)
			}
		}
		if got := report.Tests[0]; got.File != want.File || got.Line != want.Line || got.Message != want.Message {
			t.Errorf("%s: got %+v, want %+v", file, got, want)
		}
	}
}
