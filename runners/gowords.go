package runners

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/confrun/confrun/logs"
)

// goRank says how likely a message is to be a test's first real error. Before Go 1.27 the output of
// t.Log and t.Error looks the same, so the call in the source decides, and failing that the wording.
type goRank int

const (
	goNoNote    goRank = iota
	goLogged           // from t.Log or a helper named like it
	goUnknown          // from another helper
	goComplains        // the same, and it sounds like a failure
	goError            // from t.Error, t.Fatal or an assertion
)

// goWordingChecks is how many messages of each test and of each place have their wording looked at, which is slow.
const goWordingChecks = 200

var (
	goComparison = regexp.MustCompile(`(?i)\b(?:want|wanted|expected|unexpected|mismatch)\b`)
	goTrouble    = regexp.MustCompile(`(?i)\b(?:fail\w*|error|timed out|timeout|gave up|never|not|no|cannot|unable|missing)\b`)
)

// goNote is one message of a test.
type goNote struct {
	rank    goRank
	certain bool // known to be an error, not just likely
	place   *goPlace
	text    []byte
	cut     bool
}

// goWords keeps the few messages of a running test that its result may need, however many it logs.
type goWords struct {
	limit   int
	checked int
	latest  goNote
	best    goNote // the first error, or else the last of the highest rank
	skip    goNote
	printed []byte // its last line of any kind
}

func (w *goWords) begin(place *goPlace, message []byte, marked bool) {
	w.settle()
	note := &w.latest
	*note = goNote{rank: place.rank, certain: place.certain || marked, place: place, text: goAppend(note.text[:0], message, w.limit)}
	if marked {
		note.rank = goError
	}
	note.cut = len(message) > w.limit
}

func (w *goWords) continueWith(line []byte) {
	note := &w.latest
	if note.rank == goNoNote || note.cut {
		return
	}
	// testify's frames can fill the whole message before it gets to the error, and the place is known.
	if len(note.text) == 0 && bytes.HasPrefix(line, []byte("\tError Trace:")) {
		note.rank, note.certain = goError, true
		return
	}
	if len(note.text) == 0 && note.certain && bytes.HasPrefix(line, []byte("\t    ")) {
		return
	}
	note.text = goAppend(append(note.text, '\n'), line, w.limit)
	note.cut = bytes.HasSuffix(note.text, []byte("…")) || len(note.text) >= w.limit
}

// settle files the latest message, which is complete once another begins or the test ends.
func (w *goWords) settle() {
	note := &w.latest
	if note.rank == goUnknown && w.best.rank < goError && (w.checked < goWordingChecks || note.place.checked < goWordingChecks) {
		w.checked++
		note.place.checked++
		if goComparison.Match(note.text) {
			note.rank = goError
		} else if goTrouble.Match(note.text) {
			note.rank = goComplains
		}
	}
	switch {
	case note.rank == goNoNote:
	case note.place.skips:
		w.skip, *note = *note, w.skip
	case note.certain && !w.best.certain && w.best.place != nil && w.best.place.rank != goError,
		note.rank > w.best.rank, note.rank == w.best.rank && note.rank != goError:
		w.best, *note = *note, w.best
	default:
		return // it stays as the latest, for a skip's reason
	}
	note.rank = goNoNote
}

// firstError falls back on the last line that the test printed, as an example or a bare t.Fail leaves.
func (w *goWords) firstError() *goNote {
	if w == nil {
		return &goNote{}
	}
	if w.settle(); w.best.rank == goNoNote {
		return &goNote{text: w.printed}
	}
	return &w.best
}

func (w *goWords) skipReason() *goNote {
	if w == nil {
		return nil
	}
	w.settle()
	for _, note := range []*goNote{&w.skip, &w.latest, &w.best} {
		if note.rank != goNoNote {
			return note
		}
	}
	return nil
}

var (
	goTestifyTest  = regexp.MustCompile(`(?m)^\tTest: +\t.*\n?`)
	goTestifyLabel = regexp.MustCompile(`(?m)^\t(?:Error: *|(Messages: ) *| +)\t`)
)

// resolve gives the note as a Test holds it.
func (n *goNote) resolve() (file string, line int, message string) {
	if n.place != nil {
		file, line = n.place.file, n.place.line
	}
	message = string(n.text)
	if strings.HasPrefix(message, "\n\tError:") {
		message = goTestifyLabel.ReplaceAllString(goTestifyTest.ReplaceAllString(message, ""), "$1")
	}
	return file, line, strings.TrimSpace(logs.Clean(message, maxMessage))
}

// goAppend appends to a text up to a limit, and ends it as logs.Clean would if there was more.
func goAppend(text, more []byte, limit int) []byte {
	room := max(0, limit-len(text))
	if len(more) <= room {
		return append(text, more...)
	}
	for room > 0 && more[room]&0xc0 == 0x80 { // within a character
		room--
	}
	return append(append(text, more[:room]...), "…"...)
}
