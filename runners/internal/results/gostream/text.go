package gostream

import (
	"bytes"
	"math"
	"regexp"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

const (
	// errorMarker and errorEnd stand around the message of a t.Error or t.Fatal from Go 1.27 on.
	errorMarker = 0x0f
	errorEnd    = 0x0e
	escape      = 0x1b
	// longestLine is the most of a line that is handled in one piece.
	longestLine = 64 << 10
)

// textState takes apart the text between a run's frames.
type textState struct {
	partial  []byte // a line that has not ended
	previous []byte // the line before it
	midLine  bool   // the start of this line has been handed on

	line   outputLine // the newest, whose kind and location a continuation shares
	author *testState // of that line's message
	label  string     // the newest of testify's in that message
}

func (r *packageRun) text(lines []byte) {
	if r.active == 0 {
		r.ending.after.Add(lines)
	}
	if len(r.transcripts) == 0 && !r.collector.wanted.broken {
		return
	}
	for t := &r.pending; len(lines) > 0; {
		line, rest, whole := bytes.Cut(lines, []byte("\n"))
		if lines = rest; len(t.partial) > 0 || !whole {
			t.partial = append(t.partial, line...)
			line = t.partial
		}
		switch {
		case whole:
			r.line(line, true)
			t.partial = t.partial[:0]
		case len(line) > longestLine:
			end := len(line) - 2*driver.MaxMessage
			if i := bytes.LastIndex(line[end:], []byte(indent)); i >= 0 {
				end += i - 1 // a message may start here, after the byte that marks it as an error
			}
			r.line(line[:end], false)
			t.partial = append(t.partial[:0], line[end:]...)
		}
	}
}

// endText comes before each frame, which may change whose output follows.
func (r *packageRun) endText() {
	t := &r.pending
	if len(t.partial) > 0 {
		r.line(t.partial, true)
	}
	r.search()
	t.partial, t.previous, t.midLine, t.author = t.partial[:0], t.previous[:0], false, nil
}

func (r *packageRun) line(line []byte, ends bool) {
	t := &r.pending
	if r.collector.wanted.broken {
		r.ending.notice(line, r.collector.locator)
	}
	continues := t.midLine
	if t.midLine = !ends; len(r.transcripts) == 0 || bytes.Equal(line, t.previous) {
		return
	}
	t.previous = append(t.previous[:0], line...)

	if rest, indented := bytes.CutPrefix(line, []byte(indent+indent)); indented && t.author != nil && !continues {
		r.record(rest, ends)
		return
	}
	before, file, number, message := cutMessage(line)
	if file == nil || r.current == nil || !r.current.running {
		r.recordPrinted(line, continues, ends)
		return
	}
	before, marked := bytes.CutSuffix(before, []byte{errorMarker})
	if len(before) > 0 {
		r.recordPrinted(before, continues, true)
	}
	r.search()
	t.author, t.label, t.line = r.current, "", outputLine{kind: gist.Message, location: r.collector.locator.locate(file, number), first: true}
	if marked {
		t.line.kind = gist.Error
	}
	r.record(message, ends)
}

// recordPrinted takes a printed line, or the rest of a very long line of any kind.
func (r *packageRun) recordPrinted(line []byte, continues, ends bool) {
	if t := &r.pending; !continues {
		if t.author != nil {
			r.search()
		}
		t.author, t.label, t.line = nil, "", outputLine{kind: gist.Printed}
	}
	r.record(line, ends)
}

func (r *packageRun) record(words []byte, ends bool) {
	t := &r.pending
	said := r.transcripts[r.current]
	if t.author != nil && said == nil {
		return
	}
	if words = bytes.TrimRight(words, "\r"+string(rune(errorEnd))); bytes.IndexByte(words, escape) >= 0 {
		words = []byte(logs.Clean(string(words), math.MaxInt))
	}
	if t.author != nil {
		words = t.cutLabel(words)
	}
	if _, _ = r.seeker.Write(words); ends {
		_, _ = r.seeker.Write([]byte("\n"))
	}

	switch {
	case said == nil, t.author == nil && r.current.activeChildren > 0:
	case t.label == "Error Trace": // testify writes one only to report an error
		said.failsAt(t.line.location)
	case t.label == "Test", t.line.first && len(words) == 0:
	default:
		t.line.words = words
		said.add(t.line)
		t.line.first = false
		if t.author == nil {
			r.locateRace(said, words)
		}
	}
}

// locateRace follows the race detector's report to its first frame in the project.
func (r *packageRun) locateRace(said *transcript, line []byte) {
	switch {
	case !said.racing && !said.hasError && string(line) == "WARNING: DATA RACE":
		said.racing, said.location = true, location{}
	case said.racing && !said.location.inProject:
		if file, number, _ := cutLocation(bytes.TrimSpace(line)); file != nil {
			said.location = r.collector.locator.locate(file, number)
		}
	}
}

var testifyLabel = regexp.MustCompile(`^\t(Error|Test|Messages|):? +\t`)

// cutLabel takes off the column in which testify labels the parts of its message.
func (t *textState) cutLabel(words []byte) []byte {
	if len(words) == 0 || words[0] != '\t' {
		return words
	}
	if rest, starts := bytes.CutPrefix(words, []byte("\tError Trace:\t")); starts {
		t.label = "Error Trace"
		return rest
	}
	found := testifyLabel.FindSubmatch(words)
	if t.label == "" || found == nil {
		return words
	}
	if len(found[1]) > 0 {
		t.label = string(found[1])
	}
	if string(found[1]) == "Messages" {
		return append([]byte("Messages: "), words[len(found[0]):]...)
	}
	return words[len(found[0]):]
}

// search ends one message, or one run of printed lines, and gives its matches to its author. Go does not
// say who printed a line, so that counts for every test that was at work then.
func (r *packageRun) search() {
	author := r.pending.author
	for _, match := range r.seeker.Take() {
		for test, said := range r.transcripts {
			if test == author || author == nil && !test.paused && test.activeChildren == 0 {
				kept := driver.Match{Pattern: match.Pattern, Said: logs.Clean(r.collector.locator.relative(match.Said), said.text.Limit)}
				said.matches = seek.Distinct(append(said.matches, kept))
			}
		}
	}
}
