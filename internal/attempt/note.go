package attempt

import (
	"fmt"
	"regexp"
	"strings"
)

// Note is what a test said when it failed or skipped.
type Note struct {
	Test    string `json:"test"`
	File    string `json:"file,omitempty"` // relative to the config where that is known
	Line    int    `json:"line,omitempty"`
	Message string `json:"message,omitempty"`
}

// String gives the note as "test: file:line: message", without the parts that it lacks.
func (n *Note) String() string {
	text := n.Test
	if n.File != "" {
		text += fmt.Sprintf(": %s:%d", n.File, n.Line)
	}
	if n.Message != "" {
		text += ": " + n.Message
	}
	return text
}

var (
	// UUIDs; words with a digit; long runs of hex or of capitals, as random ids without a digit are.
	variable = regexp.MustCompile(`(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)|[\pL\d]*\d[\pL\d]*|\b[a-f]{8,}\b|[A-Z]{16,}`)
	// A time, an address or a duration is one value, however many parts it has this time.
	compound = regexp.MustCompile(`[-+]?#(?:[-+.,:]#)*`)
)

// Signature gives the error without what differs from run to run: its test, line, numbers and ids.
func (n *Note) Signature() string {
	// Both stay under what a record keeps, so that where a long message was cut does not matter.
	const read, kept = 2000, 500
	message := strings.Join(strings.Fields(strings.ToValidUTF8(n.Message[:min(len(n.Message), read)], "")), " ")
	message = compound.ReplaceAllString(variable.ReplaceAllString(message, "#"), "#")
	return n.File + ": " + message[:min(len(message), kept)]
}
