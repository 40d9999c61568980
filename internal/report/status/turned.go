package status

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/confrun/confrun/internal/sys/safe"
)

// Turned reports whether the behaviours are too many or too wide for columns, and so are shown as rows under their classes.
func (s *Sheet) Turned() bool {
	const mostColumns, widest = 16, 120
	overflows := len(s.Columns) > mostColumns || len(strings.Join(s.Columns, " ")) > widest
	return overflows && len(s.Columns) > len(s.Rows)
}

// Class gives the class that the behaviour at an index opens, or "" if the one before it has the same.
func (s *Sheet) Class(column int) string {
	if column > 0 && s.classes[column-1] == s.classes[column] {
		return ""
	}
	return s.classes[column]
}

// turnedGrid has a line for each behaviour, which ends with its title. Names too long for the header go above it, by number.
func (s *Sheet) turnedGrid(out *strings.Builder, used map[string]bool) grid {
	const widestHeader = 100
	g := grid{header: []string{""}}
	for _, row := range s.Rows {
		g.header = append(g.header, safe.Line(strings.TrimSuffix(row.Name, " / default"), 2*longestName)+" ")
	}
	if utf8.RuneCountInString(strings.Join(g.header, " ")) > widestHeader {
		for i := range s.Rows {
			fmt.Fprintf(out, "%3d %s\n", i+1, strings.TrimSpace(g.header[i+1]))
			g.header[i+1] = strconv.Itoa(i + 1)
		}
		out.WriteString("\n")
	}
	for i, behaviour := range s.Columns {
		if class := s.Class(i); class != "" {
			g.lines = append(g.lines, gridLine{texts: []string{safe.Line(class, longestName)}})
		}
		line := gridLine{texts: []string{"  " + safe.Line(behaviour, longestName)}, aside: safe.Line(s.Titles[behaviour], longestLine)}
		for _, row := range s.Rows {
			line.texts, line.cells = append(line.texts, symbols(row.Cells[i], used)), append(line.cells, row.Cells[i])
		}
		g.lines = append(g.lines, line)
	}
	return g
}
