package plan

import "strings"

// Pattern names a test and everything beneath it. It is anchored at both ends of each segment, and
// "*" matches within one segment.
type Pattern struct {
	Text      string
	Separator string // "/" for Go; "." for JUnit's and TRX's class.method
}

// Segments splits the pattern at its separator.
func (p Pattern) Segments() []string { return strings.Split(p.Text, p.Separator) }

// Match reports whether a reported test's name is the pattern's, or lies beneath it.
func (p Pattern) Match(name string) bool {
	return name == p.Text || strings.HasPrefix(name, p.Text+p.Separator)
}
