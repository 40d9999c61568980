package table

import (
	"regexp"
	"strings"
)

const (
	// byteOrderMark is kept like any other byte of the document, but is no part of its first line.
	byteOrderMark = "\ufeff"
	// Marker stands on a line above a table to say that it is the ledger.
	Marker = "<!-- confrun:ledger -->"
)

// scanner walks a Markdown document line by line. Copying it keeps a place to go back to.
type scanner struct {
	rest   string
	number int // of the last line taken
}

func (s *scanner) take() (content, end string) {
	content, end, s.rest = cutLine(s.rest)
	s.number++
	return content, end
}

func (s *scanner) takeLine() *line {
	content, end := s.take()
	l := splitLine(content)
	if l != nil {
		l.number, l.end = s.number, end
	}
	return l
}

func (s scanner) peekLine() *line { return s.takeLine() }

var fenceStart = regexp.MustCompile("^(?:(?:[-*+]|\\d+[.)]) +)?(?:(`{3,})[^`]*|(~{3,}).*)$")

// Each visits the tables that a reader would see as tables: none in code or in a comment.
func Each(text string, visit func(*Table)) {
	s := scanner{rest: strings.TrimPrefix(text, byteOrderMark)}
	marked := false
	for s.rest != "" {
		start := s
		content, _ := s.take()
		trimmed := strings.TrimSpace(content)
		switch {
		case trimmed == "":
			continue
		case trimmed == Marker:
			marked = true
			continue
		case s.skipVerbatim(trimmed):
		case start.peekLine() != nil && !isIndentedCode(content) && s.peekLine().isDelimiter():
			s = start
			t := s.takeTable()
			t.Marked, t.Above, t.below = marked, text[:len(text)-len(start.rest)], s.rest
			visit(t)
		}
		marked = false
	}
}

func isIndentedCode(content string) bool {
	return strings.HasPrefix(content, "    ") || strings.HasPrefix(strings.TrimLeft(content, " "), "\t")
}

// skipVerbatim passes over the code fence, comment or <pre> that the line just taken opens, if any.
func (s *scanner) skipVerbatim(opening string) bool {
	var closes func(string) bool
	switch {
	case strings.HasPrefix(opening, "<!--"):
		closes = func(content string) bool { return strings.Contains(content, "-->") }
	case strings.HasPrefix(opening, "<pre>") || strings.HasPrefix(opening, "<pre "):
		closes = func(content string) bool { return strings.Contains(content, "</pre>") }
	case strings.Contains(opening, "```") || strings.Contains(opening, "~~~"):
		m := fenceStart.FindStringSubmatch(opening)
		if m == nil {
			return false
		}
		fence := m[1] + m[2]
		closes = func(content string) bool { return len(content) >= len(fence) && strings.Trim(content, fence[:1]) == "" }
		opening = ""
	default:
		return false
	}
	for content := opening; !closes(strings.TrimSpace(content)) && s.rest != ""; {
		content, _ = s.take()
	}
	return true
}

// takeTable reads a header, a delimiter and the rows. Rows that follow a blank line or a one-line
// comment still belong to the table, since dropping them would hide their claims.
func (s *scanner) takeTable() *Table {
	t := &Table{header: s.takeLine(), delimiter: s.takeLine()}
	interrupted := false
	for ahead := *s; ahead.rest != ""; {
		start := ahead
		content, _, _ := cutLine(ahead.rest)
		trimmed := strings.TrimSpace(content)
		row := ahead.takeLine()
		switch {
		case trimmed == Marker:
			return t
		case trimmed == "", strings.HasPrefix(trimmed, "<!--") && strings.HasSuffix(trimmed, "-->"):
			interrupted = true
			continue
		case row == nil, strings.HasPrefix(trimmed, "<!--"), strings.HasPrefix(trimmed, "```"), ahead.peekLine().isDelimiter():
			return t
		case row.isBlank():
			continue
		case interrupted && (len(row.cells) != len(t.header.cells) || (row.lead == "") != (t.header.lead == "")):
			return t
		}
		row.before = s.rest[:len(s.rest)-len(start.rest)]
		t.rows = append(t.rows, row)
		*s, interrupted = ahead, false
	}
	return t
}
