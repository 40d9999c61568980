package gostream

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

const (
	// fullTranscripts is how many tests may hold a whole transcript at once. The rest get the short bounds.
	fullTranscripts = 1000
	fullLines       = 4096
	shortLines      = 32
	shortText       = 120
)

// outputLine is one line of what a test said, without Go's own indent and location.
type outputLine struct {
	kind     gist.Kind
	location location // of its message; none for a printed line
	first    bool     // of its message
	words    []byte
}

// transcript keeps what a running test's result may need, however much it says. Before Go 1.27 the output
// of t.Log and t.Error looks the same, so no line is preferred unless Go marks it.
type transcript struct {
	text     logs.Ends
	repeat   []byte // the newest line, if it is a repeat that text has not taken
	skipped  bool   // there were repeats before that one
	gist     gist.Builder
	location location
	marked   bool // Go marked an error, so text holds only those
	hasError bool // it is known to have reported an error of its own
	racing   bool // a race was reported, and location is or will be where it happened
	matches  []driver.Match
}

// sourceFolders finds the folders before a source file's name, as in a stack trace.
var sourceFolders = regexp.MustCompile(`\S*/([^\s/]+\.(?:go|s):\d)`)

func (c *collector) newTranscript(test *testState) *transcript {
	s := &transcript{text: logs.Ends{Limit: driver.MaxMessage}, gist: gist.Builder{Limit: fullLines}}
	if c.transcriptCount++; c.transcriptCount > fullTranscripts {
		s.text.Limit, s.gist.Limit = shortText, shortLines
	}
	s.gist.Plain = func(line string) string { return c.request.Secrets.Redact(logs.Clean(line, math.MaxInt)) }
	s.gist.Portable = func(line string) string {
		line = strings.ReplaceAll(c.locator.relative(line), test.Name, "")
		if strings.Contains(line, ".go:") || strings.Contains(line, ".s:") {
			line = sourceFolders.ReplaceAllString(line, "$1")
		}
		return line
	}
	return s
}

func (s *transcript) add(line outputLine) {
	file := ""
	if line.location.file != "" {
		file = path.Base(line.location.file)
	}
	isNew := s.gist.Add(line.kind, file, line.words)
	switch {
	case line.kind == gist.Error && !s.marked:
		s.marked, s.text, s.repeat, s.skipped = true, logs.Ends{Limit: s.text.Limit}, nil, false
		s.failsAt(line.location)
	case s.marked && line.kind != gist.Error:
		return
	case line.first && !s.hasError && (!s.location.inProject || line.location.inProject && !s.racing):
		s.location = line.location
	}

	// Repeats must not push out what came between them, so only the last of a run is shown.
	if isNew || s.text.Len() < s.text.Limit/2 {
		s.showRepeat()
	} else {
		s.skipped = len(s.repeat) > 0
	}
	s.repeat = s.repeat[:0]
	if line.first {
		s.repeat = append(append(s.repeat, line.location.file...), ':')
		s.repeat = append(strconv.AppendInt(s.repeat, int64(line.location.line), 10), ": "...)
	}
	if words := line.words; len(words) > 2*s.text.Limit { // its middle could never be shown
		s.repeat = append(append(s.repeat, words[:s.text.Limit]...), words[len(words)-s.text.Limit:]...)
	} else {
		s.repeat = append(s.repeat, words...)
	}
	if s.repeat = append(s.repeat, '\n'); isNew {
		s.showRepeat()
	}
}

func (s *transcript) failsAt(at location) {
	if !s.hasError && (!s.racing || !s.location.inProject) {
		s.location = at
	}
	s.hasError = true
}

func (s *transcript) showRepeat() {
	if s.skipped {
		s.text.Add([]byte("…\n"))
	}
	s.text.Add(s.repeat)
	s.repeat, s.skipped = s.repeat[:0], false
}

// describe fills in what the test said. Its location is that of the first marked error, or else that of
// its last message, in the project if any message came from there.
func (s *transcript) describe(test *testState, files *locator) {
	s.showRepeat()
	test.File, test.Line = s.location.file, s.location.line
	test.Message = files.relative(strings.TrimPrefix(s.text.String(), fmt.Sprintf("%s:%d: ", test.File, test.Line)))
	if test.Status == driver.Failed {
		test.Gist = s.gist.Gist(test.overlapped)
	}
}
