package runners

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// goSeeker looks for one Sought pattern in a passage of any number of lines.
type goSeeker struct {
	pattern   *regexp.Regexp
	byLine    *regexp.Regexp // the same, with its anchors holding at each line
	manyLines bool           // a match may hold a newline
	// needles spare most of a flood the pattern itself, which is a hundred times slower. Every match
	// holds one of them.
	needles [][]byte
}

func newGoSeekers(sought []*regexp.Regexp) []goSeeker {
	seekers := make([]goSeeker, len(sought))
	for i, pattern := range sought {
		s := goSeeker{pattern: pattern, byLine: pattern, manyLines: true, needles: [][]byte{nil}}
		if tree, err := syntax.Parse(pattern.String(), syntax.Perl); err == nil {
			s.manyLines, s.needles = goAnchorAtLines(tree), goNeedles(tree)
			s.byLine = regexp.MustCompile(tree.String())
		}
		seekers[i] = s
	}
	return seekers
}

// find gives the bounds of the first match, or nil.
func (s *goSeeker) find(passage []byte) []int {
	switch {
	case !s.mayMatch(passage):
		return nil
	case s.manyLines:
		return s.byLine.FindIndex(passage)
	}
	at := 0
	for line := range bytes.Lines(passage) {
		if s.mayMatch(line) {
			if match := s.byLine.FindIndex(line); match != nil {
				return []int{at + match[0], at + match[1]}
			}
		}
		at += len(line)
	}
	return nil
}

func (s *goSeeker) mayMatch(text []byte) bool {
	return slices.ContainsFunc(s.needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
}

// goAnchorAtLines changes the tree, and reports whether it can match a newline.
func goAnchorAtLines(tree *syntax.Regexp) (manyLines bool) {
	switch tree.Op {
	case syntax.OpBeginText:
		tree.Op = syntax.OpBeginLine
	case syntax.OpEndText:
		tree.Op = syntax.OpEndLine
	case syntax.OpAnyChar:
		return true
	case syntax.OpLiteral:
		return slices.Contains(tree.Rune, '\n')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(tree.Rune, 2) {
			manyLines = manyLines || bounds[0] <= '\n' && '\n' <= bounds[1]
		}
	default:
		for _, part := range tree.Sub {
			manyLines = goAnchorAtLines(part) || manyLines
		}
	}
	return manyLines
}

// goNeedles gives texts of which every match holds one. Where it knows none, that is the empty text.
func goNeedles(tree *syntax.Regexp) [][]byte {
	shortest := func(needles [][]byte) int {
		return len(slices.MinFunc(needles, func(a, b []byte) int { return len(a) - len(b) }))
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
			if needles := goNeedles(part); shortest(needles) > shortest(best) {
				best = needles
			}
		}
	case syntax.OpAlternate:
		best = nil
		for _, part := range tree.Sub {
			best = append(best, goNeedles(part)...)
		}
	default:
	}
	return best
}
