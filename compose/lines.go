package compose

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/confrun/confrun/logs"
)

var (
	errMatched    = errors.New("a line matches")
	errNoSuchLine = errors.New("no line of the log matches")
)

// lineMatcher is a writer that fails with errMatched at the first line that matches as plain text.
type lineMatcher struct {
	pattern *regexp.Regexp
	line    []byte
}

func (m *lineMatcher) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		m.line = append(m.line, piece[:min(len(piece), tailBytes-len(m.line))]...)
		// A line counts before it is complete, since a broker's last one may lack its newline.
		if m.pattern.MatchString(logs.Clean(string(bytes.TrimRight(m.line, "\r\n")), 2*tailBytes)) {
			return 0, errMatched
		}
		if piece[len(piece)-1] == '\n' {
			m.line = m.line[:0]
		}
	}
	return len(data), nil
}
