package plan

import (
	"fmt"
	"strings"
	"unicode"
)

// Error is a mistake in a config.
type Error struct {
	File    string
	Line    int    // from 1
	Message string // what is wrong, and what would be right
	Excerpt string // the line itself, safe to print; "" if it is blank
}

// Error gives "file:line: message", with the excerpt on a line beneath it.
func (e *Error) Error() string {
	text := fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	if e.Excerpt != "" {
		text += fmt.Sprintf("\n%5d | %s", e.Line, e.Excerpt)
	}
	return text
}

// fail records an error, unless there is one already.
func (r *reader) fail(line int, format string, args ...any) {
	if r.err != nil {
		return
	}
	r.err = &Error{File: r.file, Line: max(1, line), Message: printable(fmt.Sprintf(format, args...), 2000)}
	if r.err.Line <= len(r.lines) {
		r.err.Excerpt = printable(strings.TrimRight(r.lines[r.err.Line-1], " \t"), 200)
	}
}

// printable shortens a user's text, and replaces what a terminal would act on.
func printable(text string, most int) string {
	runes := []rune(text)
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, string(runes))
}
