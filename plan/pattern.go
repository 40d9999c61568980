package plan

import "strings"

// Pattern names a test and everything beneath it. It is anchored at both ends of each segment, and
// "*" matches within one segment.
//
// With the separator ".", what lies beneath a name also starts at a "/", at the bracket of a
// parameter row, or, unless the last segment holds a "*", at the "::" of a Rust path or the "$" or
// "+" of a nested class. A dot within brackets ends no segment, and "*" takes bracketed text whole
// or not at all.
type Pattern struct {
	Text      string
	Separator string // "/" for Go; "." for JUnit's and TRX's class.method
}

// Segments splits the pattern at its separator.
func (p Pattern) Segments() []string {
	var segments []string
	start := 0
	for i := 0; i < len(p.Text); i++ {
		if p.dotted() && opens(p.Text[i]) {
			i += max(0, groupLength(p.Text[i:])-1)
		} else if p.Text[i:i+1] == p.Separator {
			segments = append(segments, p.Text[start:i])
			start = i + 1
		}
	}
	return append(segments, p.Text[start:])
}

// Match reports whether a reported test's name is the pattern's, or lies beneath it.
func (p Pattern) Match(name string) bool {
	// Only the latest "*" is ever widened: an earlier one could take nothing that this one cannot.
	star, resume := -1, 0
	var within reach
	for i, n := 0, 0; ; {
		switch {
		case i == len(p.Text):
			if p.covers(name[n:]) {
				return true
			}
		case p.Text[i] == '*':
			star, resume, within = i, n, p.reachAt(i)
			i++
			continue
		case n < len(name) && (p.Text[i] == name[n] || p.reportedAt(i) == name[n]):
			i++
			n++
			continue
		}
		if star < 0 {
			return false
		}
		taken := within.step(name[resume:])
		if taken == 0 {
			return false
		}
		resume += taken
		i, n = star+1, resume
	}
}

func (p Pattern) dotted() bool { return p.Separator != "/" }

// reportedAt gives Text[i] as go test would report it: a space in a subtest's name becomes "_".
func (p Pattern) reportedAt(i int) byte {
	if p.Text[i] == ' ' && strings.Contains(p.Text[:i], "/") {
		return '_'
	}
	return p.Text[i]
}

// covers reports whether a name still matches when rest is what follows the end of the pattern.
func (p Pattern) covers(rest string) bool {
	switch {
	case rest == "" || rest[0] == '/':
		return true
	case !p.dotted():
		return false
	case rest[0] == '.' || opens(rest[0]):
		return true
	}
	nestedClass := (rest[0] == '$' || rest[0] == '+') && strings.Contains(rest, ".")
	// After a "*" nothing more is taken, or else "*::a" and "*::b" would both match "m::a::b".
	return (nestedClass || strings.HasPrefix(rest, "::")) &&
		!strings.Contains(p.Text[strings.LastIndexByte(p.Text, '.')+1:], "*")
}

// reach is what one "*" may stand for.
type reach struct {
	stops  string // bytes that it never takes
	groups bool   // it takes bracketed text only as a whole
}

func (p Pattern) reachAt(star int) reach {
	if !p.dotted() {
		return reach{stops: "/"}
	}
	depth, previous := 0, byte(0)
	for _, c := range []byte(p.Text[:star]) {
		switch {
		case opens(c):
			depth++
		case closes(c):
			depth = max(0, depth-1)
		case c == '.' || c == '/':
			previous = c
		}
	}
	var next byte
	if at := strings.IndexAny(p.Text[star:], "./"); at >= 0 {
		next = p.Text[star+at]
	}
	switch {
	case depth > 0:
		return reach{")]}", true}
	case next == '.': // part of a class, which may be a path
		return reach{".", true}
	case previous == '/' && next == '/': // a Go subtest, whose name may hold dots
		return reach{stops: "/"}
	}
	return reach{"./", true}
}

// step gives the length of the next piece of text that the "*" can take, or 0 if it must stop.
func (r reach) step(text string) int {
	switch {
	case text == "" || strings.IndexByte(r.stops, text[0]) >= 0:
		return 0
	case r.groups && opens(text[0]):
		return groupLength(text)
	}
	return 1
}

// groupLength measures the bracketed text at the start of text. It is 0 if the bracket never closes.
func groupLength(text string) int {
	depth := 0
	for i := range len(text) {
		if opens(text[i]) {
			depth++
		} else if closes(text[i]) {
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func opens(c byte) bool  { return c == '(' || c == '[' || c == '{' }
func closes(c byte) bool { return c == ')' || c == ']' || c == '}' }
