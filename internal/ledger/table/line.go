package table

import (
	"regexp"
	"slices"
	"strings"
)

// line is one line of a table, cut up so that joining its parts gives back every byte.
type line struct {
	number int      // in the file as it was read; 0 for a line added since
	before string   // blank lines and comments between the previous line and this one
	lead   string   // indentation and the first pipe
	cells  []string // with their padding
	tail   string   // the last pipe and what trails it
	end    string   // the line ending; "" at the end of the file
}

// cutLine splits off the first line of text, and its ending.
func cutLine(text string) (content, end, rest string) {
	i := strings.IndexAny(text, "\r\n")
	if i < 0 {
		return text, "", ""
	}
	next := i + 1
	if strings.HasPrefix(text[i:], "\r\n") {
		next++
	}
	return text[:i], text[i:next], text[next:]
}

// splitLine cuts content at its unescaped pipes. It gives nil if there is none.
func splitLine(content string) *line {
	var cells []string
	start := 0
	for i := 0; i < len(content); i++ {
		switch content[i] {
		case '\\':
			i++
		case '|':
			cells = append(cells, content[start:i])
			start = i + 1
		}
	}
	if cells == nil {
		return nil
	}
	l := &line{cells: append(cells, content[start:])}
	if Squeeze(l.cells[0]) == "" {
		l.lead, l.cells = l.cells[0]+"|", l.cells[1:]
	}
	if last := len(l.cells) - 1; last > 0 && Squeeze(l.cells[last]) == "" {
		l.tail, l.cells = "|"+l.cells[last], l.cells[:last]
	}
	return l
}

var delimiterCell = regexp.MustCompile(`^:?-+:?$`)

func (l *line) isDelimiter() bool {
	return l != nil && !slices.ContainsFunc(l.cells, func(cell string) bool { return !delimiterCell.MatchString(Squeeze(cell)) })
}

func (l *line) isBlank() bool {
	return !slices.ContainsFunc(l.cells, func(cell string) bool { return Squeeze(cell) != "" })
}

// text gives a cell's plain text. As in Markdown, a line that stops short has empty cells.
func (l *line) text(column int) string {
	if column >= len(l.cells) {
		return ""
	}
	return Plain(l.cells[column])
}

// extend gives a line that stops short its missing cells.
func (l *line) extend(cells int) {
	for len(l.cells) < cells {
		l.cells = append(l.cells, "  ")
	}
}

func (l *line) writeTo(out *strings.Builder) {
	for _, part := range [...]string{l.before, l.lead, strings.Join(l.cells, "|"), l.tail, l.end} {
		out.WriteString(part)
	}
}
