package runners

import (
	"bufio"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/confrun/confrun/logs"
)

// goMaxPlaces bounds the distinct places that one attempt looks up.
const goMaxPlaces = 10_000

// goPlace is a line of a source file that a test's output names, and what is called there.
type goPlace struct {
	file      string // as a Test gives it
	line      int
	inProject bool
	rank      goRank
	certain   bool // it calls t.Error or t.Fatal
	skips     bool
	checked   int // messages from here whose wording was looked at
}

// goSources finds the places that output names. Without a suite it takes them as they are printed.
type goSources struct {
	suite  *goSuite
	roots  []string
	places map[string]map[int]*goPlace
	count  int
	spare  goPlace // stands for every place past the bound
}

func newGoSources(suite *goSuite) *goSources {
	s := &goSources{suite: suite, places: map[string]map[int]*goPlace{}, spare: goPlace{rank: goUnknown}}
	if suite != nil {
		s.roots = []string{suite.suite.Root}
		if resolved, err := filepath.EvalSymlinks(suite.suite.Root); err == nil {
			s.roots = append(s.roots, resolved)
		}
	}
	return s
}

func (s *goSources) place(printed []byte, line int) *goPlace {
	if place := s.places[string(printed)][line]; place != nil {
		return place
	}
	if s.count == goMaxPlaces || len(printed) > maxMessage {
		return &s.spare
	}
	s.count++
	name := string(printed)
	place := &goPlace{file: name, line: line, rank: goUnknown}
	if s.suite != nil {
		s.lookUp(place)
	}
	place.file = logs.Clean(place.file, maxMessage)
	if s.places[name] == nil {
		s.places[name] = map[int]*goPlace{}
	}
	s.places[name][line] = place
	return place
}

func (s *goSources) lookUp(place *goPlace) {
	full := place.file
	for _, pkg := range s.suite.packages {
		if rest, trimmed := strings.CutPrefix(place.file, pkg.module+"/"); trimmed && pkg.module != "" { // by -trimpath
			full = filepath.Join(pkg.moduleDir, rest)
		}
	}
	if !strings.Contains(full, "/") { // under -test.fullpath, Go did not write this line
		place.rank = goLogged
		return
	}
	if !filepath.IsAbs(full) {
		return
	}
	place.classify(goSourceLine(full, place.line))
	place.file, place.inProject = s.shorten(full)
}

// shorten keeps the machine's own paths out of reports.
func (s *goSources) shorten(full string) (name string, inProject bool) {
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

var (
	goStringLiteral = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|//.*")
	goErrorCall     = regexp.MustCompile(`\b(?:t|tb|tt|b|f|T\(\))\.(?:Error|Fatal)f?\(`)
	goLogCall       = regexp.MustCompile(`\.Logf?\(`)
	goSkipCall      = regexp.MustCompile(`\.Skipf?\(`)
	goFirstCall     = regexp.MustCompile(`^\s*(?:defer\s+)?([\w.]+)[(\[]`)
	goLoggerName    = regexp.MustCompile(`(?:^|\.)(?:[Ll]og(?:ger|f|ln)?|[Dd]ebugf?|[Ii]nfof?|[Pp]rint(?:f|ln)?|[Tt]racef?)(?:$|[.A-Z])`)
	goAssertionName = regexp.MustCompile(`(?i)(?:^|\.)(?:assert|require|must|expect|verify|check|fail|fatal)`)
)

func (p *goPlace) classify(source string) {
	code := goStringLiteral.ReplaceAllString(source, "")
	fails, notes, skips := goErrorCall.MatchString(code), goLogCall.MatchString(code), goSkipCall.MatchString(code)
	var callee string
	if call := goFirstCall.FindStringSubmatch(code); call != nil {
		callee = call[1]
	}
	switch {
	case fails && (notes || skips), notes && skips: // several calls on one line
	case fails:
		p.rank, p.certain = goError, true
	case skips:
		p.rank, p.skips = goLogged, true
	case notes, goLoggerName.MatchString(callee):
		p.rank = goLogged
	case goAssertionName.MatchString(callee):
		p.rank = goError
	}
}

func goSourceLine(file string, number int) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	source, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer source.Close()
	for scanner := bufio.NewScanner(source); scanner.Scan(); {
		if number--; number == 0 {
			return scanner.Text()
		}
	}
	return ""
}
