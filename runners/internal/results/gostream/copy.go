package gostream

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"gotest.tools/gotestsum/testjson"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// Copy writes, as plain text, only the part of a log that came from the tests that match one of the
// patterns. Go itself tells whose each t.Log line is; what parallel tests print directly goes to the
// test that last logged.
func Copy(dst io.Writer, log io.Reader, patterns []plan.Pattern) error {
	filter := testFilter{patterns: patterns, dst: dst}
	err := scanLog(log, &filter)
	return cmp.Or(filter.err, err)
}

type testFilter struct {
	patterns []plan.Pattern
	dst      io.Writer
	err      error
	chosen   bool
	above    bool // the current test is the first segment of a pattern
	midLine  bool
}

func (f *testFilter) frame(event testjson.TestEvent, line []byte) {
	if f.midLine {
		f.text([]byte("\n"))
	}
	f.chosen = event.Test != "" && driverkit.Matches(f.patterns, event.Test)
	f.above = slices.ContainsFunc(f.patterns, func(p plan.Pattern) bool {
		return plan.Pattern{Text: p.Segments()[0], Separator: p.Separator}.Match(event.Test)
	}) && !strings.Contains(event.Test, "/")
	f.text(line)
}

func (f *testFilter) text(lines []byte) {
	// Ginkgo's specs have no frames, so they share all that their test prints.
	f.chosen = f.chosen || f.above && bytes.Contains(lines, []byte("Running Suite: "))
	if f.chosen && f.err == nil {
		_, f.err = io.WriteString(f.dst, logs.Clean(string(lines), math.MaxInt))
		f.midLine = lines[len(lines)-1] != '\n'
	}
}
