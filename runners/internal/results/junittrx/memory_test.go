package junittrx

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// flood is a report whose middle repeats until it has the given size. It is never held whole.
type flood struct{ start, repeated, end string }

var floods = map[string]flood{
	"text":       {`<testsuite><testcase name="a"><system-out>`, "a line of &lt;output&gt;\n", `</system-out></testcase></testsuite>`},
	"CDATA":      {`<testsuite><testcase name="a"><failure><![CDATA[`, "a line of ]] output\n", `]]></failure></testcase></testsuite>`},
	"attribute":  {`<testsuite><testcase name="a"><failure message="`, "a line of output&#10;", `"/></testcase></testsuite>`},
	"TRX":        {`<TestRun><Results><UnitTestResult outcome="Failed"><Output><StdOut>`, "a line of output\n", `</StdOut></Output></UnitTestResult></Results></TestRun>`},
	"many tests": {`<testsuite>`, `<testcase name="a"><failure message="` + strings.Repeat("some output ", 100) + `"/></testcase>`, `</testsuite>`},
}

// open also gives the most live heap that was seen, at intervals, while the report was read.
func (f flood) open(size int) (io.Reader, *uint64) {
	const samples = 10
	block := strings.Repeat(f.repeated, 64<<10/len(f.repeated))
	peak := new(uint64)
	parts := []io.Reader{strings.NewReader(f.start)}
	for range samples {
		for range size / samples / len(block) {
			parts = append(parts, strings.NewReader(block))
		}
		parts = append(parts, heapSample{peak})
	}
	return io.MultiReader(append(parts, strings.NewReader(f.end))...), peak
}

type heapSample struct{ peak *uint64 }

func (s heapSample) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	*s.peak = max(*s.peak, stats.HeapAlloc)
	return 0, io.EOF
}

// The collector lets the heap reach twice what is live, so 32 MiB here keeps a process under 64.
func TestCapturedOutputIsNotHeld(t *testing.T) {
	for name, flood := range floods {
		size, limit := 100<<20, uint64(32<<20)
		if name == "many tests" { // a fifth of the size, since each byte of it is parsed
			size, limit = 20<<20, 12<<20
		}
		file, peak := flood.open(size)
		report := Report{Sought: []*regexp.Regexp{regexp.MustCompile(`absent`)}}
		if err := report.Read(file); err != nil || len(report.Tests) == 0 || *peak > limit {
			t.Errorf("%s: %d tests, %d MiB live, %v", name, len(report.Tests), *peak>>20, err)
		}
	}
}

// BenchmarkFlood reads 100 MiB of captured output, beside encoding/xml merely walking the same file.
func BenchmarkFlood(b *testing.B) {
	readers := map[string]func(io.Reader) error{
		"confrun": func(file io.Reader) error { return new(Report).Read(file) },
		"encoding-xml": func(file io.Reader) error {
			for decoder := xml.NewDecoder(file); ; {
				if _, err := decoder.Token(); errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
			}
		},
	}
	for name, flood := range floods {
		for reader, read := range readers {
			b.Run(name+"/"+reader, func(b *testing.B) {
				b.SetBytes(100 << 20)
				for b.Loop() {
					file, peak := flood.open(100 << 20)
					if err := read(file); err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(*peak)/(1<<20), "live-MiB")
				}
			})
		}
	}
}
