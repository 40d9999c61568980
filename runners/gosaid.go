package runners

import (
	"bytes"
	"fmt"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
)

const (
	// goFullTalkers is how many tests may hold all that they need at once. The rest get the short bounds.
	goFullTalkers = 1000
	goFullLines   = 4096
	goShortLines  = 32
	goShortText   = 120
)

// goLine is one line of what a test said, without Go's own indent and place.
type goLine struct {
	kind  gist.Kind
	place goPlace // of its message; none for a printed line
	first bool    // of its message
	words []byte
}

// goSaid keeps what a running test's result may need, however much it says. Before Go 1.27 the output
// of t.Log and t.Error looks the same, so no line is preferred unless Go marks it.
type goSaid struct {
	text    logs.Ends
	repeat  []byte // the newest line, if it is a repeat that text has not taken
	skipped bool   // there were repeats before that one
	gist    gist.Builder
	place   goPlace
	marked  bool // Go marked an error, so text holds only those
	erred   bool // it is known to have reported an error of its own
	racing  bool // a race was reported, and place is or will be where it happened
	matches map[*regexp.Regexp]string
}

// goFolders finds the folders before a source file's name, as in a stack trace.
var goFolders = regexp.MustCompile(`\S*/([^\s/]+\.(?:go|s):\d)`)

func (f *goFold) newSaid(test *goTest) *goSaid {
	s := &goSaid{text: logs.Ends{Limit: maxMessage}, gist: gist.Builder{Limit: goFullLines}}
	if f.talkers++; f.talkers > goFullTalkers {
		s.text.Limit, s.gist.Limit = goShortText, goShortLines
	}
	s.gist.Plain = func(line string) string { return f.secrets.Redact(logs.Clean(line, math.MaxInt)) }
	s.gist.Portable = func(line string) string {
		line = strings.ReplaceAll(f.places.relative(line), test.Name, "")
		if strings.Contains(line, ".go:") || strings.Contains(line, ".s:") {
			line = goFolders.ReplaceAllString(line, "$1")
		}
		return line
	}
	return s
}

func (s *goSaid) add(line goLine) {
	file := ""
	if line.place.file != "" {
		file = path.Base(line.place.file)
	}
	isNew := s.gist.Add(line.kind, file, line.words)
	switch {
	case line.kind == gist.Error && !s.marked:
		s.marked, s.text, s.repeat, s.skipped = true, logs.Ends{Limit: s.text.Limit}, nil, false
		s.errsAt(line.place)
	case s.marked && line.kind != gist.Error:
		return
	case line.first && !s.erred && (!s.place.inProject || line.place.inProject && !s.racing):
		s.place = line.place
	}

	// Repeats must not push out what came between them, so only the last of a run is shown.
	if isNew || s.text.Len() < s.text.Limit/2 {
		s.showRepeat()
	} else {
		s.skipped = len(s.repeat) > 0
	}
	s.repeat = s.repeat[:0]
	if line.first {
		s.repeat = append(append(s.repeat, line.place.file...), ':')
		s.repeat = append(strconv.AppendInt(s.repeat, int64(line.place.line), 10), ": "...)
	}
	if words := line.words; len(words) > 2*s.text.Limit { // its middle could never be shown
		s.repeat = append(append(s.repeat, words[:s.text.Limit]...), words[len(words)-s.text.Limit:]...)
	} else {
		s.repeat = append(s.repeat, words...)
	}
	if s.repeat = append(s.repeat, '\n'); isNew {
		s.showRepeat()
	}
}

func (s *goSaid) errsAt(place goPlace) {
	if !s.erred && (!s.racing || !s.place.inProject) {
		s.place = place
	}
	s.erred = true
}

func (s *goSaid) showRepeat() {
	if s.skipped {
		s.text.Add([]byte("…\n"))
	}
	s.text.Add(s.repeat)
	s.repeat, s.skipped = s.repeat[:0], false
}

// note keeps the part of a passage around a match.
func (s *goSaid) note(pattern *regexp.Regexp, passage []byte, match []int) {
	spare := max(0, s.text.Limit-(match[1]-match[0])-2*len("…")) / 2
	said := string(passage)
	if len(passage) > s.text.Limit {
		from := bytes.LastIndexByte(passage[:match[0]], '\n') + 1
		if said = string(passage[from:]); from < match[0]-spare {
			said = "…" + strings.ToValidUTF8(string(passage[match[0]-spare:]), "")
		}
	}
	if s.matches == nil {
		s.matches = map[*regexp.Regexp]string{}
	}
	s.matches[pattern] = strings.TrimSpace(logs.Clean(said, s.text.Limit))
}

// describe fills in what the test said. Its place is that of the first marked error, or else the last
// from which it spoke, in the project if it spoke from there at all.
func (s *goSaid) describe(test *goTest, places *goPlaces) {
	s.showRepeat()
	test.File, test.Line = s.place.file, s.place.line
	test.Message = places.relative(strings.TrimPrefix(s.text.String(), fmt.Sprintf("%s:%d: ", test.File, test.Line)))
	if test.Status == Failed {
		test.Gist = s.gist.Gist(test.crowded)
	}
}
