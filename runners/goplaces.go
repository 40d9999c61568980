package runners

import (
	"bytes"
	"path"
	"path/filepath"
	"strings"

	"github.com/confrun/confrun/logs"
)

// goMaxFiles bounds the files whose names one attempt remembers.
const goMaxFiles = 10_000

// goPlace is a line of a source file that a test's output names.
type goPlace struct {
	file      string // as a Test gives it
	line      int
	inProject bool
}

// goPlaces keeps the machine's own paths out of reports. Without a suite it takes them as they are printed.
type goPlaces struct {
	suite *goSuite
	roots []string
	files map[string]goPlace
}

func newGoPlaces(suite *goSuite) *goPlaces {
	s := &goPlaces{suite: suite, files: map[string]goPlace{}}
	if suite != nil {
		s.roots = []string{suite.suite.Root}
		if resolved, err := filepath.EvalSymlinks(suite.suite.Root); err == nil {
			s.roots = append(s.roots, resolved)
		}
	}
	return s
}

func (s *goPlaces) place(printed []byte, line int) goPlace {
	place, known := s.files[string(printed)]
	if !known {
		place.file, place.inProject = s.shorten(string(printed))
		place.file = logs.Clean(place.file, maxMessage/4)
		if len(s.files) < goMaxFiles && len(printed) <= maxMessage {
			s.files[string(printed)] = place
		}
	}
	place.line = line
	return place
}

func (s *goPlaces) shorten(printed string) (name string, inProject bool) {
	if s.suite == nil {
		return printed, false
	}
	full := printed
	for _, pkg := range s.suite.packages {
		if rest, trimmed := strings.CutPrefix(printed, pkg.module+"/"); trimmed && pkg.module != "" { // by -trimpath
			full = filepath.Join(pkg.moduleDir, rest)
		}
	}
	if !filepath.IsAbs(full) {
		return printed, false
	}
	if _, inModule, cached := strings.Cut(full, "/pkg/mod/"); cached && strings.Contains(inModule, "@") {
		return inModule, false
	}
	if standard, found := strings.CutPrefix(full, s.suite.goroot+"/src/"); found {
		return standard, false
	}
	for _, root := range s.roots {
		if relative, err := filepath.Rel(root, full); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), true
		}
	}
	if strings.HasPrefix(full, reportedDir(s.suite.suite)+"/") { // `dir` lies outside the config's folder
		if relative, err := filepath.Rel(s.roots[0], full); err == nil {
			return filepath.ToSlash(relative), true
		}
	}
	return path.Base(full), false
}

// relative makes the project's paths in a text start at its root.
func (s *goPlaces) relative(text string) string {
	for i := range s.roots {
		text = strings.ReplaceAll(text, s.roots[len(s.roots)-1-i]+"/", "") // the resolved one may hold the other
	}
	return text
}

// goCutMessage takes apart "    file.go:12: message", which output with no final newline may precede.
// Without a message, file is nil.
func goCutMessage(line []byte) (before, file []byte, number int, message []byte) {
	for start, rest := 0, line; ; start = len(line) - len(rest) {
		if file, number, rest = goCutPlace(rest); file == nil {
			return nil, nil, 0, nil
		}
		indent := bytes.LastIndex(file, []byte(goIndent))
		if indent >= 0 && bytes.HasPrefix(rest, []byte(": ")) {
			return line[:start+indent], file[indent+len(goIndent):], number, rest[len(": "):]
		}
	}
}

// goCutPlace cuts text around the first "file.go:12". Without one, file is nil.
func goCutPlace(text []byte) (file []byte, number int, rest []byte) {
	const mostDigits = 8
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte(".go:"))
		if i < 0 {
			return nil, 0, nil
		}
		colon := at + i + len(".go")
		for at = colon + 1; at < len(text) && at <= colon+mostDigits && text[at] >= '0' && text[at] <= '9'; at++ {
			number = number*10 + int(text[at]-'0')
		}
		if number > 0 {
			return text[:colon], number, text[at:]
		}
	}
}
