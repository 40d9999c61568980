// Package reports reads the JUnit, TRX and `go test -json` files that a test tool has written.
package reports

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/gostream"
	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
	"github.com/confrun/confrun/runners/internal/xmlreport"
)

const maxBytes = 1 << 30 // of one file

// List gives the tests in one report, or in a folder of them.
func List(path string) ([]suite.Test, error) {
	var f folder
	if err := f.readAll(path); err != nil {
		return nil, err
	}
	if f.count() == 0 {
		return nil, fmt.Errorf("%s holds no JUnit, TRX or `go test -json` report", path)
	}
	return f.tests(), nil
}

// Read adds every report in the attempt's results folder to report, whose ExitCode must be final.
// If there is none, the attempt has crashed, unless optional is set.
func Read(a tool.Attempt, report *suite.Report, program string, optional bool) {
	f := folder{request: a.Request}
	if f.addTo(report, a.Results); f.count() > 0 || optional || tool.Stopped(*report) {
		return
	}
	report.Crashed = fmt.Sprintf("%s exited %d and wrote no report in its results folder", filepath.Base(program), report.ExitCode)
	if last := logs.Tail(a.Log.Name(), 1); last != "" {
		report.Crashed += "; its last words: " + logs.Clean(last, 300)
	}
}

// ReadSurefire is Read for a folder in which each module has a folder of Surefire's reports, or none.
func ReadSurefire(request suite.Request, report *suite.Report, dir string) {
	f := folder{request: request, xml: xmlreport.Report{SuitesAreClasses: true}}
	f.only = "*/TEST-*.xml" // TestNG puts reports of its own beside Surefire's
	f.addTo(report, dir)
}

// folder gathers the reports at or beneath one path.
type folder struct {
	request      suite.Request
	only         string // a glob for the tool's own reports; "" to read every file
	xml          xmlreport.Report
	events       suite.Report // from go test -json
	eventSources []int        // for each of its tests, the file that lists it, counted down from -1
	eventFiles   int
}

func (f *folder) count() int { return f.xml.Files + f.eventFiles }

func (f *folder) addTo(report *suite.Report, root string) {
	f.xml.Sought = f.request.Sought
	if err := f.readAll(root); err != nil {
		report.Crashed = cmp.Or(report.Crashed, err.Error())
	}
	f.xml.FoldRetries(report.ExitCode == 0)
	tool.Add(report, suite.Report{Tests: f.tests(), Matches: f.xml.Matches, TimedOut: f.xml.TimedOut, Crashed: f.xml.Aborted})
	f.events.Tests = nil
	// A pipe into tee hides go test's exit code, which matters only for a package that failed outside its tests.
	if slices.ContainsFunc(report.Tests, func(test suite.Test) bool { return test.Status == suite.Failed }) {
		f.events.ExitCode = 0
	}
	tool.Add(report, f.events)
}

// readAll reads every report at or beneath root. One damaged file is an error, whatever the others say.
func (f *folder) readAll(root string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return fmt.Errorf("the reports cannot be read: %w", err)
	}
	var first error
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := cmp.Or(strings.TrimPrefix(path[len(root):], string(filepath.Separator)), filepath.Base(path))
		if wanted, _ := filepath.Match(f.only, name); err == nil && !entry.IsDir() && (wanted || f.only == "") {
			err = f.readFile(path)
		}
		if len(f.xml.Tests)+len(f.events.Tests) > suite.MaxTests {
			err = suite.ErrTooManyTests
		}
		if err != nil && first == nil {
			first = fmt.Errorf("the report %s cannot be used: %w", logs.Clean(name, 200), err)
		}
		if errors.Is(err, suite.ErrTooManyTests) {
			return fs.SkipAll
		}
		return nil
	})
	return cmp.Or(first, err)
}

var (
	eventsStart = regexp.MustCompile(`(?m)^(?:\x{feff})?\{.*"Action": ?"`)
	markupStart = regexp.MustCompile(`^(?:\x{feff})?\s*<(?:\?xml|testsuite|TestRun)`)
)

// readFile goes by a file's content. Its name only decides whether one that is no report is damage:
// logs, coverage and dumps may lie beside the reports.
func (f *folder) readFile(path string) error {
	extension := strings.ToLower(filepath.Ext(path))
	namedXML := extension == ".xml" || extension == ".trx"
	namedReport := namedXML || extension == ".json" || extension == ".jsonl"
	info, err := os.Stat(path)
	switch {
	case err != nil && namedReport:
		return err
	case err != nil, !info.Mode().IsRegular():
		return nil
	case info.Size() == 0 && namedReport:
		return errors.New("it is empty")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	source := bufio.NewReaderSize(file, 64<<10)
	head, _ := source.Peek(source.Size()) // the reader meets any error again
	isMarkup := markupStart.Match(head)
	isEvents := !isMarkup && eventsStart.Match(head)
	switch {
	case !isEvents && !isMarkup && !namedXML:
		return nil
	case info.Size() > maxBytes:
		return fmt.Errorf("it is larger than the limit of %d GiB; have the tool keep captured output out of it", maxBytes>>30)
	case isEvents:
		return f.readEvents(file)
	}
	err = f.xml.Read(source)
	if errors.Is(err, xmlreport.ErrOtherXML) || errors.Is(err, xmlreport.ErrNotXML) && !namedXML {
		return nil
	}
	return err
}

func (f *folder) readEvents(file io.ReadSeeker) error {
	report, err := gostream.ReadEvents(file, f.request)
	f.eventFiles++
	f.eventSources = append(f.eventSources, slices.Repeat([]int{-f.eventFiles}, len(report.Tests))...)
	tool.Add(&f.events, report)
	return err
}

var statuses = map[xmlreport.Status]suite.Status{xmlreport.Passed: suite.Passed, xmlreport.Failed: suite.Failed, xmlreport.Skipped: suite.Skipped}

func (f *folder) tests() []suite.Test {
	tests := make([]suite.Test, len(f.xml.Tests), len(f.xml.Tests)+len(f.events.Tests))
	sources := make([]int, len(tests))
	for i, test := range f.xml.Tests {
		sources[i] = test.Source
		tests[i] = suite.Test{
			Name: test.Name, Status: statuses[test.Status], Parent: test.Suite,
			Retried: test.Retried, Overran: test.Status == xmlreport.TimedOut,
			Duration: test.Duration, File: test.File, Line: test.Line, Message: test.Message,
		}
	}
	markParents(tests, f.request.Unit.Expected)
	if tests = append(tests, f.events.Tests...); f.only != "" {
		return tests
	}
	return dropRepeats(tests, append(sources, f.eventSources...))
}
