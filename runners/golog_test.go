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

func goReadLog(t testing.TB, log io.Reader) Report {
	t.Helper()
	fold := newGoFold(newGoSources(nil))
	run := fold.start("example.com/m")
	run.ended = true
	if err := goScanLog(log, run); err != nil {
		t.Fatal(err)
	}
	return fold.report(Report{})
}

// goNoise repeats a line up to a size, without holding it all.
func goNoise(line string, size int) io.Reader {
	block := strings.Repeat(line, 1<<20/len(line))
	blocks := make([]io.Reader, size>>20)
	for i := range blocks {
		blocks[i] = strings.NewReader(block)
	}
	return io.MultiReader(blocks...)
}

var goNoises = map[string]string{
	"printed":  "2026/01/02 15:04:05 consumer: fetched offset 123456 of partition 7, and nothing is wrong\n",
	"logged":   "    a_test.go:10: consumer: fetched offset 123456 of partition 7, and all is well\n",
	"one line": "x",
}

func goNoisyLog(noise string, size int) io.Reader {
	return io.MultiReader(
		strings.NewReader(goLogStart), goNoise(noise, size/2),
		strings.NewReader("    a_test.go:20: got 1, want 2\n"), goNoise(noise, size/2), strings.NewReader(goLogEnd),
	)
}

func TestGoLogTakesFlatMemory(t *testing.T) {
	for name, noise := range goNoises {
		log := goNoisyLog(noise, 128<<20)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		report := goReadLog(t, log)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
			t.Errorf("%s: allocated %d bytes", name, allocated)
		}
		if got := report.Tests[0]; got.Status != Failed || got.Line != 20 || got.Message != "got 1, want 2" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestGoLogReadsTheSameWhereverItsBufferEnds(t *testing.T) {
	const tail = "    a_test.go:20: got 1, want 2\n" + goLogEnd
	for _, edge := range []int{goScanBuffer - 2*maxMessage, goScanBuffer} {
		for size := edge - len(tail); size <= edge+1; size++ {
			noise := goLogStart + strings.Repeat("x", size)
			if got := goReadLog(t, strings.NewReader(noise+tail)); got.Crashed != "" || got.Tests[0].Message != "got 1, want 2" {
				t.Fatalf("a message after %d bytes: %+v", size, got)
			}
			if got := goReadLog(t, strings.NewReader(noise+goLogEnd)); got.Crashed != "" || got.Tests[0].Status != Failed {
				t.Fatalf("a frame after %d bytes: %+v", size, got)
			}
		}
	}
}

func goManyTests(count int) io.Reader {
	var log bytes.Buffer
	for i := range count {
		fmt.Fprintf(&log, "\x16=== RUN   Test%d\n\x16--- PASS: Test%[1]d (0.00s)\n\x16=== NAME  \n", i)
	}
	return io.MultiReader(&log, strings.NewReader("\x16PASS\n"))
}

func TestGoLimitsTheNumberOfTests(t *testing.T) {
	if report := goReadLog(t, goManyTests(maxTests)); report.Crashed != "" || len(report.Tests) != maxTests {
		t.Errorf("at the limit: %d tests, %q", len(report.Tests), report.Crashed)
	}
	if report := goReadLog(t, goManyTests(maxTests+1)); !strings.Contains(report.Crashed, "limit of 100000 tests") {
		t.Errorf("past the limit: %q", report.Crashed)
	}
}

func FuzzGoLog(f *testing.F) {
	f.Add(goLogStart + "    a_test.go:1: \n        \tError Trace:\tx\n        \tError:  \t\xff\n" + goLogEnd)
	f.Add(goLogStart + "panic: x\n\t/a/b.go:1 +0x1\nWARNING: DATA RACE\n\x16=== RUN   TestA/b\n\x16=== PAUSE TestA/b\n\x16PASS\n")
	f.Fuzz(func(t *testing.T, log string) {
		report := goReadLog(t, strings.NewReader(log))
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
				peer.Stdin = goNoisyLog(noise, size)
				if err := peer.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkGoLogOfManyTests(b *testing.B) {
	log, _ := io.ReadAll(goManyTests(maxTests))
	for b.Loop() {
		goReadLog(b, bytes.NewReader(log))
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
