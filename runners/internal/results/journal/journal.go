// Package journal reads the file that confrun's plugins for Gradle, pytest and JavaScript keep. Unlike those tools'
// own reports it is written as things happen, so it shows which tests were open at a kill.
package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/junittrx"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// entry is one line of a journal.
type entry struct {
	Event   string
	Name    string
	Package string
	Parent  bool
	Retried bool
	Imposed bool
	Seconds float64
	Text    string // the error or the reason
	Trace   bool   // Text is a JVM stack trace
	Said    string // a file with all that the test said, if anything is sought
	File    string
	Line    int
	Group   string
	ID      string   // the same for each try of a test that may be retried
	Address []string // what the tool needs to select a failed test
}

// ByHand makes a Test's ByHand from the address that its plugin gave.
type ByHand func(test driver.Test, address []string) string

// journal gathers a report from entries.
type journal struct {
	driver.Report
	request driver.Request
	byHand  ByHand

	began, ended int
	unbuilt      string
	found        map[int][]driver.Match // by index in Tests
	open         map[string][]int       // by name, indexes in Tests
	loaded       map[[2]string]bool     // by project and file
	lingering    map[string]string      // by process that has run all its tests and not exited: the way to make it
	setAside     map[string]int         // by name without a row: failed tries that TestNG may retry
	traced       map[[2]string]int      // by name and package, indexes in Traces
	tries        map[string]*tries      // by id
	outstayed    bool                   // a plugin ended a process that lingered
}

// Path is where a plugin is to write the attempt's journal.
func Path(request driver.Request) string { return filepath.Join(request.Results, "journal") }

func saidFolder(request driver.Request) string { return filepath.Join(request.Results, "said") }

// SaidFlag asks a plugin to keep all that each failing or skipping test says, if anything is sought in that.
func SaidFlag(request driver.Request, flag string) []string {
	if len(request.Sought) == 0 {
		return nil
	}
	return []string{flag + saidFolder(request)}
}

// Read adds the attempt's journal to the report of the program's process. Its error says that the
// program gave up before any test, and quotes complaint if the journal has no reason.
func Read(a driverkit.Attempt, report driver.Report, program, complaint string, byHand ByHand) (driver.Report, error) {
	defer os.RemoveAll(saidFolder(a.Request))
	j := journal{
		Report: report, request: a.Request, byHand: byHand, tries: map[string]*tries{}, found: map[int][]driver.Match{}, open: map[string][]int{},
		loaded: map[[2]string]bool{}, lingering: map[string]string{}, setAside: map[string]int{}, traced: map[[2]string]int{},
	}
	j.FilteredOutIn = map[string][]string{}
	err := j.readFile(Path(a.Request))
	switch j.OpenKnown = err == nil; {
	case driverkit.Stopped(report):
	case err != nil:
		j.Crashed = cmp.Or(j.Crashed, "the journal of the tests cannot be used: "+err.Error())
	case j.unbuilt != "":
		return driver.Report{}, errors.New(j.unbuilt)
	case j.began == 0:
		return driver.Report{}, a.NoTests(program, j.ExitCode, complaint)
	}
	for i, test := range j.Tests {
		j.Matches = append(j.Matches, seek.Of(test.Name, j.found[i])...)
	}
	j.Tests = slices.DeleteFunc(j.Tests, func(test driver.Test) bool { return test == driver.Test{} }) // tries that were joined to the next
	failed := slices.ContainsFunc(j.Tests, func(test driver.Test) bool { return test.Status == driver.Failed })
	switch open := slices.IndexFunc(j.Tests, func(test driver.Test) bool { return test.Status == driver.Open }); {
	case open < 0 && len(j.lingering) > 0 && (report.TimedOut != "" || j.outstayed && !failed && !driverkit.Stopped(j.Report)):
		j.TimedOut = cmp.Or(j.TimedOut, "the tests were stopped") + ": they had finished, but something such as an open broker connection " +
			"kept the process alive; " + slices.Min(slices.Collect(maps.Values(j.lingering)))
	case driverkit.Stopped(j.Report):
	case open >= 0:
		j.Crashed = j.Tests[open].Name + " never finished"
	case j.ended < j.began:
		j.Crashed = fmt.Sprintf("%s exited %d before the end of its tests", program, j.ExitCode)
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
	for entries := json.NewDecoder(file); len(j.Tests) <= driver.MaxTests; {
		var e entry
		from := entries.InputOffset()
		if err := entries.Decode(&e); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if j.request.Watched != "" {
			j.trace(e, from, entries.InputOffset())
		}
		j.add(e)
	}
	return driver.ErrTooManyTests
}

func (j *journal) add(e entry) {
	e.Name = logs.Clean(e.Name, driver.MaxMessage)
	said := logs.Clean(e.Text, driver.MaxMessage)
	switch e.Event {
	case "defined":
	case "began":
		j.began++
	case "ended":
		j.ended++
	case "loads":
		file := [2]string{e.Name, e.Package}
		if j.loaded[file] {
			j.Crashed = cmp.Or(j.Crashed, "the process that ran "+logs.Clean(e.Package, driver.MaxMessage)+" died, and the file was run again")
		}
		j.loaded[file] = true
	case "lingers":
		j.lingering[e.Name] = said
	case "outstays":
		j.outstayed = true
	case "left-out":
		if len(j.FilteredOut) < driver.MaxTests {
			j.FilteredOut = append(j.FilteredOut, e.Name)
			j.FilteredOutIn[e.Package] = append(j.FilteredOutIn[e.Package], e.Name)
		}
	case "leaves":
		delete(j.lingering, e.Name)
	case "unbuilt":
		j.unbuilt = cmp.Or(j.unbuilt, said)
	case "crashed":
		j.Crashed = cmp.Or(j.Crashed, said)
	case "started":
		j.retry(j.triesOf(e))
		j.open[e.Name] = append(j.open[e.Name], len(j.Tests))
		j.Tests = append(j.Tests, driver.Test{Name: e.Name, Package: e.Package})
	case "timed-out":
		if indexes := j.open[e.Name]; len(indexes) > 0 {
			j.Tests[indexes[0]].Message, j.Tests[indexes[0]].Overran = said, true
			said = e.Name + driver.Overran + ": " + said
		}
		j.TimedOut = cmp.Or(j.TimedOut, said)
	case "skipped-file":
		j.skipFile(e, said)
	default:
		j.finish(e)
	}
}

// skipFile takes a module that skipped itself before it declared its tests.
func (j *journal) skipFile(e entry, reason string) {
	skip := func(name, message string) {
		j.found[len(j.Tests)] = j.search(e)
		j.Tests = append(j.Tests, driver.Test{Name: name, Status: driver.Skipped, File: e.File, Line: e.Line, Message: message})
	}
	if j.request.Unit.Rest != nil && driverkit.Select(j.request.Unit).Takes(e.Name) {
		skip(e.Name, reason)
	}
	for _, pattern := range j.request.Unit.Patterns() {
		// The module stands for whatever the rest of the pattern would have matched in it.
		segments := pattern.Segments()
		rest := segments[min(strings.Count(e.Name, ".")+1, len(segments)):]
		if name := strings.Join(append([]string{e.Name}, rest...), "."); pattern.Match(name) {
			skip(name, "its whole module, which `name` takes in, was skipped: "+reason)
		}
	}
}

// search looks for what is sought in all that an entry's test said, or else in its error or reason.
func (j *journal) search(e entry) []driver.Match {
	if e.Said == "" {
		return seek.InText(e.Text, e.Name, j.request.Sought)
	}
	found, err := seek.InFile(e.Said, e.Name, j.request.Sought)
	if err != nil {
		j.Crashed = cmp.Or(j.Crashed, fmt.Sprintf("what %s said cannot be read: %v", e.Name, err))
	}
	return found
}

var rowNumber = regexp.MustCompile(`\[\d+\]`)

var statuses = map[string]driver.Status{"passed": driver.Passed, "failed": driver.Failed, "skipped": driver.Skipped, "set-aside": driver.Skipped}

// finish takes the end of a test.
func (j *journal) finish(e entry) {
	test := driver.Test{
		Name: e.Name, Package: e.Package, Status: statuses[e.Event], Parent: e.Parent, Retried: e.Retried, Imposed: e.Imposed || e.Event == "set-aside",
		Duration: time.Duration(e.Seconds * float64(time.Second)),
		File:     e.File, Line: e.Line, Message: logs.Clean(e.Text, driver.MaxMessage),
	}
	if e.Trace {
		trace := junittrx.ReadTrace(e.Text)
		test.File, test.Line, test.Message = trace.File, trace.Line, trace.Message
		if trace.Overran {
			test.Status, test.Overran = driver.Open, true
			j.TimedOut = cmp.Or(j.TimedOut, test.Name+driver.Overran+": "+test.Message)
		}
	}
	if test.Status == driver.Failed && len(e.Address) > 0 {
		test.ByHand = j.byHand(test, e.Address)
	}

	at := len(j.Tests)
	if indexes := j.open[e.Name]; len(indexes) > 0 {
		at, j.open[e.Name] = indexes[0], indexes[1:]
	} else {
		j.Tests = append(j.Tests, driver.Test{})
	}
	if j.Tests[at].Overran {
		return // its framework stopped it, whatever it went on to report
	}
	j.found[at] = j.search(e)
	j.Tests[at] = j.joinTries(at, test, e.Event == "set-aside")
	j.endTry(j.triesOf(e), at)
}

// joinTries lets the test at its index in Tests stand for the try before it too.
func (j *journal) joinTries(at int, test driver.Test, setAside bool) driver.Test {
	key := rowNumber.ReplaceAllString(test.Name, "") // TestNG raises it on a retry
	if before, tried := j.setAside[key]; tried && j.Tests[before].Status == driver.Skipped {
		if first := j.Tests[before]; test.Status == driver.Passed {
			test.Retried, test.File, test.Line, test.Message = true, first.File, first.Line, first.Message
		}
		j.Tests[before] = driver.Test{}
		j.found[at], j.found[before] = append(j.found[before], j.found[at]...), nil
	}
	delete(j.setAside, key)
	if setAside {
		j.setAside[key] = at
	}
	return test
}
