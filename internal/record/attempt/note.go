package attempt

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
)

// cutMark stands where a long message was cut.
const cutMark = "…"

// Note is what a test said when it failed or skipped.
type Note struct {
	Test    string `json:"test"`
	File    string `json:"file,omitempty"` // relative to the config where that is known
	Line    int    `json:"line,omitempty"`
	Message string `json:"message,omitempty"`
	// ByHand is a shell command that runs just this test, from the config's folder.
	ByHand string `json:"by_hand,omitempty"`
	// Gist sums up all that the test said, where the runner cannot give its error alone.
	Gist string `json:"gist,omitempty"`
}

// String gives the note as "test: file:line: message", without the parts that it lacks. A message
// that names the place beside one of its own lines needs it no second time.
func (n *Note) String() string {
	text := n.Test
	if place := fmt.Sprintf("%s:%d", n.File, n.Line); n.File != "" && !strings.Contains(n.Message, "\n"+place+": ") {
		text += ": " + place
	}
	if n.Message != "" {
		text += ": " + n.Message
	}
	return text
}

// SameError reports whether the note shows the failure that an earlier one recorded, whatever their
// tests, lines, numbers and ids.
func (n *Note) SameError(recorded *Note) bool {
	switch {
	case n.Gist != "" && recorded.Gist != "":
		return gist.Same(n.Gist, recorded.Gist)
	case n.Gist != "" && n.stillSays(recorded):
		return true
	}
	return n.File == recorded.File && sameMessage(n.Message, recorded.Message)
}

// stillSays compares with a note that holds only one of its test's messages.
func (n *Note) stillSays(recorded *Note) bool {
	if recorded.File != "" && recorded.File != n.File && !gist.Holds(n.Gist, path.Base(recorded.File)) {
		return false
	}
	lines := strings.Split(recorded.Message, "\n")
	if len(lines) > 1 && strings.HasSuffix(recorded.Message, cutMark) {
		lines = lines[:len(lines)-1]
	}
	for _, line := range lines {
		if gist.Mask(line) != "" && !gist.Holds(n.Gist, line) {
			return false
		}
	}
	return recorded.Message != ""
}

func sameMessage(a, b string) bool {
	a, b = logs.NewRedactor(nil).Redact(a), logs.NewRedactor(nil).Redact(b) // either may have been stored with a URL's password
	if !strings.HasSuffix(a, cutMark) && !strings.HasSuffix(b, cutMark) {
		return maps.Equal(maskedLines(a), maskedLines(b))
	}
	// This is well under what a record keeps, so that where a message was cut does not matter.
	const compared = 500
	a, b = gist.Mask(a), gist.Mask(b)
	return a[:min(len(a), compared)] == b[:min(len(b), compared)]
}

func maskedLines(message string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(message) {
		lines[gist.Mask(line)] = true
	}
	delete(lines, "")
	return lines
}
