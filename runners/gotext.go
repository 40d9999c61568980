package runners

import (
	"bytes"
	"math"
	"regexp"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
)

const (
	// goErrorMarker and goErrorEnd stand around the message of a t.Error or t.Fatal from Go 1.27 on.
	goErrorMarker = 0x0f
	goErrorEnd    = 0x0e
	goEscape      = 0x1b
	// goLongestPassage is the most that is handled in one piece, of a line or of a message.
	goLongestPassage = 64 << 10
	// goOverlap is how much of one piece is searched again with the next.
	goOverlap = 8 << 10
)

// goText takes apart the text between a run's frames.
type goText struct {
	partial  []byte // a line that has not ended
	previous []byte // the line before it
	midLine  bool   // the start of this line has been handed on

	line    goLine  // the newest, whose kind and place a continuation shares
	speaker *goTest // of that line's message
	label   string  // the newest of testify's in that message
	passage []byte  // that message, or the newest printed lines, not yet searched
}

func (r *goRun) text(lines []byte) {
	if r.active == 0 {
		r.ending.after.Add(lines)
	}
	if len(r.heard) == 0 && !r.fold.heed.broken {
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
		case len(line) > goLongestPassage:
			end := len(line) - 2*maxMessage
			if i := bytes.LastIndex(line[end:], []byte(goIndent)); i >= 0 {
				end += i - 1 // a message may start here, after the byte that marks it as an error
			}
			r.line(line[:end], false)
			t.partial = append(t.partial[:0], line[end:]...)
		}
	}
}

// endText comes before each frame, which may change who is speaking.
func (r *goRun) endText() {
	t := &r.pending
	if len(t.partial) > 0 {
		r.line(t.partial, true)
	}
	r.search()
	t.partial, t.previous, t.midLine, t.speaker = t.partial[:0], t.previous[:0], false, nil
}

func (r *goRun) line(line []byte, ends bool) {
	t := &r.pending
	if r.fold.heed.broken {
		r.ending.notice(line, r.fold.places)
	}
	continues := t.midLine
	if t.midLine = !ends; len(r.heard) == 0 || bytes.Equal(line, t.previous) {
		return
	}
	t.previous = append(t.previous[:0], line...)

	if rest, indented := bytes.CutPrefix(line, []byte(goIndent+goIndent)); indented && t.speaker != nil && !continues {
		r.hear(rest, ends)
		return
	}
	before, file, number, message := goCutMessage(line)
	if file == nil || r.current == nil || !r.current.running {
		r.hearUnplaced(line, continues, ends)
		return
	}
	before, marked := bytes.CutSuffix(before, []byte{goErrorMarker})
	if len(before) > 0 {
		r.hearUnplaced(before, continues, true)
	}
	r.search()
	t.speaker, t.label, t.line = r.current, "", goLine{kind: gist.Message, place: r.fold.places.place(file, number), first: true}
	if marked {
		t.line.kind = gist.Error
	}
	r.hear(message, ends)
}

// hearUnplaced takes a printed line, or the rest of a very long line of any kind.
func (r *goRun) hearUnplaced(line []byte, continues, ends bool) {
	if t := &r.pending; !continues {
		if t.speaker != nil {
			r.search()
		}
		t.speaker, t.label, t.line = nil, "", goLine{kind: gist.Printed}
	}
	r.hear(line, ends)
}

func (r *goRun) hear(words []byte, ends bool) {
	t := &r.pending
	said := r.heard[r.current]
	if t.speaker != nil && said == nil {
		return
	}
	if words = bytes.TrimRight(words, "\r"+string(rune(goErrorEnd))); bytes.IndexByte(words, goEscape) >= 0 {
		words = []byte(logs.Clean(string(words), math.MaxInt))
	}
	if t.speaker != nil {
		words = t.cutLabel(words)
	}
	if t.passage = append(t.passage, words...); ends {
		t.passage = append(t.passage, '\n')
	}
	if passage := t.passage; len(passage) > goLongestPassage {
		r.search()
		t.passage = append(t.passage, passage[len(passage)-goOverlap:]...)
	}

	switch {
	case said == nil, t.speaker == nil && r.current.activeChildren > 0:
	case t.label == "Error Trace": // testify writes one only to report an error
		said.errsAt(t.line.place)
	case t.label == "Test", t.line.first && len(words) == 0:
	default:
		t.line.words = words
		said.add(t.line)
		t.line.first = false
		if t.speaker == nil {
			r.placeRace(said, words)
		}
	}
}

// placeRace follows the race detector's report to its first frame in the project.
func (r *goRun) placeRace(said *goSaid, line []byte) {
	switch {
	case !said.racing && !said.erred && string(line) == "WARNING: DATA RACE":
		said.racing, said.place = true, goPlace{}
	case said.racing && !said.place.inProject:
		if file, number, _ := goCutPlace(bytes.TrimSpace(line)); file != nil {
			said.place = r.fold.places.place(file, number)
		}
	}
}

var goTestifyLabel = regexp.MustCompile(`^\t(Error|Test|Messages|):? +\t`)

// cutLabel takes off the column in which testify labels the parts of its message.
func (t *goText) cutLabel(words []byte) []byte {
	if len(words) == 0 || words[0] != '\t' {
		return words
	}
	if rest, starts := bytes.CutPrefix(words, []byte("\tError Trace:\t")); starts {
		t.label = "Error Trace"
		return rest
	}
	found := goTestifyLabel.FindSubmatch(words)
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

// search looks for the sought patterns in the passage, and empties it. Go does not say who printed
// a line, so that counts for every test that was at work then.
func (r *goRun) search() {
	t := &r.pending
	passage := bytes.TrimSuffix(t.passage, []byte("\n"))
	if t.passage = t.passage[:0]; len(passage) == 0 {
		return
	}
	for i := range r.fold.seekers {
		seeker := &r.fold.seekers[i]
		if !seeker.mayMatch(passage) {
			continue
		}
		hearers := r.heard
		if t.speaker != nil {
			hearers = map[*goTest]*goSaid{t.speaker: r.heard[t.speaker]}
		}
		var match []int
		for test, said := range hearers {
			if _, noted := said.matches[seeker.pattern]; noted || t.speaker == nil && (test.paused || test.activeChildren > 0) {
				continue
			}
			if match == nil {
				if match = seeker.find(passage); match == nil {
					break
				}
			}
			said.note(seeker.pattern, passage, match)
		}
	}
}
