// Package seek looks for a request's Sought patterns in texts of any length, in flat memory.
package seek

import (
	"bytes"
	"io"
	"math"
	"os"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

const (
	windowSize = 64 << 10
	overlap    = 8 << 10 // a match no longer than this is found wherever it lies
	lead       = 200     // bytes of its line that are shown before a match
)

// Seeker searches the texts that are written to it. ^ and $ match at each line.
type Seeker struct {
	// Unescape, if set, undoes the escapes of the format that the current text is in.
	Unescape func([]byte) []byte

	patterns []pattern
	window   []byte
	found    []driver.Match
}

type pattern struct {
	sought, byLine *regexp.Regexp
	// Every match holds one of the literals, and looking for them is a hundred times quicker.
	literals [][]byte
}

// New makes a Seeker for the patterns.
func New(sought []*regexp.Regexp) *Seeker {
	s := new(Seeker)
	for _, expression := range sought {
		tree, _ := syntax.Parse(expression.String(), syntax.Perl) // it has been compiled already
		s.patterns = append(s.patterns, pattern{expression, regexp.MustCompile("(?m)" + expression.String()), literals(tree)})
	}
	return s
}

// InFile searches a file that holds what the named test said.
func InFile(path, test string, sought []*regexp.Regexp) ([]driver.Match, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := New(sought)
	_, err = io.Copy(s, file)
	return Of(test, s.Take()), err
}

// InText searches what the named test said.
func InText(text, test string, sought []*regexp.Regexp) []driver.Match {
	if text == "" {
		return nil
	}
	s := New(sought)
	_, _ = s.Write([]byte(text))
	return Of(test, s.Take())
}

// Of names the test that said the matches.
func Of(test string, matches []driver.Match) []driver.Match {
	for i := range matches {
		matches[i].Test = test
	}
	return matches
}

// Distinct keeps the first match for each test and pattern.
func Distinct(matches []driver.Match) []driver.Match {
	seen := map[driver.Match]bool{}
	return slices.DeleteFunc(matches, func(match driver.Match) bool {
		match.Said = ""
		again := seen[match]
		seen[match] = true
		return again
	})
}

// Write adds to the current text. It never fails.
func (s *Seeker) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0 && len(s.found) < len(s.patterns); {
		room := min(windowSize-len(s.window), len(rest))
		s.window, rest = append(s.window, rest[:room]...), rest[room:]
		if len(s.window) == windowSize {
			end := s.lineStartNear(windowSize)
			s.search(s.window[:end])
			s.window = append(s.window[:0], s.window[s.lineStartNear(end-overlap):]...)
		}
	}
	return len(text), nil
}

// lineStartNear lets the window be cut between lines where it can be, for the sake of ^ and $.
func (s *Seeker) lineStartNear(latest int) int {
	if at := bytes.LastIndexByte(s.window[latest-overlap:latest], '\n'); at >= 0 {
		return latest - overlap + at + 1
	}
	return latest
}

// End ends the current text.
func (s *Seeker) End() {
	if len(s.window) > 0 {
		s.search(s.window)
		s.window = s.window[:0]
	}
}

// Take ends the current text, and gives the first match of each pattern since the last Take, with no test named.
func (s *Seeker) Take() []driver.Match {
	s.End()
	found := s.found
	s.found = nil
	return found
}

func (s *Seeker) search(text []byte) {
	if s.Unescape != nil {
		text = s.Unescape(text)
	}
	if bytes.IndexByte(text, '\x1b') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		text = []byte(logs.Clean(string(text), math.MaxInt))
	}
	for _, p := range s.patterns {
		found := slices.ContainsFunc(s.found, func(match driver.Match) bool { return match.Pattern == p.sought })
		if found || !slices.ContainsFunc(p.literals, func(literal []byte) bool { return bytes.Contains(text, literal) }) {
			continue
		}
		if at := p.byLine.FindIndex(text); at != nil {
			s.found = append(s.found, driver.Match{Pattern: p.sought, Said: linesAround(text, at[0], at[1])})
		}
	}
}

// linesAround gives the lines that hold text[start:end].
func linesAround(text []byte, start, end int) string {
	after, _, _ := bytes.Cut(text[end:], []byte("\n"))
	before := string(text[bytes.LastIndexByte(text[:start], '\n')+1 : start])
	if len(before) > lead {
		before = "…" + strings.ToValidUTF8(before[len(before)-lead:], "")
	}
	return strings.Clone(logs.Clean(strings.TrimSpace(before+string(text[start:end+len(after)])), driver.MaxMessage))
}

// literals gives texts of which every match holds one. Where it knows none, that is the empty text.
func literals(tree *syntax.Regexp) [][]byte {
	shortest := func(texts [][]byte) int {
		return len(slices.MinFunc(texts, func(a, b []byte) int { return len(a) - len(b) }))
	}
	best := [][]byte{nil}
	switch tree.Op {
	case syntax.OpLiteral:
		varies := func(r rune) bool {
			return r == unicode.ReplacementChar || tree.Flags&syntax.FoldCase != 0 && unicode.SimpleFold(r) != r
		}
		for part := range strings.FieldsFuncSeq(string(tree.Rune), varies) {
			if len(part) > len(best[0]) {
				best[0] = []byte(part)
			}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if texts := literals(part); shortest(texts) > shortest(best) {
				best = texts
			}
		}
	case syntax.OpAlternate:
		best = nil
		for _, part := range tree.Sub {
			best = append(best, literals(part)...)
		}
	default:
	}
	return best
}
