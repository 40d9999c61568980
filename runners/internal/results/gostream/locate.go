package gostream

import (
	"bytes"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

// maxFiles bounds the files whose names one attempt remembers.
const maxFiles = 10_000

// location is a line of a source file that a test's output names.
type location struct {
	file      string // as a Test gives it
	line      int
	inProject bool
}

// Project says where a suite's files lie, so that the machine's own paths stay out of reports. With the
// zero Project, paths are taken as they are printed.
type Project struct {
	Root, Dir, GoRoot string
	Modules           map[string]string // the folder of each module path
}

// locator turns printed paths into a project's.
type locator struct {
	Project
	roots []string // Root, as given and with its links resolved
	files map[string]location
}

func newLocator(project Project) *locator {
	l := &locator{Project: project, files: map[string]location{}}
	if resolved, err := filepath.EvalSymlinks(project.Root); err == nil && project.Root != "" {
		l.roots = []string{resolved, project.Root} // the resolved one may hold the other, so it comes first
	}
	return l
}

func (l *locator) locate(printed []byte, line int) location {
	at, known := l.files[string(printed)]
	if !known {
		at.file, at.inProject = l.shorten(string(printed))
		at.file = logs.Clean(at.file, driver.MaxMessage/4)
		if len(l.files) < maxFiles && len(printed) <= driver.MaxMessage {
			l.files[string(printed)] = at
		}
	}
	at.line = line
	return at
}

func (l *locator) shorten(printed string) (name string, inProject bool) {
	full := printed
	for _, module := range slices.Sorted(maps.Keys(l.Modules)) { // a nested module comes after its parent
		if rest, trimmed := strings.CutPrefix(printed, module+"/"); trimmed && module != "" { // by -trimpath
			full = filepath.Join(l.Modules[module], rest)
		}
	}
	if l.Root == "" || !filepath.IsAbs(full) {
		return printed, false
	}
	if _, inModule, cached := strings.Cut(full, "/pkg/mod/"); cached && strings.Contains(inModule, "@") {
		return inModule, false
	}
	if standard, found := strings.CutPrefix(full, l.GoRoot+"/src/"); found {
		return standard, false
	}
	for _, root := range l.roots {
		if relative, inside := files.Within(root, full); inside {
			return relative, true
		}
	}
	if relative, err := filepath.Rel(l.Root, full); err == nil && strings.HasPrefix(full, l.Dir+"/") { // `dir` lies outside the root
		return filepath.ToSlash(relative), true
	}
	return path.Base(full), false
}

// relative makes the project's paths in a text start at its root.
func (l *locator) relative(text string) string {
	for _, root := range l.roots {
		text = strings.ReplaceAll(text, root+"/", "")
	}
	return text
}

// cutMessage takes apart "    file.go:12: message", which output with no final newline may precede.
// Without a message, file is nil.
func cutMessage(line []byte) (before, file []byte, number int, message []byte) {
	for start, rest := 0, line; ; start = len(line) - len(rest) {
		if file, number, rest = cutLocation(rest); file == nil {
			return nil, nil, 0, nil
		}
		if at := bytes.LastIndex(file, []byte(indent)); at >= 0 && bytes.HasPrefix(rest, []byte(": ")) {
			return line[:start+at], file[at+len(indent):], number, rest[len(": "):]
		}
	}
}

// cutLocation cuts text around the first "file.go:12". Without one, file is nil.
func cutLocation(text []byte) (file []byte, number int, rest []byte) {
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
