//go:build unix

package runners

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

const (
	goLogStart = "\x16=== RUN   TestA\n"
	goLogEnd   = "\x16--- FAIL: TestA (0.00s)\n\x16FAIL\n"
)

func goReadLog(t testing.TB, log func() io.Reader) Report {
	t.Helper()
	report, err := goRead(newGoPlaces(nil), Request{Sought: goSought}, func(fold *goFold) (Report, error) {
		run := fold.start("example.com/m")
		run.ended = true
		return Report{}, goScanLog(log(), run)
	})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func goReadText(t testing.TB, log string) Report {
	t.Helper()
	return goReadLog(t, func() io.Reader { return strings.NewReader(log) })
}

var goNoises = map[string]string{
	"printed":  "2026/01/02 15:04:05 consumer: fetched offset 123456 of partition 7, and nothing is wrong\n2026/01/02 15:04:06 consumer: committed offset 123456\n",
	"logged":   "    a_test.go:10: consumer: fetched offset 123456 of partition 7, and all is well\n    a_test.go:11: consumer: committed offset 123456\n",
	"one line": "x",
}

// goNoisyLog has one error in the middle of noise of the given size, and never holds it all.
func goNoisyLog(noise string, size int) func() io.Reader {
	block := strings.Repeat(noise, 1<<20/len(noise))
	return func() io.Reader {
		var parts []io.Reader
		for _, next := range []string{goLogStart, "    a_test.go:20: harness: got 1, want 2\n"} {
			parts = append(parts, strings.NewReader(next))
			for range size >> 21 {
				parts = append(parts, strings.NewReader(block))
			}
		}
		return io.MultiReader(append(parts, strings.NewReader(goLogEnd))...)
	}
}

func TestGoLogTakesFlatMemory(t *testing.T) {
	for name, noise := range goNoises {
		log := goNoisyLog(noise, 128<<20)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		report := goReadLog(t, log)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
			t.Errorf("%s: allocated %d bytes", name, allocated)
		}
		if report.Tests[0].Status != Failed || len(report.Matches) != 1 || !strings.HasPrefix(report.Matches[0].Said, "harness: got 1, want 2") {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}

func TestGoLogReadsTheSameWhereverItsBufferEnds(t *testing.T) {
	const tail = "    a_test.go:20: got 1, want 2\n" + goLogEnd
	for _, edge := range []int{goScanBuffer - 2*maxMessage, goScanBuffer} {
		for size := edge - len(tail); size <= edge+1; size++ {
			noise := goLogStart + strings.Repeat("x", size)
			if got := goReadText(t, noise+tail); got.Crashed != "" || !strings.HasSuffix(got.Tests[0].Message, "\na_test.go:20: got 1, want 2") {
				t.Fatalf("a message after %d bytes: %+v", size, got)
			}
			if got := goReadText(t, noise+goLogEnd); got.Crashed != "" || got.Tests[0].Status != Failed {
				t.Fatalf("a frame after %d bytes: %+v", size, got)
			}
		}
	}
}

func TestGoFindsAMatchWhereverALongLineIsCut(t *testing.T) {
	const sought = "dial was refused"
	edge := goScanBuffer - 2*maxMessage
	for size := edge - len(sought); size <= edge; size++ {
		if got := goReadText(t, goLogStart+strings.Repeat("x", size)+sought+strings.Repeat("y", goScanBuffer)+goLogEnd); len(got.Matches) != 1 {
			t.Fatalf("after %d bytes: %+v", size, got.Matches)
		}
	}
}

func TestGoTakesAResultWithNoStartForDamage(t *testing.T) {
	if report := goReadText(t, goLogEnd); !strings.Contains(report.Crashed, "part of the output is missing") {
		t.Errorf("got %+v", report)
	}
}

func TestGoFailsAParentBesideItsChildOnlyOnAMarkedError(t *testing.T) {
	const child = "\x16=== RUN   TestA/b\n\x16--- FAIL: TestA/b (0.00s)\n\x16=== NAME  TestA\n"
	for said, want := range map[string]Status{
		"    a_test.go:1: error: expected 1\n":                                                        Passed,
		"\x0f    a_test.go:1: all is well\x0e\n":                                                      Failed,
		"    a_test.go:1: \n        \tError Trace:\ta_test.go:1\n        \tError:      \tNot equal\n": Failed,
	} {
		if got := goReadText(t, goLogStart+child+said+goLogEnd).Tests[0]; got.Status != want {
			t.Errorf("after %q: %+v", said, got)
		}
	}
}

func goManyTests(count int) string {
	var log bytes.Buffer
	for i := range count {
		fmt.Fprintf(&log, "\x16=== RUN   Test%d\n\x16--- PASS: Test%[1]d (0.00s)\n\x16=== NAME  \n", i)
	}
	return log.String() + "\x16PASS\n"
}

func TestGoLimitsTheNumberOfTests(t *testing.T) {
	if report := goReadText(t, goManyTests(maxTests)); report.Crashed != "" || len(report.Tests) != maxTests {
		t.Errorf("at the limit: %d tests, %q", len(report.Tests), report.Crashed)
	}
	if report := goReadText(t, goManyTests(maxTests+1)); !strings.Contains(report.Crashed, "limit of 100000 tests") {
		t.Errorf("past the limit: %q", report.Crashed)
	}
}

func FuzzGoLog(f *testing.F) {
	f.Add(goLogStart + "    a_test.go:1: \n        \tError Trace:\tx\n        \tError:  \t\xff\n" + goLogEnd)
	f.Add(goLogStart + "panic: x\n\t/a/b.go:1 +0x1\nWARNING: DATA RACE\n\x16=== RUN   TestA/b\n\x16=== PAUSE TestA/b\n\x16PASS\n")
	f.Fuzz(func(t *testing.T, log string) {
		report := goReadText(t, log)
		for _, test := range report.Tests {
			if len(test.Message) > maxMessage || !utf8.ValidString(test.Message) {
				t.Errorf("the message is %q", test.Message)
			}
			if test.Status == Open && report.Crashed+report.TimedOut == "" {
				t.Errorf("%s is open in a complete report", test.Name)
			}
		}
	})
}

// BenchmarkGoLog reads a failing test's log beside test2json, which go test -json and gotestsum rest on.
func BenchmarkGoLog(b *testing.B) {
	const size = 64 << 20
	for name, noise := range goNoises {
		b.Run(name+"/confrun", func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				goReadLog(b, goNoisyLog(noise, size))
			}
		})
		b.Run(name+"/test2json", func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				peer := exec.CommandContext(b.Context(), "go", "tool", "test2json")
				peer.Stdin = goNoisyLog(noise, size)()
				if err := peer.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkGoLogOfManyTests(b *testing.B) {
	log := goManyTests(maxTests)
	for b.Loop() {
		goReadText(b, log)
	}
}

// BenchmarkGoRebuild builds unchanged sources with the binaries of an earlier run, and without them.
func BenchmarkGoRebuild(b *testing.B) {
	for name, cache := range map[string]string{"kept": b.TempDir(), "linked": ""} {
		b.Run(name, func(b *testing.B) {
			goMustBuild(b, goTestSuite(b, goFixture, cache))
			for b.Loop() {
				goMustBuild(b, goTestSuite(b, goFixture, cache))
			}
		})
	}
}
