package runners

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/results"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// journalEntry is one line of the journal that the plugins for Gradle and pytest keep. Unlike those
// tools' own reports it is written as things happen, so it shows which tests were open at a kill.
type journalEntry struct {
	Event   string
	Name    string
	Parent  bool
	Retried bool
	Seconds float64
	Text    string
	Said    string // a file with all that the test said, where anything is sought
	File    string
	Line    int
}

// journal gathers a report from entries.
type journal struct {
	Report
	patterns []plan.Pattern
	sought   []*regexp.Regexp
	explain  func(journalEntry) (test Test, timedOut bool) // reads an error

	began, ended int
	unbuilt      string
	found        map[int][]Match  // by place in Tests
	open         map[string][]int // by name, places in Tests
	setAside     map[string]int   // by journalRowless name: failed tries that TestNG may retry
}

func journalPath(request Request) string { return filepath.Join(request.Results, "journal") }

func journalSaidFolder(request Request) string { return filepath.Join(request.Results, "said") }

// journalSaidFlag asks a plugin to keep all that each failing test says, if anything is sought in that.
func journalSaidFlag(request Request, flag string) []string {
	if len(request.Sought) == 0 {
		return nil
	}
	return []string{flag + journalSaidFolder(request)}
}

// journalRead adds the attempt's journal to the report of its process. Its error says that the tool
// gave up before any test, in the words of complaint where the journal has none.
func journalRead(run reportedRun, report Report, explain func(journalEntry) (Test, bool), complaint func() string) (Report, error) {
	defer os.RemoveAll(journalSaidFolder(run.request))
	stopped := cmp.Or(report.TimedOut, report.LogLimit, report.Crashed) != ""
	j := journal{
		Report: report, patterns: run.request.Unit.Patterns(), sought: run.request.Sought, explain: explain,
		found: map[int][]Match{}, open: map[string][]int{}, setAside: map[string]int{},
	}
	err := j.readFile(journalPath(run.request))
	if j.OpenKnown = err == nil; err != nil && !stopped {
		j.Crashed = cmp.Or(j.Crashed, "the journal of the tests cannot be used: "+err.Error())
		stopped = true
	}
	tool := filepath.Base(run.argv[0])
	switch {
	case stopped:
	case j.unbuilt != "":
		return Report{}, errors.New(j.unbuilt)
	case j.began == 0:
		return Report{}, fmt.Errorf("%s exited %d before any test: %s", tool, j.ExitCode, complaint())
	}
	for i, test := range j.Tests {
		for _, match := range j.found[i] {
			match.Test = test.Name
			j.Matches = append(j.Matches, match)
		}
	}
	j.Matches = reportedMatches(j.Tests, j.Matches)
	j.Tests = slices.DeleteFunc(j.Tests, func(test Test) bool { return test == Test{} }) // tries that were joined to the next
	places := map[string]string{"": ""}
	for i := range j.Tests {
		test := &j.Tests[i]
		if _, known := places[test.File]; !known {
			places[test.File] = reportedPlace(run.suite, test.File)
		}
		test.File = places[test.File]
		if test.Status == Open && !stopped && j.TimedOut == "" {
			j.Crashed = cmp.Or(j.Crashed, test.Name+" never finished")
		}
	}
	if j.ended < j.began && !stopped && j.TimedOut == "" {
		j.Crashed = cmp.Or(j.Crashed, fmt.Sprintf("%s exited %d before the end of its tests", tool, j.ExitCode))
	}
	return j.Report, nil
}

func (j *journal) readFile(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	for entries := json.NewDecoder(file); ; {
		var entry journalEntry
		switch err := entries.Decode(&entry); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if j.add(entry); len(j.Tests) > maxTests {
			return results.ErrTooManyTests
		}
	}
}

func (j *journal) add(entry journalEntry) {
	entry.Name = logs.Clean(entry.Name, maxMessage)
	said := logs.Clean(entry.Text, maxMessage)
	switch entry.Event {
	case "began":
		j.began++
	case "ended":
		j.ended++
	case "unbuilt":
		j.unbuilt = cmp.Or(j.unbuilt, said)
	case "crashed":
		j.Crashed = cmp.Or(j.Crashed, said)
	case "started":
		j.open[entry.Name] = append(j.open[entry.Name], len(j.Tests))
		j.Tests = append(j.Tests, Test{Name: entry.Name})
	case "timed-out":
		if places := j.open[entry.Name]; len(places) > 0 {
			j.Tests[places[0]].Message, j.Tests[places[0]].Overran = said, true
			said = entry.Name + " passed its own time limit: " + said
		}
		j.TimedOut = cmp.Or(j.TimedOut, said)
	case "skipped-file":
		for _, pattern := range j.patterns {
			// The module stands for whatever the rest of the pattern would have matched in it.
			segments := pattern.Segments()
			rest := segments[min(strings.Count(entry.Name, ".")+1, len(segments)):]
			if name := strings.Join(append([]string{entry.Name}, rest...), "."); pattern.Match(name) {
				j.Tests = append(j.Tests, Test{Name: name, Status: Skipped, File: entry.File, Line: entry.Line,
					Message: "its whole module, which `name` takes in, was skipped: " + said})
			}
		}
	default:
		j.finish(entry)
	}
}

var journalRow = regexp.MustCompile(`\[\d+\]`)

// journalRowless drops the row's number, which TestNG raises on a retry.
func journalRowless(name string) string { return journalRow.ReplaceAllString(name, "") }

// finish takes the end of a test.
func (j *journal) finish(entry journalEntry) {
	test := Test{File: entry.File, Line: entry.Line, Message: logs.Clean(entry.Text, maxMessage)}
	timedOut := false
	if j.explain != nil && (entry.Event == "failed" || entry.Event == "set-aside") {
		test, timedOut = j.explain(entry)
	}
	test.Name, test.Parent, test.Retried = entry.Name, entry.Parent, entry.Retried
	test.Duration = time.Duration(entry.Seconds * float64(time.Second))
	test.Status = map[string]Status{"passed": Passed, "failed": Failed, "skipped": Skipped, "set-aside": Skipped}[entry.Event]
	if timedOut {
		test.Status, test.Overran = Open, true
		j.TimedOut = cmp.Or(j.TimedOut, test.Name+" passed its own time limit: "+test.Message)
	}

	at := len(j.Tests)
	if places := j.open[entry.Name]; len(places) > 0 {
		at, j.open[entry.Name] = places[0], places[1:]
	} else {
		j.Tests = append(j.Tests, Test{})
	}
	if j.Tests[at].Overran {
		return // its framework stopped it, whatever it went on to report
	}
	if entry.Said != "" {
		found, err := reportedSeek(entry.Said, j.sought)
		if j.found[at] = found; err != nil {
			j.Crashed = cmp.Or(j.Crashed, fmt.Sprintf("what %s said cannot be read: %v", test.Name, err))
		}
	}
	j.Tests[at] = j.joinTries(at, test, entry.Event == "set-aside")
}

// joinTries lets the test at its place in Tests stand for the try before it too.
func (j *journal) joinTries(at int, test Test, setAside bool) Test {
	key := journalRowless(test.Name)
	if before, tried := j.setAside[key]; tried && j.Tests[before].Status == Skipped {
		if first := j.Tests[before]; test.Status == Passed {
			test.Retried, test.File, test.Line, test.Message = true, first.File, first.Line, first.Message
		}
		j.Tests[before] = Test{}
		j.found[at], j.found[before] = append(j.found[before], j.found[at]...), nil
	}
	delete(j.setAside, key)
	if setAside {
		j.setAside[key] = at
	}
	return test
}

// journalTrace reads a JVM stack trace as it would be read in a JUnit report.
func journalTrace(entry journalEntry) (test Test, timedOut bool) {
	document := bytes.NewBufferString(`<testsuite><testcase name="test"><failure>`)
	_ = xml.EscapeText(document, []byte(entry.Text))
	document.WriteString(`</failure></testcase></testsuite>`)
	var read results.Report
	if err := read.Read(document); err != nil || len(read.Tests) != 1 {
		return Test{Message: logs.Clean(entry.Text, maxMessage)}, false
	}
	found := read.Tests[0]
	return Test{File: found.File, Line: found.Line, Message: found.Message}, found.Status == results.TimedOut
}
