package results

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
)

const (
	seekWindow  = 64 << 10
	seekOverlap = 8 << 10 // a match no longer than this is found wherever it lies
	seekLead    = 200     // bytes of its line that are shown before a match
)

// Match is a sought pattern, found in what a test said.
type Match struct {
	Test    string
	Pattern *regexp.Regexp
	Said    string // the line that matched, as bounded plain text
}

// Seeker looks for patterns in the texts that are written to it, in flat memory. ^ and $ match at each line.
type Seeker struct {
	sought, byLine []*regexp.Regexp
	plain          func([]byte) []byte // undoes a format's escapes
	window         []byte
	found          []Match
}

// NewSeeker makes a Seeker for the patterns.
func NewSeeker(sought []*regexp.Regexp) *Seeker {
	s := &Seeker{sought: sought, plain: func(text []byte) []byte { return text }}
	for _, pattern := range sought {
		s.byLine = append(s.byLine, regexp.MustCompile("(?m)"+pattern.String()))
	}
	return s
}

// Write adds to the current text. It never fails.
func (s *Seeker) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0 && len(s.found) < len(s.sought); {
		room := min(seekWindow-len(s.window), len(rest))
		s.window, rest = append(s.window, rest[:room]...), rest[room:]
		if len(s.window) == seekWindow {
			s.advance()
		}
	}
	return len(text), nil
}

// advance searches a full window and keeps its end. It cuts between lines where it can, for the sake of ^ and $.
func (s *Seeker) advance() {
	cut := func(latest int) int {
		if at := bytes.LastIndexByte(s.window[latest-seekOverlap:latest], '\n'); at >= 0 {
			return latest - seekOverlap + at + 1
		}
		return latest
	}
	end := cut(seekWindow)
	s.search(s.window[:end])
	s.window = append(s.window[:0], s.window[cut(end-seekOverlap):]...)
}

// End ends the current text.
func (s *Seeker) End() {
	if len(s.window) > 0 {
		s.search(s.window)
		s.window = s.window[:0]
	}
}

// Take gives the first match of each pattern since the last Take, with no Test named.
func (s *Seeker) Take() []Match {
	s.End()
	found := s.found
	s.found = nil
	return found
}

func (s *Seeker) search(window []byte) {
	text := logs.Clean(string(s.plain(window)), 4*seekWindow)
	for i, pattern := range s.sought {
		if has(s.found, pattern) {
			continue
		}
		if at := s.byLine[i].FindStringIndex(text); at != nil {
			s.found = append(s.found, Match{Pattern: pattern, Said: around(text, at[0], at[1])})
		}
	}
}

// around gives the lines that hold text[start:end].
func around(text string, start, end int) string {
	after, _, _ := strings.Cut(text[end:], "\n")
	before := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	if len(before) > seekLead {
		before = "…" + strings.ToValidUTF8(before[len(before)-seekLead:], "")
	}
	return bounded(before+text[start:end]+after, maxMessage)
}

func has(found []Match, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(found, func(match Match) bool { return match.Pattern == pattern })
}

// merge adds the matches of patterns that found lacks.
func merge(found, more []Match) []Match {
	return append(found, slices.DeleteFunc(more, func(match Match) bool { return has(found, match.Pattern) })...)
}
