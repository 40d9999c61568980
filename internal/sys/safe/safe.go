// Package safe keeps users' text as text, in terminals, CI logs and shell commands.
package safe

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"github.com/confrun/confrun/logs"
)

// Inert keeps text that follows a margin from being read as a command by a CI runner.
func Inert(text string) string { return strings.ReplaceAll(text, "##[", "## [") }

// Line makes text one bounded line that a terminal shows as text, and that a CI runner does not obey.
func Line(text string, maxBytes int) string {
	text = Inert(strings.Join(strings.Fields(logs.Clean(text, maxBytes)), " "))
	if rest, found := strings.CutPrefix(text, "::"); found {
		return ": :" + rest
	}
	return text
}

// JSON prints a document in which no CI runner finds a command. With no indent it is one line.
func JSON(out io.Writer, document any, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	_, err := out.Write(bytes.ReplaceAll(text.Bytes(), []byte("##["), []byte(`#\u0023[`)))
	return err
}

var plainWord = regexp.MustCompile(`^[\w./@:+=,-]+$`)

// ShellWord quotes text, where it needs that, so that a shell reads it as one word.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
