package junittrx

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
)

var (
	// javaFrame captures class.method, the file and the line, after any loader or module.
	javaFrame   = regexp.MustCompile(`(?m)^\s*at (?:[^\s/(]*/)*([^(\n/]+)\(([\w$-]+\.\w+):(\d+)\)`)
	javaLibrary = regexp.MustCompile(`^(?:javax?|jdk|sun|kotlin|scala|junit|worker|Confrun\w+|org\.(?:junit|testng|opentest4j|assertj|hamcrest|awaitility|spockframework|codehaus|gradle|apache\.maven))\.`)

	stackStart = regexp.MustCompile(`(?m)^\s+(?:at|❯) \S|^at \S+\(|^stack backtrace:|^note: run with `)
	goProgress = regexp.MustCompile(`(?m)^\s*(?:=== [A-Z]+|--- [A-Z]+:) .*\n?`)
	foreign    = regexp.MustCompile(`node_modules|^node:|^internal/.*js$|(?:site|dist)-packages|/lib/python\d|^/_/`)
)

// places are the forms in which languages name a file and a line. A sign spares most traces the search.
var places = []struct {
	sign          string
	form          *regexp.Regexp
	innermostLast bool
}{
	{":line ", regexp.MustCompile(`\) in (.+):line (\d+)`), false},
	{"panicked at ", regexp.MustCompile(`panicked at (?:'.*', )?(\S+\.rs):(\d+)`), false},
	{".py:", regexp.MustCompile(`(?m)^\s*(\S+\.py):(\d+):`), true},
	{`.py", line`, regexp.MustCompile(`File "(.+\.py)", line (\d+)`), true},
	{".go:", regexp.MustCompile(`(?m)^\s*(\S+\.go):(\d+):`), false},
	{"s:", regexp.MustCompile(`(?m)^\s*(?:at|❯) (?:[^(\n]*\()?(?:file://)?([^()\n]+\.[cm]?[jt]s):(\d+):\d+`), false},
	{":", regexp.MustCompile(`(?m)^\s*(\S+\.(?:rb|php|exs?|erl|c|cc|cpp|h|swift|sh|bats|lua)):(\d+)\b`), false},
}

// locate finds the innermost place in a trace that is in the user's own code.
func locate(class, trace string) (string, int) {
	if file, line := locateJava(class, trace); file != "" {
		return bounded(file, maxName), line
	}
	for _, place := range places {
		if !strings.Contains(trace, place.sign) {
			continue
		}
		found := place.form.FindAllStringSubmatch(trace, -1)
		if place.innermostLast {
			slices.Reverse(found)
		}
		for _, match := range found {
			if line, err := strconv.Atoi(match[2]); err == nil && !foreign.MatchString(match[1]) {
				return bounded(match[1], maxName), line
			}
		}
	}
	return "", 0
}

// locateJava prefers the test's own class, and gives the file beneath its package's folders.
func locateJava(class, trace string) (file string, line int) {
	for text := range strings.Lines(trace) {
		own := class != "" && strings.Contains(text, class)
		if !own && file != "" || !strings.Contains(text, "at ") {
			continue
		}
		frame := javaFrame.FindStringSubmatch(text)
		if frame == nil || javaLibrary.MatchString(frame[1]) {
			continue
		}
		names := strings.Split(frame[1], ".")
		file = path.Join(path.Join(names[:max(len(names)-2, 0)]...), frame[2])
		line, _ = strconv.Atoi(frame[3])
		if own {
			break
		}
	}
	return file, line
}

// summary gives the error's own words without its stack.
func (f fault) summary() string {
	words := f.body[:min(len(f.body), 2*driver.MaxMessage)]
	if at := stackStart.FindStringIndex(words); at != nil {
		words = words[:at[0]]
	}
	switch {
	case strings.HasPrefix(f.message, "=== "):
		return goProgress.ReplaceAllString(f.message, "")
	case f.message == "", f.message == "Failed", f.message == "Skipped": // all that Go's converters say
		return cmp.Or(strings.TrimSpace(goProgress.ReplaceAllString(words, "")), f.message, f.kind)
	case f.kind != "" && strings.HasPrefix(words, f.kind+":"), strings.HasPrefix(words, f.message):
		return words
	}
	return f.message
}
